# The loop optimiser changes no result, and saves the work that it should.

upc_program(polling "${own_cc}" SOURCES polling.upc)
upland_register(polling ${program} RANKS 2 3 HOSTS 2x1 2x2 FULL_HOSTS 2x2r)
upc_program(polling_static "${own_cc}" SOURCES polling.upc OPTIONS -O3 -T2)
upland_register(polling_static ${program} RANKS 2 HOSTS 2x1)

# OpenMP's runtime is not built for the sanitizers.
if(NOT disabled_labels)
  find_package(OpenMP QUIET COMPONENTS C)
endif()
if(OpenMP_C_FOUND)
  set(openmp -fopenmp)
endif()
upc_program(edges "${own_cc}" SOURCES edges.upc OPTIONS ${openmp})
upland_register(edges ${program} RANKS 1 3 HOSTS 2x1)

upc_program(aliases "${own_cc}" SOURCES aliases.upc)
upland_register(aliases ${program} RANKS 1 2 3 HOSTS 2x1)

upc_program(large "${own_cc}" SOURCES large.upc)
upland_register(large ${program} RANKS 1 2 3 7 HOSTS 2x1)

upc_program(own_ranges "${own_cc}" SOURCES own_ranges.upc OPTIONS
  -Wl,--wrap=__upc_write,--wrap=__upc_find_own)
upland_register(own_ranges ${program} RANKS 1 3 HOSTS 2x1)

upc_program(skipping "${own_cc}" SOURCES skipping.upc)
upland_register(skipping ${program} RANKS 3)

upc_program(traffic "${own_cc}" SOURCES traffic.upc OPTIONS -DIS_OPTIMISED=1)
upland_register(traffic ${program} HOSTS 2x1 2x2 FULL_HOSTS 2x2r LABELS plain)
upc_program(traffic_O0 "${own_cc}" SOURCES traffic.upc OPTIONS -DIS_OPTIMISED=0 -O0)
upland_register(traffic_O0 ${program} HOSTS 2x1 LABELS plain)

add_executable(random_loops affinity.c arrays.c body.c clauses.c generate.c values.c views.c)
target_link_libraries(random_loops PRIVATE test_differential)
set(random_loops $<TARGET_FILE:random_loops>)

# random_test(NAME WORD...)
function(random_test name)
  upland_register(${name} "${random_loops};${ARGN}" LABELS plain)
endfunction()

random_test(dynamic_1 1-100)
random_test(dynamic_2 101-200)
random_test(static_1 -T1 201-210)
random_test(static_2 -T2 211-230)
random_test(static_4 -T4 231-250)
random_test(static_3 -T3 251-280)
random_test(static_7 -T7 281-300)

# The generator's own loops stay in bounds, and have neither undefined behaviour nor races.
random_test(soundness -c -n3 -f "-O0 -DORDER=-1"
            -r "-O0 -DORDER=1 -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"
            1-30)

upland_test(reports LABELS plain)
target_compile_definitions(test_loops_reports PRIVATE TEST_RANDOM_LOOPS="${random_loops}")
add_dependencies(test_loops_reports random_loops)

# `ctest -C full` adds 5,000 loops, which differ between gcc and clang. A quarter have a static
# THREADS.
if(NOT disabled_labels)
  set(first ${first_full_seed})
  foreach(threads 1 2 3 4 7)
    foreach(option -T${threads} "" "" "")
      math(EXPR last "${first} + 249")
      add_test(NAME loops/full_${first} CONFIGURATIONS full
               COMMAND random_loops -b125 ${option} ${first}-${last})
      set_tests_properties(loops/full_${first} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
      math(EXPR first "${last} + 1")
    endforeach()
  endforeach()
endif()
