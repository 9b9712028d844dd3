/* beside_mpi PROGRAM LAUNCHER: an MPI shares the launcher with Upland, in every order. PROGRAM is a
 * build of with_mpi.c. */
#include "cluster/jobs.h"

static const launcher *chosen;
static const char *program;

static outcome run_steps(int hosts, const char *steps)
{
    return run_shell("%s '%s' %s", four_ranks(chosen, hosts), program, steps);
}

/* An MPI may warn of this or that. Between hosts it is given no messages: once MPICH 4.0 has sent
 * any over UCX's TCP, its MPI_Finalize sometimes hangs, with or without Upland. */
static void assert_sums(int hosts, const char *steps)
{
    outcome result = run_steps(hosts, steps);
    assert_status(result, 0);
    assert_mentions(result.out, hosts == 1 ? "MPI 6\n" : "MPI has 4\n",
                    strpbrk(steps, "oY") ? "OpenSHMEM 6\n" : "Upland 6\n");
    assert_null(strstr(result.err, "error"));
}

TEST(either_may_start_first_and_upland_outlasts_mpi)
{
    assert_sums(1, "MUmFu");
    assert_sums(1, "UMmFu");
    assert_sums(2, "MUsFu");
    assert_sums(2, "UMsFu");
}

TEST(mpi_may_finish_after_upland)
{
    assert_sums(1, "MXUmu");
    assert_sums(2, "MXUsu");
    assert_sums(2, "XUMsu");
}

TEST(openshmem_may_start_and_finish_before_mpi_or_after)
{
    assert_sums(1, "MImoEF");
    assert_sums(1, "IMmFoE");
    assert_sums(2, "MIsFoE");
    assert_sums(2, "IMoEsF");
    assert_sums(2, "YXIMs");
}

TEST(upland_after_mpi_has_finished_works_or_says_why_not)
{
    outcome result = run_steps(1, "MmFUu");
    assert_mentions(result.status == 0 ? result.out : result.err,
                    result.status == 0 ? "Upland 6\n" : "before MPI_Finalize");
}

TEST(the_status_of_an_abort_is_kept)
{
    assert_status(run_steps(2, "MUA"), 7);
    assert_status(run_steps(2, "UMA"), 7);
    assert_status(run_steps(2, "MUZ"), 0);
}

TEST(main_may_end_by_pthread_exit)
{
    assert_sums(1, "MUmuFP");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    program = argv[1];
    chosen = launcher_named(argv[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_may_start_first_and_upland_outlasts_mpi),
        cmocka_unit_test(mpi_may_finish_after_upland),
        cmocka_unit_test(openshmem_may_start_and_finish_before_mpi_or_after),
        cmocka_unit_test(upland_after_mpi_has_finished_works_or_says_why_not),
        cmocka_unit_test(the_status_of_an_abort_is_kept),
        cmocka_unit_test(main_may_end_by_pthread_exit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
