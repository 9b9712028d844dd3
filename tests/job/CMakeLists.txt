upland_test(joining)
upland_test(ending)
upland_test(output)
upland_test(interrupt)
upland_test(settings)
upland_test(limits LABELS plain)
upland_test(small_shm LABELS native)

upland_test(crashing LABELS plain)
upland_register(crashing_between_hosts "$<TARGET_FILE:test_job_crashing>;--hosts" HOSTS 2x0 LABELS plain)
target_compile_options(test_job_crashing PRIVATE -g -fno-optimize-sibling-calls)
target_compile_definitions(test_job_crashing PRIVATE TEST_CC="${CMAKE_C_COMPILER}"
  TEST_LIBRARY="$<TARGET_FILE:upland>")
