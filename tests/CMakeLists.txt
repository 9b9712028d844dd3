# Labels say where a test cannot run, and CMakePresets.json leaves it out there:
#   native  not under an emulator
#   plain   not under an emulator or a sanitizer

find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

set(UPLAND_TEST_UPCRUN $<TARGET_FILE:upcrun> CACHE STRING
    "The launcher that the tests use; in a cross build, the build machine's own")
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)

add_library(test_support STATIC support/ranks.c support/run.c support/scratch.c)
target_include_directories(test_support PUBLIC .)
target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_compile_definitions(test_support PUBLIC _GNU_SOURCE
  TEST_UPCRUN="${UPLAND_TEST_UPCRUN}" TEST_EMULATOR="${emulator}")
target_link_libraries(test_support PUBLIC upland::upland ${CMOCKA_LIBRARY} Threads::Threads m)

# upland_test(NAME [RANKS N...] [LABELS LABEL...])
# Builds NAME.c of the current folder, as the target test_FOLDER_NAME. With RANKS it runs as a job
# of each size; without, as a plain process.
function(upland_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "RANKS;LABELS")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(program test_${folder}_${name})
  add_executable(${program} ${name}.c)
  target_link_libraries(${program} PRIVATE test_support)
  if(NOT arg_RANKS)
    add_test(NAME ${folder}/${name} COMMAND ${program})
    set(tests ${folder}/${name})
  endif()
  foreach(ranks IN LISTS arg_RANKS)
    add_test(NAME ${folder}/${name}:${ranks} COMMAND ${UPLAND_TEST_UPCRUN} -n ${ranks}
             ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}>)
    list(APPEND tests ${folder}/${name}:${ranks})
  endforeach()
  set_tests_properties(${tests} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77 LABELS "${arg_LABELS}")
endfunction()

foreach(folder base job global upcrun examples package)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
