upland_test(debian FULL LABELS plain)
upland_test(fetch FULL LABELS plain)
upland_test(headers LABELS plain)
upland_test(install LABELS plain)
upland_test(layers LABELS plain)
upland_test(manual HOSTS 2x0 LABELS plain)
upland_test(oshcc LABELS plain)
upland_test(tools LABELS plain)
set_tests_properties(package/fetch PROPERTIES PROCESSORS 2)

add_compile_definitions(
  TEST_CMAKE="${CMAKE_COMMAND}" TEST_CPACK="${CMAKE_CPACK_COMMAND}" TEST_CTEST="${CMAKE_CTEST_COMMAND}"
  TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TEST_BINARY_DIR="${PROJECT_BINARY_DIR}"
  TEST_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
