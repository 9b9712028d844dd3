# Sanitizers and emulators have threads of their own, so no snapshot is ever complete under them.
upland_test(deadlocks LABELS plain)
upland_register(deadlocks_between_hosts "$<TARGET_FILE:test_observe_deadlocks>;--hosts"
  HOSTS 2x0 FULL_HOSTS 2x0r LABELS plain)
upland_test(status LABELS plain)
upland_register(status_between_hosts "$<TARGET_FILE:test_observe_status>;--hosts" HOSTS 2x0 LABELS plain)
upc_program(deadlock "${own_cc}" SOURCES deadlock.upc OPTIONS -g)
add_dependencies(test_observe_deadlocks test_upc_deadlock)
target_compile_definitions(test_observe_deadlocks PRIVATE TEST_UPC_PROGRAM="${program}")
foreach(test deadlocks status)
  target_compile_options(test_observe_${test} PRIVATE -g -fno-optimize-sibling-calls)
endforeach()
