target_sources(bench PRIVATE rows.c)
set_source_files_properties(rows.c TARGET_DIRECTORY bench
  PROPERTIES COMPILE_DEFINITIONS BENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(bench-compile-translator translator.c)
target_link_libraries(bench-compile-translator PRIVATE upcc_translator)
add_executable(bench-compile-peak peak.c)
add_dependencies(bench bench-compile-translator bench-compile-peak upcc)
