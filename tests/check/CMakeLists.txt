upc_program(checked_mistakes "${own_cc}" SOURCES mistakes.upc OPTIONS --check)
upland_test(reports LABELS plain)
upland_register(reports_between_hosts "$<TARGET_FILE:test_check_reports>;--hosts"
  HOSTS 2x0 FULL_HOSTS 2x0r LABELS plain)
# Or mpirun sleeps for seconds whenever a job fails.
if(TEST check/reports_between_hosts:2x0)
  set_tests_properties(check/reports_between_hosts:2x0 PROPERTIES
    ENVIRONMENT OMPI_MCA_odls_base_sigkill_timeout=0)
endif()
target_sources(test_check_reports PRIVATE scenarios.c unchecked.c)
set_source_files_properties(scenarios.c PROPERTIES COMPILE_OPTIONS "-DUPLAND_CHECK;-g")
target_compile_definitions(test_check_reports PRIVATE TEST_MISTAKES="${program}")
add_dependencies(test_check_reports test_upc_checked_mistakes)

upland_test(silence LABELS plain)
target_compile_definitions(test_check_silence PRIVATE TEST_UPCC="$<TARGET_FILE:upcc>"
  TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TEST_LIBRARY="$<TARGET_FILE:upland_static>")
add_dependencies(test_check_silence upcc)
