upland_test(check LABELS plain)
target_compile_definitions(test_models_check PRIVATE TEST_MODELS="${CMAKE_CURRENT_SOURCE_DIR}")
