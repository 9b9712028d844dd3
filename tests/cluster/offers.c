/* What a rank makes of its launcher's variables and connection. With --slurm, under a real Slurm.
 */
#include "cluster/jobs.h"
#include "support/scratch.h"

#include <sys/socket.h>
#include <unistd.h>

#define MOCK "'" TEST_MOCK "' -n 2"
#define STEP "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=3 "

static void count(void)
{
    upl_check(upl_init());
    if (upl_rank() == 0)
        printf("%d\n", upl_ranks());
}

static outcome play(const char *before, const char *name)
{
    return run_shell("%s %s %s", before, scenario_program(), name);
}

TEST(tasks_that_cannot_join_are_refused)
{
    assert_ended(play(STEP, "count"), 1, "--mpi=pmix", "--mpi=pmi2");
    assert_ended(play(STEP "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.5", "count"), 1, "--mpi=pmix");
    assert_ended(play("PMI_FD=77 PMI_RANK=0 PMI_SIZE=2", "count"), 1, "PMI_FD", "wrapper");
    assert_ended(play("MV2_COMM_WORLD_SIZE=2", "count"), 1, "mpiexec.hydra");
    assert_ended(play("PMI_ID=0 PMI_PORT=nowhere", "count"), 1, "PMI_PORT");
}

static void start_a_child(void)
{
    upl_check(upl_init());
    if (upl_rank() == 0)
        fputs(play("", "count").out, stdout);
}

TEST(a_lone_task_is_one_rank)
{
    assert_printed(play("SLURM_JOB_ID=7 SLURM_NTASKS=3 SLURM_PROCID=0", "count"), "1\n");
    assert_printed(play(STEP "SLURM_STEP_ID=4294967290", "count"), "1\n");
    assert_printed(play(STEP "SLURM_STEP_NUM_TASKS=1", "count"), "1\n");
    assert_printed(play("'" TEST_MOCK "' -n 1 sh -c '\"$@\" && \"$@\"' -", "count"), "1\n1\n");
    assert_printed(play(STEP UPCRUN " -n 2", "count"), "2\n");
    assert_printed(play(STEP UPCRUN " -n 2", "start_a_child"), "1\n");
}

TEST(the_inner_launcher_counts)
{
    assert_printed(play(STEP "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0 " MOCK, "count"), "2\n");
}

TEST(a_second_program_of_a_task_is_refused)
{
    outcome result = play(MOCK " sh -c '\"$@\" && exec \"$@\"' -", "count");
    assert_int_not_equal(result.status, 0);
    assert_mentions(result.err, "earlier program");
}

/* These scenarios talk on PMI_FD as an MPI would, one that dlsym cannot see. */

static void ask(const char *request, const char *reply)
{
    char got[256] = "";
    int link = atoi(getenv("PMI_FD"));
    assert_int_equal(write(link, request, strlen(request)), strlen(request));
    assert_true(read(link, got, sizeof got - 1) > 0);
    assert_mentions(got, reply);
}

static void start_mpi(void)
{
    ask("cmd=init pmi_version=1 pmi_subversion=1\n", "cmd=response_to_init");
    ask("cmd=get_maxes\n", "cmd=maxes");
    ask("cmd=barrier_in\n", "cmd=barrier_out");
}

static void finish_mpi(void)
{
    ask("cmd=barrier_in\n", "cmd=barrier_out");
    ask("cmd=finalize\n", "cmd=finalize_ack");
    shutdown(atoi(getenv("PMI_FD")), SHUT_RDWR);
    close(atoi(getenv("PMI_FD")));
}

static void mpi_outside(void)
{
    start_mpi();
    atexit(finish_mpi);
    count();
}

static void mpi_inside(void)
{
    count();
    start_mpi();
    finish_mpi();
}

/* The number is then another socket's, which nobody answers. */
static void mpi_before(void)
{
    int pair[2];
    start_mpi();
    finish_mpi();
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    dup2(pair[1], atoi(getenv("PMI_FD")));
    count();
}

static void pmi2_inside(void)
{
    count();
    ask("cmd=init pmi_version=2 pmi_subversion=0\n", "no reply comes");
}

TEST(an_mpi_shares_the_connection)
{
    assert_printed(play(MOCK, "mpi_outside"), "2\n");
    assert_printed(play(MOCK, "mpi_inside"), "2\n");
    assert_mentions(play(MOCK, "mpi_before").err, "before MPI_Finalize");
    outcome result = play(MOCK, "pmi2_inside");
    assert_status(result, 1);
    assert_mentions(result.err, "PMI-2");
}

