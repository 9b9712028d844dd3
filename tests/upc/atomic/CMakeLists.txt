# Atomics that upcc makes inline. At -O0 the same programs call the library.

upc_test(operations)

set(counted -Wl,--wrap=upc_atomic_relaxed,--wrap=upc_atomic_strict,--wrap=__upc_atomic_anywhere)
upc_test(paths OPTIONS ${counted} -std=c89 -pedantic)
upc_program(paths_O0 "${own_cc}" SOURCES paths.upc OPTIONS ${counted} -O0)
upland_register(paths_O0 ${program} RANKS 2)

upc_program(own_function "${own_cc}" SOURCES own_function.upc)
upland_register(own_function ${program} RANKS 1)

# With -g a message ends with its line, which is lost where an optimiser merges calls.
upland_test(messages)
foreach(level O0 O2)
  upc_program(atomic_mistakes_${level} "${own_cc}" SOURCES mistakes.upc OPTIONS -${level} -g0)
  target_compile_definitions(test_atomic_messages PRIVATE TEST_MISTAKES_${level}="${program}")
  add_dependencies(test_atomic_messages test_upc_atomic_mistakes_${level})
endforeach()
