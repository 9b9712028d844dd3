/* Start-up and a crash's report, in programs that do unusual things with their descriptors, signals
 * and main thread. With --hosts, on two hosts. */
#include "job/steps.h"
#include "job/waiting.h"
#include "observe/jobs.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

static void join_with_closed_streams(void)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    upl_check(upl_init());
    upl_barrier();
    if (fcntl(STDIN_FILENO, F_GETFD) >= 0 || fcntl(STDOUT_FILENO, F_GETFD) >= 0)
        upl_abort(1, "a closed stream is open");
}

TEST(closed_streams_stay_closed)
{
    assert_printed(run_scenario(0, "join_with_closed_streams"), "");
    assert_printed(run_job("", 2, "join_with_closed_streams"), "");
}

static void join_with_signal_stack(void)
{
    static char own[1 << 20];
    stack_t present = {.ss_sp = own, .ss_size = sizeof own};
    sigaltstack(&present, NULL);
    upl_check(upl_init());
    sigaltstack(NULL, &present);
    puts(present.ss_sp == own ? "kept" : "replaced");
}

TEST(a_signal_stack_is_kept)
{
    assert_printed(run_job("", 2, "join_with_signal_stack"), "kept\nkept\n");
}

static int *volatile nowhere = (int *)16;

static void store(void)
{
    *nowhere = 1; /* store */
}

static void crash_with_closed_streams(void)
{
    join_with_closed_streams();
    store();
}

static void crash_without_descriptors(void)
{
    upl_check(upl_init());
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 128});
    while (dup(STDERR_FILENO) >= 0) {}
    store();
}

static void *outlive(void *main_thread)
{
    pthread_join(*(pthread_t *)main_thread, NULL);
    while (access("/proc/self/exe", F_OK) == 0)
        sched_yield();
    store();
    return NULL;
}

static void crash_after_main(void)
{
    static pthread_t main_thread, other;
    upl_check(upl_init());
    main_thread = pthread_self();
    pthread_create(&other, NULL, outlive, &main_thread);
    pthread_exit(NULL);
}

TEST(a_crash_still_has_its_line)
{
    const char *const names[] = {"crash_with_closed_streams", "crash_without_descriptors",
                                 "crash_after_main"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        outcome result = run_scenario(1, names[i]);
        assert_int_equal(result.status, 128 + SIGSEGV);
        assert_mentions(result.err, PLACE("store"));
    }
}

TEST(gdb_arrives_after_the_main_thread_has_gone)
{
    waiting_job job = start_waiting("", "", "crash_after_main");
    assert_mentions(run_shell("%s" GDB_OPTIONS, job.command).out, "SIGSEGV", PLACE("store"));
    assert_int_equal(finish_waiting(job), 128 + SIGSEGV);
}

static void leave_with_7(int number)
{
    (void)number;
    _exit(7);
}

/* The unwinder faults on the return address. */
__attribute__((noinline)) static void smash_stack_with_handler(void)
{
    signal(SIGSEGV, leave_with_7);
    upl_check(upl_init());
    ((void *volatile *)__builtin_frame_address(0))[1] = nowhere;
    abort();
}

TEST(a_fault_in_the_report_does_not_reach_the_programs_handler)
{
    outcome result = run_scenario(1, "smash_stack_with_handler");
    assert_int_equal(result.status, 128 + SIGABRT);
    assert_mentions(result.err, "aborted", "    smash_stack_with_handler at ");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(join_with_closed_streams),  SCENARIO(join_with_signal_stack),
        SCENARIO(crash_with_closed_streams), SCENARIO(crash_without_descriptors),
        SCENARIO(crash_after_main),          SCENARIO(smash_stack_with_handler),
    };
    bool has_hosts = jobs_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    const struct CMUnitTest between_hosts[] = {
        cmocka_unit_test(a_signal_stack_is_kept),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closed_streams_stay_closed),
        cmocka_unit_test(a_signal_stack_is_kept),
        cmocka_unit_test(a_crash_still_has_its_line),
        cmocka_unit_test(gdb_arrives_after_the_main_thread_has_gone),
        cmocka_unit_test(a_fault_in_the_report_does_not_reach_the_programs_handler),
    };
    return has_hosts ? cmocka_run_group_tests(between_hosts, scratch_enter, scratch_leave)
                     : cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
