# A label says where a test cannot run. CTest lists it as disabled there.
#   native  not under an emulator
#   plain   not under an emulator or a sanitizer
set(time_limit 600)
if(CMAKE_CROSSCOMPILING)
  set(disabled_labels "native|plain")
elseif(CMAKE_C_FLAGS MATCHES "-fsanitize=")
  set(disabled_labels "plain")
else()
  set(time_limit 120)
endif()

# ThreadSanitizer watches one process. Here threads are ordered through another rank, which frees
# and grants the memory that they reuse, so it would report races that are none.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
  set(disabled_tests memory/heap:3 memory/heap:2x1 memory/heap:2x2 memory/heap:2x2r)
  # Nor can it see that a sender's fence orders a relaxed flag after its data.
  list(APPEND disabled_tests shmem/access:2x1 shmem/access:2x2 shmem/access:2x2r shmem/access:3x2c
                             access/fences:2x2)
  # These race on purpose. Between hosts, the other side is the same process's progress thread.
  list(APPEND disabled_tests loops/polling:2x1 loops/polling:2x2 loops/polling:2x2r
                             loops/polling_static:2x1 loops/coherence:2x1 loops/coherence:2x2r)
endif()

# The back end of the UPC programs. They use old C on purpose, so the build's further warnings are
# left out.
string(REGEX REPLACE " -W[a-z-]+" "" own_cc "${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS}")

# The long batches of random programs differ between gcc and clang.
set(first_full_seed 10000)
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
  set(first_full_seed 15000)
endif()

find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

set(UPLAND_TEST_UPCRUN $<TARGET_FILE:upcrun> CACHE STRING
    "The launcher that the tests use; in a cross build, the build machine's own")
set(UPLAND_TEST_HOSTS 2 CACHE STRING "The most hosts that a test makes")
option(UPLAND_TEST_UPC_PROGRAMS "Build the tests' UPC programs, without which many fail" ON)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)

add_library(test_support STATIC support/fixtures.c support/model.c support/ranks.c support/run.c
                                support/scratch.c support/threads.c)
target_include_directories(test_support PUBLIC .)
target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_compile_definitions(test_support PUBLIC _GNU_SOURCE
  TEST_UPCRUN="${UPLAND_TEST_UPCRUN}" TEST_EMULATOR="${emulator}"
  TEST_IS_PLAIN=$<NOT:$<BOOL:${disabled_labels}>>)
target_link_libraries(test_support PUBLIC upland::upland ${CMOCKA_LIBRARY} Threads::Threads m)

# What the generators of random programs share.
set(jobs 1,2,3,7)
if(UPLAND_NETWORK AND UPLAND_TEST_HOSTS GREATER_EQUAL 2)
  string(APPEND jobs ,2x1,2x2)
