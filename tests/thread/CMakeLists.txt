upland_test(life)
upland_test(adoption)
upland_test(semaphore)
upland_test(monitor)
upland_test(misuse)
upland_test(cancel RANKS 2 HOSTS 2x1)
upland_test(crowd RANKS 1 HOSTS 2x1 LABELS plain)

# Sanitizers and emulators have signal stacks and threads of their own.
foreach(test stack main_exit)
  upland_test(${test} LABELS plain)
  upland_register(${test}_between_hosts "$<TARGET_FILE:test_thread_${test}>;--hosts" HOSTS 2x0 LABELS plain)
endforeach()
target_compile_options(test_thread_stack PRIVATE -g -fno-optimize-sibling-calls)
