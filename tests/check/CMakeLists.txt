upc_program(checked_mistakes "${own_cc}" SOURCES mistakes.upc OPTIONS --check)
upland_test(reports LABELS plain)
upland_register(reports_between_hosts "$<TARGET_FILE:test_check_reports>;--hosts" HOSTS 2x0 LABELS plain)
target_sources(test_check_reports PRIVATE scenarios.c unchecked.c)
set_source_files_properties(scenarios.c PROPERTIES COMPILE_OPTIONS "-DUPLAND_CHECK;-g")
target_compile_definitions(test_check_reports PRIVATE TEST_MISTAKES="${program}")
add_dependencies(test_check_reports test_upc_checked_mistakes)

upland_test(early_reads LABELS plain)
upland_register(early_reads_between_hosts "$<TARGET_FILE:test_check_early_reads>;--hosts" HOSTS 2x0 LABELS plain)
target_compile_definitions(test_check_early_reads PRIVATE
  TEST_EARLY="${CMAKE_CURRENT_BINARY_DIR}/early" TEST_EARLY_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/early.c")
upc_program(early_upcc "${own_cc}" SOURCES early.c OPTIONS --check -O3)
add_dependencies(test_check_early_reads test_upc_early_upcc)
if(UPLAND_TEST_CLANG)
  upc_program(early_clang ${UPLAND_TEST_CLANG} SOURCES early.c OPTIONS --check -O3)
  add_dependencies(test_check_early_reads test_upc_early_clang)
endif()
foreach(level O0 O3)
  add_executable(early_${level} early.c)
  set_target_properties(early_${level} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(early_${level} PRIVATE -DUPLAND_CHECK -g -${level})
  target_link_libraries(early_${level} PRIVATE upland::upland Threads::Threads)
  add_dependencies(test_check_early_reads early_${level})
endforeach()

# Or mpirun sleeps for seconds whenever a job fails.
if(TEST check/reports_between_hosts:2x0)
  set_tests_properties(check/reports_between_hosts:2x0 check/early_reads_between_hosts:2x0 PROPERTIES
    ENVIRONMENT OMPI_MCA_odls_base_sigkill_timeout=0)
endif()

upland_test(silence LABELS plain)
target_compile_definitions(test_check_silence PRIVATE TEST_UPCC="$<TARGET_FILE:upcc>"
  TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TEST_LIBRARY="$<TARGET_FILE:upland_static>")
add_dependencies(test_check_silence upcc)

upland_test(signals LABELS plain)
target_compile_options(test_check_signals PRIVATE -DUPLAND_CHECK -g)
