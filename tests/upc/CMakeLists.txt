# UPC programs that check themselves.

# Where this build's compiler is gcc, clang builds each program too.
if(NOT disabled_labels AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  find_program(UPLAND_TEST_CLANG clang)
endif()

# upc_build(OUTPUT CC WORD...)
# Runs upcc over the back end CC. A word that is a full path is an input.
function(upc_build output cc)
  set(support ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(inputs ${ARGN})
  list(FILTER inputs INCLUDE REGEX "^/")
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E env "UPCC_CC=${cc}" ${CMAKE_CROSSCOMPILING_EMULATOR}
            $<TARGET_FILE:upcc> -Wall -Wextra -Werror -I${support} ${ARGN} -o ${output}
    DEPENDS upcc upland_static ${support}/check.h ${support}/formula.h ${inputs}
    VERBATIM)
endfunction()

# upc_program(NAME CC [SOURCES FILE...] [ARCHIVED FILE] [OPTIONS OPTION...])
# Builds the target test_upc_NAME, and sets `program` to its path. ARCHIVED is linked from a static
# library.
function(upc_program name cc)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "ARCHIVED" "SOURCES;OPTIONS")
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${name})
  list(TRANSFORM arg_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")
  if(arg_ARCHIVED)
    upc_build(${program}.o "${cc}" -c ${arg_OPTIONS} ${CMAKE_CURRENT_SOURCE_DIR}/${arg_ARCHIVED})
    add_custom_command(OUTPUT ${program}.a COMMAND ${CMAKE_AR} rcs ${program}.a ${program}.o
                       DEPENDS ${program}.o VERBATIM)
    list(APPEND arg_SOURCES ${program}.a)
  endif()
  upc_build(${program} "${cc}" ${arg_OPTIONS} ${arg_SOURCES})
  # Lint leaves them out: it would only repeat the gcc preset's commands.
  add_custom_target(test_upc_${name} ALL DEPENDS $<$<BOOL:${UPLAND_TEST_UPC_PROGRAMS}>:${program}>)
  set(program ${program} PARENT_SCOPE)
endfunction()

# upc_test(NAME [SOURCES FILE...] [ARCHIVED FILE] [OPTIONS OPTION...])
# Tests NAME.upc with a dynamic THREADS, with a static one, and over clang.
function(upc_test name)
  upc_program(${name} "${own_cc}" SOURCES ${name}.upc ${ARGN})
  upland_register(${name} ${program} RANKS 1 3 HOSTS 2x1)
  upc_program(${name}_static "${own_cc}" SOURCES ${name}.upc ${ARGN} OPTIONS -T4)
  upland_register(${name}_static ${program} RANKS 4)
  if(UPLAND_TEST_CLANG)
    upc_program(${name}_clang ${UPLAND_TEST_CLANG} SOURCES ${name}.upc ${ARGN})
    upland_register(${name}_clang ${program} RANKS 2 LABELS plain)
  endif()
endfunction()

upc_test(atomics)
upc_test(berkeley)
upc_test(c89 OPTIONS -std=c89 -pedantic)
upc_test(c_api)
upc_test(consistency OPTIONS -O2 -DTEST_IS_PLAIN=$<NOT:$<BOOL:${disabled_labels}>>)
upc_test(effects)
upc_test(extensions)
upc_test(forall)
upc_test(layouts)
upc_test(library)
upc_test(overlap)
upc_test(pointers)
upc_test(records)
upc_test(statics SOURCES statics_other.upc ARCHIVED statics_archived.upc)
upc_test(transfers)

upc_program(updates "${own_cc}" SOURCES updates.upc)
upland_register(updates ${program} RANKS 2 HOSTS 2x1 FULL_HOSTS 2x2 2x2r 3x1)
if(UPLAND_TEST_CLANG)
  upc_program(updates_clang ${UPLAND_TEST_CLANG} SOURCES updates.upc)
  upland_register(updates_clang ${program} FULL_HOSTS 2x1 LABELS plain)
endif()
upc_program(update_traffic "${own_cc}" SOURCES update_traffic.upc)
upland_register(update_traffic ${program} HOSTS 2x1 LABELS plain)

upc_program(tight_heap "${own_cc}" SOURCES tight_heap.upc OPTIONS --check)
upland_register(tight_heap ${program} RANKS 2 LABELS plain)
set_tests_properties(upc/tight_heap:2 PROPERTIES ENVIRONMENT UPLAND_HEAP_LIMIT=16M)

upc_program(addresses "${own_cc}" SOURCES addresses.upc)
upland_register(addresses ${program} RANKS 2 HOSTS 2x1 LABELS native)
foreach(shape 2 2x1)
  if(TEST upc/addresses:${shape})
    set_tests_properties(upc/addresses:${shape} PROPERTIES ENVIRONMENT UPLAND_HEAP_LIMIT=1280M)
  endif()
endforeach()

upc_program(overlap_checked "${own_cc}" SOURCES overlap.upc OPTIONS --check)
upland_register(overlap_checked ${program} RANKS 3 LABELS plain)

# OpenMP's runtime is not built for the sanitizers.
if(NOT disabled_labels)
  find_package(OpenMP QUIET COMPONENTS C)
endif()
if(OpenMP_C_FOUND)
  upc_program(openmp "${own_cc}" SOURCES openmp.upc OPTIONS -fopenmp)
  upland_register(openmp ${program} RANKS 3 LABELS plain)
  upc_program(ordering "${own_cc}" SOURCES ordering.upc OPTIONS -fopenmp)
  upland_register(ordering ${program} RANKS 2 HOSTS 2x1 LABELS plain)
endif()

upc_program(scenarios "${own_cc}" SOURCES scenarios.upc)
upland_test(endings)
upland_register(endings $<TARGET_FILE:test_upc_endings> HOSTS 2x0 LABELS plain)
if(TEST upc/endings:2x0)
  set_tests_properties(upc/endings:2x0 PROPERTIES ENVIRONMENT TEST_HAS_HOSTS=1)
endif()
target_compile_definitions(test_upc_endings PRIVATE TEST_SCENARIOS="${program}")
add_dependencies(test_upc_endings test_upc_scenarios)

# upc_random_test(SEED RANKS OPTION...)
function(upc_random_test seed ranks)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/random_${seed}.upc)
  add_custom_command(OUTPUT ${source} COMMAND upc_generate ${seed} ${source} DEPENDS upc_generate VERBATIM)
  upc_program(random_${seed} "${own_cc}" SOURCES ${source} OPTIONS ${ARGN})
  upland_register(random_${seed} ${program} RANKS ${ranks})
endfunction()

add_executable(upc_generate generate.c)
target_link_libraries(upc_generate PRIVATE test_support)
upc_random_test(1 "1;2;3;5" -O0)
upc_random_test(2 3 -O1 -T3)

add_subdirectory(atomic)
add_subdirectory(c23)
add_subdirectory(collective)
add_subdirectory(declarations)
add_subdirectory(expressions)
add_subdirectory(initialisers)
add_subdirectory(io)
add_subdirectory(statements)

# For tests/job/starting.c.
upc_program(joiner "${own_cc}" SOURCES joiner.upc OPTIONS -D_GNU_SOURCE)
