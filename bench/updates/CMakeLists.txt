find_package(MPI REQUIRED COMPONENTS C)

target_sources(bench PRIVATE rows.c)

add_library(bench-updates-table STATIC table.c $<TARGET_OBJECTS:bench-serve>)
add_executable(bench-updates-upland upland.c)
target_link_libraries(bench-updates-upland PRIVATE bench-updates-table upland::upland)
add_executable(bench-updates-mailbox mailbox.c)
target_link_libraries(bench-updates-mailbox PRIVATE bench-updates-table upland::upland)
add_executable(bench-updates-mpi mpi.c)
target_link_libraries(bench-updates-mpi PRIVATE bench-updates-table MPI::MPI_C)
add_executable(bench-updates-appends appends.c $<TARGET_OBJECTS:bench-serve>)
target_link_libraries(bench-updates-appends PRIVATE upland::upland Threads::Threads)
add_dependencies(bench bench-updates-upland bench-updates-mailbox bench-updates-mpi bench-updates-appends)
