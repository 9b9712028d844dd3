upland_test(headers LABELS plain)
upland_test(install LABELS plain)
upland_test(tools LABELS plain)
foreach(program test_package_headers test_package_install test_package_tools)
  target_compile_definitions(${program} PRIVATE TEST_CMAKE="${CMAKE_COMMAND}"
    TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TEST_BINARY_DIR="${PROJECT_BINARY_DIR}"
    TEST_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
endforeach()
