# shmem_test(NAME ...) is upland_test for a program that uses OpenSHMEM.
function(shmem_test name)
  upland_test(${name} ${ARGN})
  target_link_libraries(test_shmem_${name} PRIVATE upland::upland_shmem)
endfunction()


# One source tries each typed routine in the library, and each generic form with the inline paths.
shmem_test(typed RANKS 3 FULL_HOSTS 2x2)
target_compile_options(test_shmem_typed PRIVATE -O0)
add_executable(test_shmem_generic typed.c)
target_compile_definitions(test_shmem_generic PRIVATE GENERIC)
target_compile_options(test_shmem_generic PRIVATE -O1 -g0)
target_link_libraries(test_shmem_generic PRIVATE test_support upland::upland_shmem)
upland_register(generic $<TARGET_FILE:test_shmem_generic> RANKS 2 FULL_HOSTS 2x1 2x2)

upland_test(interface LABELS plain)
target_compile_definitions(test_shmem_interface PRIVATE
  TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TEST_LIBRARIES="$<TARGET_FILE_DIR:upland_shmem>"
  TEST_TYPED="$<TARGET_FILE:test_shmem_typed>" TEST_UPCC="$<TARGET_FILE:upcc>")
add_dependencies(test_shmem_interface test_shmem_typed upland_shmem_static upcc)
if(NOT disabled_labels)
  add_test(NAME shmem/compilers CONFIGURATIONS full COMMAND test_shmem_interface --compilers)
  set_tests_properties(shmem/compilers PROPERTIES TIMEOUT ${time_limit})
endif()

shmem_test(heap RANKS 1 3 FULL_HOSTS 2x2 2x2r)
shmem_test(setup)
add_executable(test_shmem_setup_static setup.c)
target_link_libraries(test_shmem_setup_static PRIVATE upland::upland_shmem_static test_support)
add_executable(test_shmem_loader loader.c)
target_include_directories(test_shmem_loader PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/shmem)
target_link_libraries(test_shmem_loader PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
foreach(program test_shmem_setup test_shmem_setup_static)
  target_compile_definitions(${program} PRIVATE TEST_OTHER="$<TARGET_FILE:test_shmem_setup_static>"
    TEST_LOADER="$<TARGET_FILE:test_shmem_loader>" TEST_LIBRARY="$<TARGET_FILE:upland_shmem>")
endforeach()
add_dependencies(test_shmem_setup test_shmem_setup_static test_shmem_loader)

shmem_test(ending)
add_executable(test_shmem_ending_static ending.c)
target_link_libraries(test_shmem_ending_static PRIVATE upland::upland_shmem_static test_support)
add_library(test_shmem_plugin MODULE programs/plugin.c)
target_link_libraries(test_shmem_plugin PRIVATE upland::upland_shmem)
foreach(program test_shmem_ending test_shmem_ending_static)
  target_compile_definitions(${program} PRIVATE TEST_OTHER="$<TARGET_FILE:test_shmem_ending_static>"
    TEST_PLUGIN="$<TARGET_FILE:test_shmem_plugin>")
endforeach()
add_dependencies(test_shmem_ending test_shmem_ending_static test_shmem_plugin)
set(ending $<TARGET_FILE:test_shmem_ending> --launcher)
upland_register(ending_upcrun "${ending};'${UPLAND_TEST_UPCRUN}' -n 2 --hosts h0,h1" FULL_HOSTS 2x0 LABELS native)
upland_register(ending_mpirun "${ending};mpirun -n 2 --host h0,h1" FULL_HOSTS 2x0 LABELS native)
upland_register(ending_hydra "${PROJECT_SOURCE_DIR}/tests/cluster/mpich.sh;${ending};mpiexec -n 2 --hosts h0,h1"
  FULL_HOSTS 2x0 LABELS native)

shmem_test(access RANKS 2 5 HOSTS 2x2 FULL_HOSTS 2x1 2x2r 3x2c)
shmem_test(access_misuse)
if(UPLAND_TEST_CLANG) # gcc carries no value across an atomic load
  upc_program(polling_openshmem ${UPLAND_TEST_CLANG} SOURCES programs/polling.c OPTIONS -O2)
  upland_register(polling ${program} RANKS 2)
endif()

# Beside the other faces, and OpenMP.
shmem_test(extensions RANKS 3 FULL_HOSTS 2x2)
upc_program(beside_openshmem "${own_cc}" SOURCES programs/beside_upc.upc)
upland_register(beside_upc ${program} RANKS 3 FULL_HOSTS 2x2)
find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  add_executable(test_shmem_beside_openmp programs/beside_openmp.c)
  target_compile_options(test_shmem_beside_openmp PRIVATE -UNDEBUG)
  target_link_libraries(test_shmem_beside_openmp PRIVATE upland::shmem OpenMP::OpenMP_C)
  upland_register(beside_openmp $<TARGET_FILE:test_shmem_beside_openmp> RANKS 2 FULL_HOSTS 2x2 LABELS plain)
endif()
shmem_test(teams RANKS 1 2 5 FULL_HOSTS 2x2 2x2r)
shmem_test(collectives RANKS 1 2 3 4 5 HOSTS 2x2 FULL_HOSTS 2x1 2x3r)
shmem_test(collective_misuse)

upland_test(reports LABELS plain)
upland_register(reports_between_hosts "$<TARGET_FILE:test_shmem_reports>;--hosts" HOSTS 2x0 LABELS plain)
set(mistakes ${CMAKE_CURRENT_BINARY_DIR}/mistakes)
function(mistakes_build name cc)
  add_custom_command(OUTPUT ${mistakes}_${name}
    COMMAND ${CMAKE_COMMAND} -E env "OSHCC_CC=${cc}" ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:oshcc>
            -Wall -Wextra -Werror -g ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.c -o ${mistakes}_${name}
    DEPENDS oshcc upland_static upland_shmem_static mistakes.c
    VERBATIM)
  add_custom_target(test_shmem_mistakes_${name} DEPENDS $<$<BOOL:${UPLAND_TEST_UPC_PROGRAMS}>:${mistakes}_${name}>)
  add_dependencies(test_shmem_reports test_shmem_mistakes_${name})
  set(builds "${builds}\"${name}\"," PARENT_SCOPE)
endfunction()
mistakes_build(O0 "${own_cc}" -O0)
mistakes_build(O2 "${own_cc}" -O2 -fno-optimize-sibling-calls)
mistakes_build(static "${own_cc}" -O2 -fno-optimize-sibling-calls -static-libupland)
mistakes_build(checked "${own_cc}" -O2 --check)
if(UPLAND_TEST_CLANG)
  mistakes_build(clang ${UPLAND_TEST_CLANG} -O2 -fno-optimize-sibling-calls)
endif()
target_compile_definitions(test_shmem_reports PRIVATE TEST_BUILDS=${builds} TEST_MISTAKES="${mistakes}"
  TEST_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/mistakes.c" TEST_INSTRUMENTS=$<C_COMPILER_ID:GNU>)
if(TEST shmem/reports_between_hosts:2x0)
  set_tests_properties(shmem/reports_between_hosts:2x0 PROPERTIES ENVIRONMENT OMPI_MCA_odls_base_sigkill_timeout=0)
endif()
