enable_language(CXX)
find_package(TBB REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

target_sources(bench PRIVATE align.c rows.c)
add_dependencies(bench align)

function(lazy_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(bench-lazy-${name} ${arg_SOURCES} $<TARGET_OBJECTS:bench-serve>)
  target_link_libraries(bench-lazy-${name} PRIVATE Threads::Threads ${arg_LIBRARIES})
  add_dependencies(bench bench-lazy-${name})
endfunction()

lazy_program(once SOURCES once.c LIBRARIES upland::upland ${NSYNC_LIBRARY})
lazy_program(upland SOURCES upland.c fib.c LIBRARIES upland::upland)
lazy_program(openmp SOURCES openmp.c fib.c LIBRARIES OpenMP::OpenMP_C)
lazy_program(tbb SOURCES tbb.cpp fib.c LIBRARIES TBB::tbb)
lazy_program(repeats SOURCES repeats.c LIBRARIES upland::upland)
lazy_program(footprint SOURCES footprint.c LIBRARIES upland::upland)

# Linting builds the rest without GHC. Without it, the rows that need it fail.
find_program(GHC ghc)
if(GHC)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench-lazy-ghc)
  add_custom_command(OUTPUT ${program} DEPENDS Peer.hs VERBATIM
    COMMAND ${GHC} -v0 -O2 -Wall -Werror -threaded -rtsopts -outputdir ghc -o ${program}
            ${CMAKE_CURRENT_SOURCE_DIR}/Peer.hs)
  add_custom_target(bench-lazy-haskell DEPENDS ${program})
  add_dependencies(bench bench-lazy-haskell)
endif()
