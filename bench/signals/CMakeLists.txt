find_package(MPI REQUIRED COMPONENTS C)

target_sources(bench PRIVATE rows.c)

foreach(program upland sleeper mpi)
  add_executable(bench-signals-${program} ${program}.c $<TARGET_OBJECTS:bench-serve>)
  add_dependencies(bench bench-signals-${program})
endforeach()
target_link_libraries(bench-signals-upland PRIVATE upland::upland)
target_link_libraries(bench-signals-sleeper PRIVATE upland::upland)
target_link_libraries(bench-signals-mpi PRIVATE MPI::MPI_C)

# The group `collectives` finds MPICH, and has the script that starts it.
if(TARGET mpich)
  add_executable(bench-signals-mpich mpi.c $<TARGET_OBJECTS:bench-serve>)
  target_link_libraries(bench-signals-mpich PRIVATE mpich)
  add_dependencies(bench bench-signals-mpich)
endif()