endif()
add_library(test_differential STATIC support/compare.c support/differential.c support/text.c)
target_link_libraries(test_differential PUBLIC test_support)
target_compile_definitions(test_differential PRIVATE TEST_UPCC="$<TARGET_FILE:upcc>"
  TEST_CC="${own_cc}" TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" TEST_JOBS="${jobs}")
add_dependencies(test_differential upcc upland_static)
if(TARGET upcrun)
  add_dependencies(test_differential upcrun)
endif()

# upland_register(NAME PROGRAM [FULL] [RANKS N...] [HOSTS HxN...] [FULL_HOSTS HxN...] [LABELS LABEL...])
# Makes tests of the program at that path. With RANKS it runs as a job of each size; with HOSTS,
# under mpirun on H hosts of N ranks each; with neither, as a process. With N of 0 it runs as a
# process on the first host, and starts its own jobs. A shape that ends in r, such as 2x2r, has
# relaying on; one that ends in c also has no direct connections, so that all goes by the channels,
# and may have three hosts in any build. Those of FULL_HOSTS run only in the `full` configuration,
# as does a single process with FULL.
function(upland_register name program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "FULL" "" "RANKS;HOSTS;FULL_HOSTS;LABELS")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  if(NOT arg_RANKS AND NOT arg_HOSTS AND NOT arg_FULL_HOSTS)
    set(when "")
    if(arg_FULL)
      set(when CONFIGURATIONS full)
    endif()
    add_test(NAME ${folder}/${name} ${when} COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${program})
    set(tests ${folder}/${name})
  endif()
  foreach(ranks IN LISTS arg_RANKS)
    add_test(NAME ${folder}/${name}:${ranks} COMMAND ${UPLAND_TEST_UPCRUN} -n ${ranks}
             ${CMAKE_CROSSCOMPILING_EMULATOR} ${program})
    # Ranks that share their cores with another test would seldom race.
    set_tests_properties(${folder}/${name}:${ranks} PROPERTIES PROCESSORS ${ranks})
    list(APPEND tests ${folder}/${name}:${ranks})
  endforeach()
  foreach(shape IN LISTS arg_HOSTS arg_FULL_HOSTS)
    string(REGEX MATCHALL "[0-9]+" counts ${shape})
    list(GET counts 0 hosts)
    if(UPLAND_NETWORK AND (hosts LESS_EQUAL UPLAND_TEST_HOSTS OR shape MATCHES "^3x.*c$"))
      set(when "")
      if(shape IN_LIST arg_FULL_HOSTS)
        set(when CONFIGURATIONS full)
      endif()
      set(settings "")
      if(shape MATCHES "r$")
        set(settings env UPLAND_RELAY=yes)
      elseif(shape MATCHES "c$")
        set(settings env UPLAND_RELAY=yes UPLAND_DIRECT_CONNECTIONS=0)
      endif()
      add_test(NAME ${folder}/${name}:${shape} ${when}
               COMMAND ${settings} ${PROJECT_SOURCE_DIR}/tests/net/job.sh ${counts} ${program})
      # One that starts its own jobs spends most of its time waiting for mpirun.
      if(NOT shape MATCHES "x0[rc]?$")
        set_tests_properties(${folder}/${name}:${shape} PROPERTIES PROCESSORS 2)
      endif()
      list(APPEND tests ${folder}/${name}:${shape})
    endif()
  endforeach()
  foreach(test IN LISTS tests)
    set_tests_properties(${test} PROPERTIES
      TIMEOUT ${time_limit} SKIP_RETURN_CODE 77 LABELS "${arg_LABELS}")
    if(test IN_LIST disabled_tests OR (disabled_labels AND arg_LABELS MATCHES "${disabled_labels}"))
      set_tests_properties(${test} PROPERTIES DISABLED TRUE)
    endif()
  endforeach()
endfunction()

# upland_test(NAME ...)
# Builds NAME.c of the current folder, as the target test_FOLDER_NAME, and registers it as above.
function(upland_test name)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(program test_${folder}_${name})
  add_executable(${program} ${name}.c)
  target_link_libraries(${program} PRIVATE test_support)
  upland_register(${name} $<TARGET_FILE:${program}> ${ARGN})
endfunction()

add_subdirectory(base)
add_subdirectory(thread)
add_subdirectory(job)
add_subdirectory(net)
add_subdirectory(cluster)
add_subdirectory(memory)
add_subdirectory(access)
add_subdirectory(sync)
add_subdirectory(collective)
add_subdirectory(team)
add_subdirectory(mailbox)
add_subdirectory(random)
add_subdirectory(lazy)
add_subdirectory(rdma)
add_subdirectory(upcrun)
add_subdirectory(probe)
add_subdirectory(upc)
add_subdirectory(upcc)
add_subdirectory(shmem)
add_subdirectory(loops)
add_subdirectory(functions)
add_subdirectory(observe)
add_subdirectory(check)
add_subdirectory(profile)
add_subdirectory(examples)
add_subdirectory(package)
add_subdirectory(models)
