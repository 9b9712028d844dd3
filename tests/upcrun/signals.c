/* The signals by which schedulers ask for a checkpoint. With --hosts, on two hosts. */
#include "support/scratch.h"
#include "upcrun/jobs.h"

#include <signal.h>
#include <string.h>

enum { OWN_STATUS = 7 };

static const char *spread = "";
static const int requests[] = {SIGTERM, SIGUSR1, SIGUSR2};
static volatile sig_atomic_t asked;
static bool is_slow; /* saving outlasts the time that a launcher or a failed job would give */

static void ask(int number)
{
    asked = number;
}

static _Noreturn void save_when_asked(upl_op by_whom)
{
    report_for_duty();
    while (!upl_reduce_i32(asked != 0, by_whom))
        usleep(10 * 1000);
    for (int i = 0; i < 12 && is_slow; i++)
        usleep(100 * 1000);
    upl_barrier();
    printf("saved after %d\n", asked);
    exit(OWN_STATUS);
}

/* A second delivery would kill the rank. */
static void handle_once(void)
{
    const struct sigaction once = {.sa_handler = ask, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        sigaction(requests[i], &once, NULL);
}

static void save(void)
{
    handle_once();
    save_when_asked(UPL_AND);
}

static void save_slowly(void)
{
    is_slow = true;
    save();
}

static void save_as_rank_0_says(void)
{
    upl_check(upl_init());
    if (upl_rank() == 0)
        handle_once();
    save_when_asked(UPL_OR);
}

static void save_after_sigwait(void)
{
    sigset_t set;
    int number;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    report_for_duty();
    sigwait(&set, &number);
    printf("saved after %d\n", number);
    exit(OWN_STATUS);
}

static void assert_saved(running_job job, int number, size_t ranks)
{
    char line[32];
    snprintf(line, sizeof line, "saved after %d\n", number);
    outcome result = finish_job(job);
    if (result.status != OWN_STATUS || occurrences(result.out, line) != ranks)
        fail_msg("signal %d gave status %d and: %s%s", number, result.status, result.out,
                 result.err);
}

static running_job start_signalled(const char *wrapper, const char *name, int sign, int number)
{
    char options[128];
    snprintf(options, sizeof options, "%s %s", spread, wrapper);
    running_job job = start_job(options, name);
    assert_int_equal(kill(sign * job.upcrun.id, number), 0);
    return job;
}

enum { UPCRUN_ALONE = 1, ITS_GROUP = -1 };

#define SCRIPT "sh -c '\"$@\"; exit' -"

TEST(each_request_reaches_every_handler)
{
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_saved(start_signalled("", "save", UPCRUN_ALONE, requests[i]), requests[i], RANKS);
}

TEST(a_program_may_take_it_in_other_ways)
{
    assert_saved(start_signalled(SCRIPT, "save", UPCRUN_ALONE, SIGTERM), SIGTERM, RANKS);
    assert_saved(start_signalled("", "save_after_sigwait", UPCRUN_ALONE, SIGTERM), SIGTERM, RANKS);
    assert_saved(start_signalled("", "save_as_rank_0_says", UPCRUN_ALONE, SIGTERM), SIGTERM, 1);
}

TEST(a_signal_to_the_whole_group_arrives_once)
{
    assert_saved(start_signalled(SCRIPT, "save_slowly", ITS_GROUP, SIGTERM), SIGTERM, RANKS);
}

/* The job's processes are known by a variable. srun answers SIGTERM by killing its step, so under
 * Slurm it is passed over. */
TEST(a_scheduler_may_signal_every_process)
{
    for (size_t i = 0; i < 2; i++) {
        char mark[16];
        snprintf(mark, sizeof mark, "%d", getpid());
        setenv("TEST_JOB", mark, true);
        running_job job = start_job(spread, "save_slowly");
        unsetenv("TEST_JOB");
        run_shell("kill -%d $(for id in $(grep -lsz -x TEST_JOB=%s /proc/[0-9]*/environ | "
                  "cut -d/ -f3); do grep -qsx srun /proc/$id/comm || echo $id; done)",
                  requests[i], mark);
        assert_saved(job, requests[i], RANKS);
    }
}

static void handle_nothing(void)
{
    upl_check(upl_init());
    fputs("unfinished", fopen("/dev/stdout", "w"));
    report_for_duty();
    for (;;)
        pause();
}

static void handle_and_go_on(void)
{
    handle_once();
    handle_nothing();
}

static void assert_cut_short(const char *name, int first, int second)
{
    running_job job = start_job(spread, name);
    kill(job.upcrun.id, first);
    kill(job.upcrun.id, second);
    outcome result = finish_job(job);
    assert_ended(result, 128 + second, "upcrun got signal", strsignal(second));
    assert_int_equal(occurrences(result.out, "unfinished"), RANKS);
}

TEST(a_request_that_nobody_handles_ends_the_job_with_its_output_flushed)
{
    assert_cut_short("handle_nothing", 0, SIGTERM);
    assert_cut_short("handle_nothing", 0, SIGUSR1);
}

TEST(ctrl_c_ends_a_job_that_handles_requests)
{
    assert_cut_short("handle_and_go_on", SIGTERM, SIGINT);
}

static void abort_when_asked(void)
{
    handle_once();
    report_for_duty();
    while (!upl_reduce_i32(asked != 0, UPL_AND)) {}
    upl_abort(0, "saved");
}

TEST(a_program_that_saves_at_once_may_still_succeed)
{
    assert_ended(finish_job(start_signalled("", "abort_when_asked", ITS_GROUP, SIGTERM)), 0,
                 "saved");
}

TEST(a_stuck_reader_does_not_keep_an_interrupted_upcrun)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    process job = start_shell(ends[1], "exec " UPCRUN " -n 2 %s yes", spread);
    assert_int_equal(read(ends[0], &(char){0}, 1), 1);
    kill(job.id, SIGTERM);
    assert_int_equal(finish_shell(job).status, 128 + SIGTERM);
    close(ends[0]);
    close(ends[1]);
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(save),
        SCENARIO(save_slowly),
        SCENARIO(save_as_rank_0_says),
        SCENARIO(save_after_sigwait),
        SCENARIO(abort_when_asked),
        SCENARIO(handle_nothing),
        SCENARIO(handle_and_go_on),
    };
    if (argc > 1 && strcmp(argv[1], "--hosts") == 0)
        spread = "--hosts h0,h1";
    scenario_dispatch(*spread ? 1 : argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_request_reaches_every_handler),
        cmocka_unit_test(a_program_may_take_it_in_other_ways),
        cmocka_unit_test(a_signal_to_the_whole_group_arrives_once),
        cmocka_unit_test(a_scheduler_may_signal_every_process),
        cmocka_unit_test(a_request_that_nobody_handles_ends_the_job_with_its_output_flushed),
        cmocka_unit_test(ctrl_c_ends_a_job_that_handles_requests),
        cmocka_unit_test(a_program_that_saves_at_once_may_still_succeed),
        cmocka_unit_test(a_stuck_reader_does_not_keep_an_interrupted_upcrun),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
