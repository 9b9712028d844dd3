add_library(test_calls STATIC calls.c)
target_link_libraries(test_calls PUBLIC test_support)

# Instrumenting its 560 inlined calls at full optimisation takes gcc minutes.
if(CMAKE_C_FLAGS MATCHES -fsanitize)
  set_source_files_properties(calls.c PROPERTIES COMPILE_OPTIONS "-O1;-g1")
endif()

upland_test(access RANKS 2 HOSTS 2x1 2x2 3x1 FULL_HOSTS 2x2r)
upland_test(alone)
upland_test(contention RANKS 2 HOSTS 2x1 2x2 4x1 FULL_HOSTS 2x2r)
upland_test(indexed RANKS 1 3 HOSTS 2x1 2x2 FULL_HOSTS 2x2r)
upland_test(indexed_misuse)
upland_test(litmus RANKS 2 HOSTS 2x1)
upland_test(misuse)
upland_test(ordering RANKS 2 HOSTS 2x1 2x2 FULL_HOSTS 2x2r)
upland_test(queue RANKS 1 2)
upland_test(refusals RANKS 3 HOSTS 2x1 2x2 FULL_HOSTS 2x2r)
upland_test(strided RANKS 2 HOSTS 2x1 FULL_HOSTS 2x2r)
upland_test(table RANKS 2 HOSTS 2x1 2x2 FULL_HOSTS 2x2r)

foreach(name contention queue table)
  target_link_libraries(test_access_${name} PRIVATE test_calls)
endforeach()

target_sources(test_access_ordering PRIVATE pool.c)
# OpenMP's runtime is not built for the sanitizers.
if(NOT disabled_labels)
  find_package(OpenMP QUIET COMPONENTS C)
endif()
if(OpenMP_C_FOUND)
  target_link_libraries(test_access_ordering PRIVATE OpenMP::OpenMP_C)
endif()
