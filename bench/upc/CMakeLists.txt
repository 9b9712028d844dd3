find_package(MPI REQUIRED COMPONENTS C)

target_sources(bench PRIVATE rows.c)
add_custom_target(bench-upc)
add_dependencies(bench-upc upcrun bench-updates-mpi bench-network-pin)
add_dependencies(bench bench-upc)

add_library(bench-upc-works STATIC works.c $<TARGET_OBJECTS:bench-serve>)

# The warnings and the alignment are those of the C programs. upcc adds -O2.
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options INCLUDE REGEX "^-[^>]*$")
list(APPEND options -g -I${PROJECT_SOURCE_DIR}/bench
     $<$<BOOL:${CMAKE_COMPILE_WARNING_AS_ERROR}>:-Werror>)

function(run_upcc output compiler)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "LIBRARY" "SOURCES;OPTIONS")
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E env UPCC_CC=${compiler} $<TARGET_FILE:upcc> ${options} ${arg_OPTIONS}
      ${arg_SOURCES} $<$<BOOL:${arg_LIBRARY}>:$<TARGET_FILE:${arg_LIBRARY}>> -o ${output}
    DEPENDS upcc upland_static ${arg_LIBRARY} ${arg_SOURCES} grid.h pattern.h works.h ../atomics/works.h
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# Each program is a target of its own name.
function(upc_program name compiler library)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench-upc-${name})
  run_upcc(${program} ${compiler} LIBRARY ${library} ${ARGN})
  add_custom_target(bench-upc-${name} DEPENDS ${program})
  add_dependencies(bench-upc bench-upc-${name})
endfunction()

set(stencil_extra grid.c)
foreach(compiler gcc clang)
  foreach(kernel triad vectors stencil matmul random list sparse)
    set(sources SOURCES ${kernel}.upc ${${kernel}_extra} main.upc)
    upc_program(${kernel}-${compiler}-l2 ${compiler} bench-upc-works ${sources} OPTIONS -DFITS_L2)
    upc_program(${kernel}-${compiler}-large ${compiler} bench-upc-works ${sources})
  endforeach()
  foreach(kernel scalar tiled merge ranges)
    upc_program(${kernel}-${compiler} ${compiler} bench-upc-works SOURCES ${kernel}.upc main.upc
                OPTIONS -DFITS_L2)
  endforeach()
  upc_program(atomics-${compiler} ${compiler} bench-atomics-works SOURCES atomics.upc)
endforeach()

# For two hosts.
foreach(kernel gather knapsack cg slabs faces xor)
  upc_program(${kernel} gcc bench-upc-works SOURCES ${kernel}.upc main.upc)
endforeach()
foreach(kernel transpose permute triangles)
  upc_program(${kernel} gcc bench-upc-works SOURCES ${kernel}.upc pattern.upc main.upc)
endforeach()
upc_program(atomics-O0 gcc bench-atomics-works SOURCES atomics.upc OPTIONS -O0)
upc_program(gather-O0 gcc bench-upc-works SOURCES gather.upc main.upc OPTIONS -O0)

# MPI's sweep goes through upcc too, to get the same flags.
set(grid ${CMAKE_CURRENT_BINARY_DIR}/grid.o)
run_upcc(${grid} gcc SOURCES grid.c OPTIONS -c)
add_executable(bench-upc-stencil-mpi stencil_mpi.c ${grid})
target_link_libraries(bench-upc-stencil-mpi PRIVATE bench-upc-works MPI::MPI_C)
add_dependencies(bench-upc bench-upc-stencil-mpi)
