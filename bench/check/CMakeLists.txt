target_sources(bench PRIVATE rows.c)

add_executable(bench-check-kmers ${PROJECT_SOURCE_DIR}/examples/kmers.c)
target_compile_definitions(bench-check-kmers PRIVATE UPLAND_CHECK)
target_link_libraries(bench-check-kmers PRIVATE upland::upland htslib::htslib)
# The examples define _GNU_SOURCE for themselves.
set_directory_properties(PROPERTIES COMPILE_DEFINITIONS "")
add_dependencies(bench upcrun kmers bench-check-kmers)

function(histogram name)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
  set(source ${PROJECT_SOURCE_DIR}/examples/histogram.upc)
  add_custom_command(OUTPUT ${program} COMMAND upcc ${ARGN} ${source} -o ${program}
                     DEPENDS upcc upland_static ${source} VERBATIM)
  add_custom_target(${name}-program DEPENDS ${program})
  add_dependencies(bench ${name}-program)
endfunction()
histogram(bench-check-histogram --check)
histogram(bench-check-histogram-unchecked)
