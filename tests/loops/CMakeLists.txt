# The loop optimiser changes no result, and saves the work that it should.

# What a loop sends to another host. The library hides its count, so these link its internals.
add_library(test_loops_batches OBJECT messages/batches.c)
target_link_libraries(test_loops_batches PRIVATE upland_internals)
set(wrapped_by_cyclic_rows -Wl,--wrap=stage_begin)
foreach(kind ranges faces gathers cyclic_rows obstacles predicates updates)
  upc_program(messages_${kind} "${own_cc}" SOURCES messages/${kind}.upc
              OPTIONS $<TARGET_OBJECTS:test_loops_batches> ${wrapped_by_${kind}}
                      -Wl,--whole-archive,$<TARGET_FILE:upland_internals>,--no-whole-archive)
  add_dependencies(test_upc_messages_${kind} test_loops_batches)
  upland_register(messages_${kind} ${program} HOSTS 2x1 FULL_HOSTS 2x2 2x2r LABELS plain)
endforeach()

# What it must not do early, late or out of order.
foreach(name early_reads delayed_writes coherence)
  upc_program(${name} "${own_cc}" SOURCES safety/${name}.upc)
  upland_register(${name} ${program} RANKS 3 HOSTS 2x1 FULL_HOSTS 2x2r)
endforeach()

upc_program(polling "${own_cc}" SOURCES safety/polling.upc)
upland_register(polling ${program} RANKS 2 3 HOSTS 2x1 FULL_HOSTS 2x2 2x2r)
if(UPLAND_TEST_CLANG)
  upc_program(polling_clang ${UPLAND_TEST_CLANG} SOURCES safety/polling.upc)
  upland_register(polling_clang ${program} RANKS 2 LABELS plain)
endif()
upc_program(polling_static "${own_cc}" SOURCES safety/polling.upc OPTIONS -O3 -T2)
upland_register(polling_static ${program} RANKS 2 FULL_HOSTS 2x1)

# The linker takes the first of two definitions, as the loader would.
upc_program(interposed "${own_cc}" SOURCES safety/replacements.upc safety/interposed.upc OPTIONS
  -fPIC -fsemantic-interposition -fno-builtin-cbrt -Wl,--allow-multiple-definition)
upland_register(interposed ${program} RANKS 2 HOSTS 2x1)

# OpenMP's runtime is not built for the sanitizers.
if(NOT disabled_labels)
  find_package(OpenMP QUIET COMPONENTS C)
endif()
if(OpenMP_C_FOUND)
  upc_program(loops_openmp "${own_cc}" SOURCES safety/openmp.upc OPTIONS -fopenmp -Wno-pass-failed)
  upland_register(openmp "env;OMP_WAIT_POLICY=passive;${program}" RANKS 2 HOSTS 2x1)
endif()

