/* oshcc and its kin, from an installed tree that was moved to a path with a space. */
#include "package/consumer.h"

#include <stdlib.h>
#include <string.h>

#define COUNTED "2 PEs of Upland\n"

static int install_and_move(void **state)
{
    if (scratch_enter(state) != 0)
        return -1;
    assert_printed(run_shell(CMAKE " --install '" TEST_BINARY_DIR "' --prefix $PWD/first >log && "
                                   "mv first 'new place' && cp " CONSUMER "/count.c ."),
                   "");
    return setenv(
        "PATH",
        run_shell("printf %%s \"$PWD/new place/libexec/upland:$PWD/new place/bin:$PATH\"").out, 1);
}

/* The arguments that the compiler gets, each in brackets. */
static const char *passed(const char *arguments)
{
    return run_shell("OSHCC_CC='printf [%%s]' oshcc %s", arguments).out;
}

TEST(libraries_are_added_only_for_a_link)
{
    write_file("options", "-c");
    const char *const others[] = {
        "-c a.c",      "-S a.c", "-E -", "-M a.c", "-MM a.c", "-r a.o", "-fsyntax-only a.c",
        "@options a.c"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const char *words = passed(others[i]);
        assert_mentions(words, "new place/include/shmem]");
        assert_null(strstr(words, "-lupland"));
    }
    const char *const links[] = {"a.o", "-MD a.c", "-Xlinker -E a.o", "-lmain", "-x c -"};
    for (size_t i = 0; i < COUNT_OF(links); i++)
        assert_mentions(passed(links[i]), "[-lupland-shmem][-lupland]");
}

TEST(another_implementations_library_is_left_out)
{
    assert_mentions(passed("a.o -lsma -loshmem -lz"), "[a.o][-lz]");
}

TEST(questions_reach_the_compiler_as_they_are)
{
    assert_string_equal(passed("-v"), "[-v]");
    assert_string_equal(passed("--version"), "[--version]");
    assert_string_equal(passed("-v -o out"), "[-v][-o][out]");
    assert_mentions(passed("-c '-DA=b c' '' -o --check a.c"), "[-c][-DA=b c][][-o][--check][a.c]");
    assert_mentions(passed("--check -c a.c"), "[-DUPLAND_CHECK][-g]");
}

TEST(a_bad_compiler_is_named)
{
    assert_ended(run_shell("OSHCC_CXX=absent oshcxx a.cc"), 1, "oshcxx: ", "absent", "OSHCC_CXX");
    assert_ended(run_shell("OSHCC_CC=oshcc oshcc a.c"), 1, "itself", "OSHCC_CC");
    assert_ended(run_shell("oshcc"), 1, "no input files");
    assert_ended(run_shell("oshcc --showme:all"), 1, "--showme:all is unknown");
}

TEST(our_header_comes_before_another)
{
    assert_printed(run_shell("mkdir mpi && echo '#error' >mpi/shmem.h && oshcc -Impi -c count.c && "
                             "oshcc count.o && oshrun -np 2 ./a.out"),
                   COUNTED);
}

TEST(the_shown_command_works_in_a_shell)
{
    assert_printed(run_shell("eval \"$(upland-oshCC -show -x c++ count.c -o shown)\" && "
                             "upland-oshrun -n 2 ./shown"),
                   COUNTED);
    assert_mentions(run_shell("upland-oshc++ --showme").out, "c++ -I", "-lupland-shmem");
}

TEST(programs_may_be_static_and_libraries_shared)
{
    assert_printed(run_shell("oshcc -static count.o -o static 2>log && oshrun -np 2 ./static"),
                   COUNTED);
    assert_ended(run_shell("PMIX_NAMESPACE=job PMIX_RANK=0 ./static"), 1, "PMIx");
    assert_printed(
        run_shell(
            "oshcc -static-libupland count.o && ! objdump -p a.out | grep 'NEEDED.*upland' && "
            "oshrun -np 2 ./a.out"),
        COUNTED);
    write_file("pes.c", "int shmem_n_pes(void);\nint pes(void) { return shmem_n_pes(); }\n");
    write_file("main.c", "int pes(void);\nvoid start_pes(int);\nint main(void) { start_pes(0); "
                         "return pes() != 2; }\n");
    assert_printed(run_shell("oshcc -shared -fPIC -Wl,-z,defs pes.c -o libpes.so && oshcc main.c "
                             "./libpes.so && oshrun -np 2 ./a.out"),
                   "");
}

