find_package(MPI REQUIRED COMPONENTS C)

target_sources(bench PRIVATE rows.c)

# The examples' sequential headers report errors by upl_abort, so the peer links Upland too.
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
add_library(bench-apps-works STATIC works.c $<TARGET_OBJECTS:bench-serve>)
target_include_directories(bench-apps-works PUBLIC ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(bench-apps-works PUBLIC upland::upland ${UTF8PROC_LIBRARY})
add_executable(bench-apps-upland upland.c)
target_link_libraries(bench-apps-upland PRIVATE bench-apps-works)
add_executable(bench-apps-mpi mpi.c exchange.c)
target_link_libraries(bench-apps-mpi PRIVATE bench-apps-works MPI::MPI_C)
add_dependencies(bench bench-apps-upland bench-apps-mpi upcrun)