add_executable(test_loops_warnings safety/warnings.c)
target_link_libraries(test_loops_warnings PRIVATE test_support)
target_compile_definitions(test_loops_warnings PRIVATE TEST_UPCC="$<TARGET_FILE:upcc>"
  TEST_CC="${CMAKE_C_COMPILER}" TEST_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/safety/quiet.upc")
add_dependencies(test_loops_warnings upcc)
upland_register(warnings $<TARGET_FILE:test_loops_warnings> LABELS plain)

upc_program(side_effects "${own_cc}" SOURCES safety/side_effects.upc)
upland_register(side_effects ${program} RANKS 3 HOSTS 2x1)
if(UPLAND_TEST_CLANG)
  upc_program(side_effects_clang ${UPLAND_TEST_CLANG} SOURCES safety/side_effects.upc)
  upland_register(side_effects_clang ${program} RANKS 2 LABELS plain)
endif()

upc_program(stale_copies "${own_cc}" SOURCES safety/stale_copies.upc)
upland_register(stale_copies ${program} RANKS 2 HOSTS 2x1 FULL_HOSTS 2x2)
if(UPLAND_TEST_CLANG)
  upc_program(stale_copies_clang ${UPLAND_TEST_CLANG} SOURCES safety/stale_copies.upc)
  upland_register(stale_copies_clang ${program} RANKS 2 LABELS plain)
endif()

upc_program(edges "${own_cc}" SOURCES edges.upc)
upland_register(edges ${program} RANKS 1 3 HOSTS 2x1)

upc_program(aliases "${own_cc}" SOURCES aliases.upc)
upland_register(aliases ${program} RANKS 1 2 3 HOSTS 2x1)

upc_program(dependences "${own_cc}" SOURCES dependences.upc)
upland_register(dependences ${program} RANKS 3 HOSTS 2x1 FULL_HOSTS 2x2)

upc_program(inlining "${own_cc}" SOURCES inlining.upc)
upland_register(inlining ${program} RANKS 1 3 HOSTS 2x1)

upc_program(large "${own_cc}" SOURCES large.upc)
upland_register(large ${program} RANKS 1 2 3 7 HOSTS 2x1)

upc_program(walks "${own_cc}" SOURCES walks.upc)
upland_register(walks ${program} RANKS 1 3 HOSTS 2x1)

upc_program(rows "${own_cc}" SOURCES rows.upc)
upland_register(rows ${program} RANKS 1 3 HOSTS 2x1 FULL_HOSTS 2x2)

upc_program(own_ranges "${own_cc}" SOURCES own_ranges.upc OPTIONS -Wl,--wrap=__upc_write)
upland_register(own_ranges ${program} RANKS 1 3 HOSTS 2x1)

upc_program(whole_loops "${own_cc}" SOURCES whole_loops.upc)
upland_register(whole_loops ${program} RANKS 1 3 HOSTS 2x1)

upc_program(skipping "${own_cc}" SOURCES skipping.upc)
upland_register(skipping ${program} RANKS 3)

upc_program(traffic "${own_cc}" SOURCES traffic.upc OPTIONS -DIS_OPTIMISED=1)
upland_register(traffic ${program} HOSTS 2x1 2x2 FULL_HOSTS 2x2r LABELS plain)
upc_program(traffic_O0 "${own_cc}" SOURCES traffic.upc OPTIONS -DIS_OPTIMISED=0 -O0)
upland_register(traffic_O0 ${program} FULL_HOSTS 2x1 LABELS plain)

add_executable(random_loops affinity.c arrays.c body.c clauses.c generate.c values.c views.c)
target_link_libraries(random_loops PRIVATE test_differential)
set(random_loops $<TARGET_FILE:random_loops>)

# random_test(NAME WORD...)
function(random_test name)
  upland_register(${name} "${random_loops};${ARGN}" LABELS plain)
endfunction()

random_test(dynamic 1-50)
random_test(static_1 -T1 201-210)
random_test(static_4 -T4 231-250)
random_test(static_3 -T3 251-270)

# The generator's own loops stay in bounds, and have neither undefined behaviour nor races.
random_test(soundness -c -n3 -f "-O0 -DORDER=-1"
            -r "-O0 -DORDER=1 -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"
            1-30)

add_executable(random_nests nests/arrays.c nests/atomics.c nests/functions.c nests/generate.c
  nests/grammar.c nests/grids.c nests/index_variables.c nests/indices.c nests/loops.c
  nests/routes.c nests/statements.c nests/values.c nests/while_loops.c)
target_link_libraries(random_nests PRIVATE test_differential)
set(random_nests $<TARGET_FILE:random_nests>)

upland_register(nests_dynamic "${random_nests};1-30" LABELS plain)
upland_register(more_nests_dynamic "${random_nests};31-100" FULL LABELS plain)
upland_register(nests_static "${random_nests};-T2;101-130" LABELS plain)
set(sanitized "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all")
upland_register(nests_soundness "${random_nests};-c;-n8;-f;-DBACKWARDS;-r;${sanitized};1-30"
                LABELS plain)

upland_test(reports LABELS plain)
target_compile_definitions(test_loops_reports PRIVATE TEST_RANDOM_LOOPS="${random_loops}")
add_dependencies(test_loops_reports random_loops)

# `ctest -C full` adds 2,500 loops and as many nests, which differ between gcc and clang. A quarter
# have a static THREADS.
if(NOT disabled_labels)
  set(first ${first_full_seed})
  foreach(threads 1 2 3 4 7)
    foreach(option -T${threads} "" "" "")
      math(EXPR last "${first} + 124")
      foreach(kind loops nests)
        add_test(NAME loops/full_${kind}_${first} CONFIGURATIONS full
                 COMMAND random_${kind} -b125 ${option} ${first}-${last})
        set_tests_properties(loops/full_${kind}_${first} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
      endforeach()
      math(EXPR first "${last} + 1")
    endforeach()
  endforeach()
endif()

upland_test(strips RANKS 1 2 3 7 HOSTS 2x1 FULL_HOSTS 2x2 2x2r 3x1)
target_sources(test_loops_strips PRIVATE strip_cases.c)
target_link_libraries(test_loops_strips PRIVATE upland_internals)
upland_test(strip_costs RANKS 2 HOSTS 2x1)
target_link_libraries(test_loops_strip_costs PRIVATE upland_internals)