/* The child resets the C library's locks and its list of threads, which must be its own. */
TEST(a_static_program_may_fork)
{
    write_file("forks.c", "#include <shmem.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
                          "#include <sys/wait.h>\n#include <unistd.h>\n"
                          "long zeroed, set = 1;\n"
                          "int main(void) {\n"
                          "    int status;\n"
                          "    shmem_init();\n"
                          "    if (fork() == 0) exit(zeroed++ + set++ != 1);\n"
                          "    if (wait(&status) < 0 || status != 0) return 1;\n"
                          "    shmem_barrier_all();\n"
                          "    shmem_long_atomic_inc(&zeroed, 0), shmem_long_atomic_inc(&set, 0);\n"
                          "    shmem_finalize();\n"
                          "    if (shmem_my_pe() == 0) printf(\"%ld %ld\", zeroed, set);\n"
                          "}\n");
    assert_printed(run_shell("oshcc -static forks.c 2>log && oshrun -np 2 ./a.out"), "2 3");
}

/* A stand-in for an MPI, in a folder that no compiler searches. */
TEST(a_program_may_use_the_mpi_in_path)
{
    write_file("seven.c", "int MPI_Seven(void) { return 7; }\n");
    write_file("hybrid.c", "#include <mpi.h>\n#include <shmem.h>\n"
                           "int main(void) { shmem_init(); return MPI_Seven() != 7; }\n");
    assert_printed(run_shell("mkdir m && cd m && echo 'int MPI_Seven(void);' >mpi.h && "
                             "echo '#error' >shmem.h && cc -shared ../seven.c "
                             "-Wl,-soname,libseven.so -o libseven.so && "
                             "echo echo cc -I$PWD -L$PWD -lseven >mpicc && chmod +x mpicc"),
                   "");
    assert_printed(run_shell("PATH=$PWD/m:$PATH && oshcc hybrid.c && LD_LIBRARY_PATH=m ./a.out && "
                             "oshcc count.o && ! objdump -p a.out | grep -E \"seven|$PWD/m\" && "
                             "! oshcc count.o -lseven 2>log && "
                             "! OSHCC_CC=cc oshcc -show | grep seven && "
                             "echo $(cat m/mpicc) -Wl,-rpath,$PWD/m >m/mpicc && "
                             "oshcc -c hybrid.c && ! oshcc -show | grep seven && "
                             "rm m/mpi.h && ! oshcc -show | grep idirafter"),
                   "");
}

TEST(a_finalised_program_may_leave_without_its_exit_handlers)
{
    write_file("leave.c",
               "#include <shmem.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
               "int main(int count, char **words) {\n"
               "    shmem_init();\n"
               "    int me = shmem_my_pe();\n"
               "    if (count == 1) shmem_finalize();\n"
               "    if (me == 1) _exit(0);\n"
               "    if (me == 2) quick_exit(0);\n"
               "    char *variables[] = {\"WORD=left\", NULL};\n"
               "    execle(\"/bin/sh\", \"sh\", \"-c\", \"echo $WORD\", (char *)NULL, variables);\n"
               "}\n");
    assert_printed(
        run_shell("oshcc -c leave.c && oshcc -static leave.o 2>log && oshrun -np 3 ./a.out && "
                  "oshcc leave.o && oshrun -np 3 ./a.out"),
        "left\nleft\n");
    const outcome early = run_shell("oshrun -np 3 ./a.out early");
    assert_int_equal(early.status, 1);
    assert_mentions(early.err, "before the final barrier");
}

TEST(pkg_config_serves_too)
{
    assert_printed(
        run_shell(
            "ln -s 'new place' here && export PKG_CONFIG_PATH=$PWD/here/" TEST_LIBDIR
            "/pkgconfig && "
            "cc -Wl,--as-needed count.c $(pkg-config --cflags --libs upland-shmem) && ./a.out"),
        "1 PEs of Upland\n");
}

TEST(cmake_takes_it_as_the_compiler)
{
    write_file(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(count C)\nadd_executable(count count.c)\n");
    assert_printed(run_shell("CC=oshcc " CMAKE " -B built >log && " CMAKE
                             " --build built >log && oshrun -np 2 built/count"),
                   COUNTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libraries_are_added_only_for_a_link),
        cmocka_unit_test(another_implementations_library_is_left_out),
        cmocka_unit_test(questions_reach_the_compiler_as_they_are),
        cmocka_unit_test(a_bad_compiler_is_named),
        cmocka_unit_test(our_header_comes_before_another),
        cmocka_unit_test(the_shown_command_works_in_a_shell),
        cmocka_unit_test(programs_may_be_static_and_libraries_shared),
        cmocka_unit_test(a_static_program_may_fork),
        cmocka_unit_test(a_program_may_use_the_mpi_in_path),
        cmocka_unit_test(a_finalised_program_may_leave_without_its_exit_handlers),
        cmocka_unit_test(pkg_config_serves_too),
        cmocka_unit_test(cmake_takes_it_as_the_compiler),
    };
    return cmocka_run_group_tests(tests, install_and_move, scratch_leave);
}
