/* upcrun --status, on a job that hangs with no deadlock. */
#include "observe/jobs.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <unistd.h>

enum { RANKS = 6 };

static void await_release(void)
{
    int gate = open("gate", O_RDONLY);
    assert_true(gate >= 0 && read(gate, &(char){0}, 1) == 0);
}

static void read_the_gate(int unused)
{
    (void)unused;
    await_release();
}

/* Rank 0 is in a system call, 1 polls, 2 is blocked in libc, and the rest are in a barrier. */
static void hang(void)
{
    upl_check(upl_init());
    upl_ptr flag = new_words(1);
    const volatile uint64_t *own_flag = upl_local(word_of(flag, upl_rank(), 0));
    partner reader;
    if (upl_rank() == 0) {
        await_release();
        upl_put_u64(word_of(flag, 1, 0), 1, UPL_STRICT);
    } else if (upl_rank() == 1) {
        while (!*own_flag) {} /* polling */
    } else if (upl_rank() == 2) {
        partner_start(&reader, read_the_gate, 0);
        pthread_join(reader.handle, NULL); /* joining */
    }
    upl_barrier(); /* waiting */
}

/* It asks until every rank has got to its place. */
static const char *status_with(pid_t job, const char *const *parts)
{
    for (;;) {
        outcome result = run_shell(UPCRUN " --status %d", job);
        const char *const *part = parts;
        while (*part && strstr(result.out, *part))
            part++;
        if (!*part && result.status == 0)
            return result.out;
    }
}

#define await_status(job, ...) status_with(job, (const char *[]){__VA_ARGS__, NULL})

TEST(each_rank_is_described_and_the_job_goes_on)
{
    assert_printed(run_shell("mkfifo gate"), "");
    int gate = open("gate", O_RDWR | O_CLOEXEC);
    process job =
        start_shell(STDERR_FILENO, "%s -n %d %s hang", launcher, RANKS, scenario_program());
    const char *status = await_status(job.id, "rank 0: is in a system call",
                                      AT("rank 1: runs", "polling"), AT("\" is blocked", "joining"),
                                      "ranks 3-5: waits in upl_barrier for ", AT("", "waiting"));
    assert_int_equal(occurrences(status, "\n"), 6);
    close(gate);
    assert_printed(finish_shell(job), "");
}

static void stop_one(void)
{
    upl_check(upl_init());
    if (upl_rank() == 1)
        raise(SIGSTOP);
}

TEST(a_stopped_rank_is_named)
{
    process job =
        start_shell(STDERR_FILENO, "exec %s -n 3 %s stop_one", launcher, scenario_program());
    /* Or rank 1 might take the request, and then stop. */
    assert_printed(run_shell("until grep -qs ') T %d ' /proc/[0-9]*/stat; do :; done", job.id), "");
    await_status(job.id, "ranks 0, 2: waits in the final barrier for rank 1",
                 "rank 1: does not answer: it is stopped");
    kill(job.id, SIGTERM);
    assert_int_equal(finish_shell(job).status, 128 + SIGTERM);
}

static int go_on(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)info, (void)size, (void)context;
    return 1;
}

static void fail_for_signal(int number)
{
    _exit(number);
}

static void keep_taking_the_loaders_lock(void)
{
    upl_check(upl_init());
    signal(SIGCHLD, fail_for_signal);
    for (;;)
        dl_iterate_phdr(go_on, NULL);
}

TEST(asking_neither_blocks_the_program_nor_shows_it_a_child)
{
    process job = start_shell(STDERR_FILENO, "exec %s -n 1 %s keep_taking_the_loaders_lock",
                              launcher, scenario_program());
    await_status(job.id, "rank 0: runs, at " __FILE__);
    for (int i = 0; i < 30; i++)
        assert_mentions(run_shell(UPCRUN " --status %d", job.id).out, "rank 0: runs");
    kill(job.id, SIGTERM);
    assert_int_equal(finish_shell(job).status, 128 + SIGTERM);
}

TEST(a_wrong_process_is_refused)
{
    assert_ended(run_shell(UPCRUN " --status 12x"), 2, "\"12x\"", "process id");
    assert_ended(run_shell(UPCRUN " --status 2147483647"), 125, "2147483647", "No such process");
    assert_ended(run_shell(UPCRUN " --status $$"), 125, "has no rank");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(hang), SCENARIO(stop_one),
                                  SCENARIO(keep_taking_the_loaders_lock)};
    const struct CMUnitTest anywhere[] = {
        cmocka_unit_test(each_rank_is_described_and_the_job_goes_on),
    };
    const struct CMUnitTest on_one_host[] = {
        cmocka_unit_test(a_stopped_rank_is_named),
        cmocka_unit_test(asking_neither_blocks_the_program_nor_shows_it_a_child),
        cmocka_unit_test(a_wrong_process_is_refused),
    };
    bool has_hosts = jobs_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    int failures = has_hosts ? 0 : cmocka_run_group_tests(on_one_host, NULL, NULL);
    return failures + cmocka_run_group_tests(anywhere, scratch_enter, scratch_leave);
}
