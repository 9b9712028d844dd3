# A sanitizer's frames would hide the program's, and an emulator has no addr2line of its own.
upland_test(figures LABELS plain)
upland_register(figures_between_hosts "$<TARGET_FILE:test_profile_figures>;--hosts" HOSTS 2x0 LABELS plain)
upland_test(folder LABELS plain)
upland_test(page LABELS plain)

# Without optimisation, Upland's inline functions are calls, and a line is further up the stack.
add_executable(test_profile_jobs jobs.c)
add_executable(test_profile_jobs_unoptimised jobs.c)
target_compile_options(test_profile_jobs PRIVATE -g -O2 -fno-optimize-sibling-calls)
target_compile_options(test_profile_jobs_unoptimised PRIVATE -g -O0)
foreach(target jobs jobs_unoptimised figures folder)
  target_link_libraries(test_profile_${target} PRIVATE test_support)
  target_include_directories(test_profile_${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endforeach()
upc_program(round_trips "${own_cc}" SOURCES round_trips.upc OPTIONS -g -O2)
target_compile_definitions(test_profile_figures PRIVATE TEST_ROUND_TRIPS="${program}")
upc_program(profiled "${own_cc}" SOURCES profiled.upc OPTIONS -g -O2)

foreach(test figures folder page)
  add_dependencies(test_profile_${test} test_profile_jobs)
  target_compile_definitions(test_profile_${test} PRIVATE
    TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" TEST_JOBS="$<TARGET_FILE:test_profile_jobs>")
endforeach()
add_dependencies(test_profile_figures test_profile_jobs_unoptimised test_upc_profiled
                 test_upc_round_trips)
add_dependencies(test_profile_page test_upc_profiled)
foreach(test figures page)
  target_compile_definitions(test_profile_${test} PRIVATE TEST_UPC_PROGRAM="${program}")
endforeach()
