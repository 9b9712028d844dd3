find_package(MPI REQUIRED COMPONENTS C)

target_sources(bench PRIVATE rows.c)

# Writing and checking the faces is vectorised, so that it hides as little as it can.
add_library(bench-halo STATIC halo.c $<TARGET_OBJECTS:bench-serve>)
target_compile_options(bench-halo PRIVATE -O3)

foreach(program upland mpi)
  add_executable(bench-halo-${program} ${program}.c)
  add_dependencies(bench bench-halo-${program})
endforeach()
target_link_libraries(bench-halo-upland PRIVATE bench-halo upland::upland)
target_link_libraries(bench-halo-mpi PRIVATE bench-halo MPI::MPI_C)

# The group `collectives` finds MPICH, and has the script that starts it.
if(TARGET mpich)
  add_executable(bench-halo-mpich mpi.c)
  target_link_libraries(bench-halo-mpich PRIVATE bench-halo mpich)
  add_dependencies(bench bench-halo-mpich)
endif()