/* The first descriptor beyond the limit is a different call's each time. */
TEST(a_low_limit_on_open_files_is_named)
{
    enum { LOWEST = 8, ENOUGH = 24 };
    for (int limit = LOWEST; limit <= ENOUGH; limit++) {
        outcome result = run_shell(MOCK " prlimit --nofile=%d %s count", limit, scenario_program());
        if (limit == ENOUGH)
            assert_printed(result, "2\n");
        else if (limit == LOWEST || result.status != 0)
            assert_mentions(result.err, "ulimit -n");
    }
    assert_ended(play("PMIX_RANK=0 prlimit --nofile=8", "count"), 1,
                 TEST_HAS_PMIX ? "ulimit -n" : "built without PMIx");
}

TEST(an_old_pmix_is_refused)
{
    outcome result = play("PMIX_RANK=0 LD_LIBRARY_PATH='" TEST_OLD_PMIX "'", "count");
    assert_ended(result, 1, TEST_HAS_PMIX ? "version 3.1.5" : "built without PMIx");
}

TEST(srun_without_an_interface_is_refused)
{
    outcome result = play("srun --mpi=none -N2 -n3", "count");
    assert_status(result, 1);
    assert_mentions(result.err, "--mpi=pmix");
    assert_string_equal(result.out, "");
    assert_mentions(play("srun --mpi=pmix -n1 srun --overlap --mpi=none -n2 -O", "count").err,
                    "--mpi=pmix");
}

TEST(slurms_scripts_and_shells_run_lone_programs)
{
    assert_printed(play("srun --quiet --mpi=none -n1", "count"), "1\n");
    assert_printed(play("salloc --quiet -N2 -n4", "count"), "1\n");
    assert_printed(play("salloc --quiet -N2 -n4 " UPCRUN " -n 3", "count"), "3\n");
    assert_printed(play("srun --quiet --mpi=none -n2 " UPCRUN " -n 3", "count"), "3\n3\n");
    assert_printed(run_shell("sbatch --quiet --wait -N2 -n4 -o out --wrap \"%s count\" && cat out",
                             scenario_program()),
                   "1\n");
}

TEST(a_batch_script_that_a_task_submits_runs_lone_programs)
{
    static const char *const interfaces[] = {"none", "pmi2", "pmix"};
    write_file("submit", "[ $SLURM_PROCID = 1 ] || sbatch --quiet --wait -n1 -o out --wrap \"$*\"");
    for (size_t i = 0; i < COUNT_OF(interfaces); i++)
        assert_printed(run_shell("srun --quiet -n2 --mpi=%s sh submit %s count; cat out",
                                 interfaces[i], scenario_program()),
                       "1\n");
}

static outcome type_in_task(const char *interface, const char *before)
{
    return run_shell("echo \"%s %s count >typed; exit\" | " ON_TERMINAL(
                         "srun --quiet --mpi=%s -n2 --pty sh") " >/dev/null; cat typed",
                     before, scenario_program(), interface);
}

TEST(a_program_that_is_typed_in_a_task_is_alone)
{
    assert_printed(type_in_task("none", ""), "1\n");
    assert_printed(type_in_task("pmi2", ""), "1\n");
    assert_printed(type_in_task("pmix", ""), "1\n");
    assert_printed(type_in_task("pmi2", "srun --quiet --overlap --mpi=pmi2 -n2 timeout 60"), "2\n");
    assert_mentions(run_shell(ON_TERMINAL("srun --quiet --mpi=pmi2 -n2 --pty timeout 60 %s count"),
                              scenario_program())
                        .out,
                    "2\r");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(count),      SCENARIO(start_a_child), SCENARIO(mpi_outside),
        SCENARIO(mpi_inside), SCENARIO(mpi_before),    SCENARIO(pmi2_inside),
    };
    const struct CMUnitTest under_slurm[] = {
        cmocka_unit_test(srun_without_an_interface_is_refused),
        cmocka_unit_test(slurms_scripts_and_shells_run_lone_programs),
        cmocka_unit_test(a_batch_script_that_a_task_submits_runs_lone_programs),
        cmocka_unit_test(a_program_that_is_typed_in_a_task_is_alone),
    };
    if (argc > 1 && strcmp(argv[1], "--slurm") == 0)
        return cmocka_run_group_tests(under_slurm, scratch_enter, scratch_leave);
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_that_cannot_join_are_refused),
        cmocka_unit_test(a_lone_task_is_one_rank),
        cmocka_unit_test(the_inner_launcher_counts),
        cmocka_unit_test(a_second_program_of_a_task_is_refused),
        cmocka_unit_test(an_mpi_shares_the_connection),
        cmocka_unit_test(a_low_limit_on_open_files_is_named),
        cmocka_unit_test(an_old_pmix_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
