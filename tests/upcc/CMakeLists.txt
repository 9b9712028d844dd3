# The compiler, watched from outside.
foreach(name diagnostics input driver porting libraries builds plain_c loop_reports)
  upland_test(${name} LABELS plain)
  add_dependencies(test_upcc_${name} upcc)
  target_compile_definitions(test_upcc_${name} PRIVATE TEST_UPCC="$<TARGET_FILE:upcc>"
    TEST_CC="${CMAKE_C_COMPILER}" TEST_CMAKE="${CMAKE_COMMAND}"
    TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TEST_BINARY_DIR="${PROJECT_BINARY_DIR}")
endforeach()
target_link_libraries(test_upcc_input PRIVATE upcc_translator)
target_link_libraries(test_upcc_plain_c PRIVATE upcc_translator)

add_test(NAME upcc/stages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/stages.sh ${PROJECT_SOURCE_DIR}/tools/upcc)
set_tests_properties(upcc/stages PROPERTIES TIMEOUT 30)

# The fuzzer has its own build of the translator. It needs clang, and its own sanitizers.
add_library(test_upcc_fuzz_target OBJECT fuzz.c)
target_link_libraries(test_upcc_fuzz_target PRIVATE upcc_translator)
if(CMAKE_C_COMPILER_ID STREQUAL Clang AND NOT disabled_labels)
  get_target_property(sources upcc_translator SOURCES)
  list(FILTER sources EXCLUDE REGEX "prelude") # it is only text, and comes from the library
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/tools/upcc/)
  add_executable(test_upcc_fuzz fuzz.c ${sources})
  target_link_libraries(test_upcc_fuzz PRIVATE upcc_translator)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(test_upcc_fuzz PRIVATE ${sanitizers})
  target_link_options(test_upcc_fuzz PRIVATE ${sanitizers})
  add_test(NAME upcc/fuzz COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.sh $<TARGET_FILE:test_upcc_fuzz>
           -seed=1 -runs=5000 -verbosity=0)
  set_tests_properties(upcc/fuzz PROPERTIES TIMEOUT 300)
endif()
