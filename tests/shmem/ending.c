/* What runs as an OpenSHMEM job ends: exit handlers, destructors, and those of shmem_global_exit.
 * `ending --launcher COMMAND` starts two PEs by that command, and adds a slow test. TEST_OTHER is
 * this program, with the libraries linked statically; TEST_PLUGIN is a library that needs Upland.
 */
#include "../../src/shmem/leave.h"
#include "support/run.h"

#include <shmem.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As in support/ranks.c; but here UCX is still in use when leaks are sought. */
#ifdef __SANITIZE_ADDRESS__
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0:print_suppressions=0";
}

const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libpmix\nleak:libucs\n";
}
#endif

static const char *launcher = UPCRUN " -n 2";

static outcome run_with(const char *program, const char *name)
{
    return run_shell("%s %s %s", launcher, program, name);
}

static outcome run_job(const char *name)
{
    return run_with(scenario_program(), name);
}

static const char other_program[] = TEST_EMULATOR " '" TEST_OTHER "'";

static void assert_said(outcome result, int status, const char *word, size_t times)
{
    if (result.status != status || occurrences(result.out, word) != times ||
        strstr(result.err, "upland: "))
        fail_msg("status %d, with this output: %s%s", result.status, result.out, result.err);
}

static void (*destructors_work)(void);

__attribute__((destructor(101))) static void destruct(void)
{
    if (destructors_work)
        destructors_work();
}

/* Handlers that are older than shmem_init */

static long *volatile object;

static void communicate_and_finalise(void)
{
    static long sum;
    shmem_long_p(object, 20 + shmem_my_pe(), 1 - shmem_my_pe());
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, object, 1);
    shmem_free(object);
    shmem_finalize();
    printf("sum %ld\n", sum);
}

static void begin(void)
{
    shmem_init();
    object = shmem_malloc(sizeof *object);
}

static void begin_again(void)
{
    begin();
    communicate_and_finalise();
}

static void finalise_late(void)
{
    destructors_work = begin_again;
    atexit(communicate_and_finalise);
    begin();
    exit(shmem_my_pe() == 1 ? 3 : 0);
}

TEST(old_handlers_and_destructors_may_communicate)
{
    assert_said(run_job("finalise_late"), 3, "sum 41\n", 4);
    assert_said(run_with(other_program, "finalise_late"), 3, "sum 41\n", 4);
}

/* As oshcc has _exit do. */
static void leave_early(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    shmem_finalize();
    upl_impl_shmem_leave();
    if (me == 0)
        execl("/bin/sh", "sh", "-c", "echo replaced", (char *)NULL);
    _exit(0);
}

TEST(a_finalised_pe_may_leave_without_its_handlers)
{
    assert_said(run_job("leave_early"), 0, "replaced\n", 1);
}

static void meet_late(void)
{
    shmem_barrier_all();
    puts("met");
}

static void load_a_plugin(void)
{
    destructors_work = meet_late;
    shmem_init();
    if (!dlopen(TEST_PLUGIN, RTLD_NOW))
        abort();
}

/* The plugin holds Upland's destructor back until UCX's have run. */
TEST(the_job_never_outlasts_the_networks_library)
{
    const outcome result = run_job("load_a_plugin");
    if (!strstr(launcher, "--host")) {
        assert_said(result, 0, "met\n", 2);
        return;
    }
    assert_int_equal(result.status, 1);
    assert_mentions(result.err, "shmem_barrier_all", "final barrier");
}

static void leak(void)
{
    start_pes(0);
    for (int i = 0; shmem_my_pe() == 1 && i < 10; i++)
        object = malloc(1);
}

TEST(a_leak_is_no_early_end)
{
#ifndef __SANITIZE_ADDRESS__
    skip();
#endif
    const outcome result = run_job("leak");
    assert_mentions(result.err, "LeakSanitizer");
    assert_null(strstr(result.err, "final barrier"));
}

/* shmem_global_exit */

static long never_set;

static void say_goodbye(void)
{
    puts("goodbye");
}

static void clean_up(void)
{
    shmem_free(object);
    shmem_finalize();
    say_goodbye();
}

static void meet(void)
{
    shmem_barrier_all();
    puts("goodbye, from past a barrier");
}

static void wait_for_ever(void)
{
    shmem_long_wait_until(&never_set, SHMEM_CMP_NE, 0);
}

static void destruct_and_meet(void)
{
    say_goodbye();
    meet();
}

/* Each PE that runs its handlers says goodbye three times. */
static void begin_with_handlers(void)
{
    destructors_work = destruct_and_meet;
    atexit(clean_up);
    begin();
    shmem_init(); /* so that the library outlasts clean_up */
    atexit(say_goodbye);
    atexit(wait_for_ever);
    atexit(meet);
    shmem_barrier_all();
}

static void exit_during_finalize(void)
{
    begin_with_handlers();
    if (shmem_my_pe() == 1)
        shmem_global_exit(7);
    shmem_finalize();
    puts("goodbye, from past shmem_finalize");
}

static void exit_during_a_wait(void)
{
    begin_with_handlers();
    if (shmem_my_pe() == 0)
        shmem_global_exit(0);
    wait_for_ever();
}

/* The pause lets the waiter fall asleep, which is the harder case. */
static void exit_holding_a_lock(int holder)
{
    static long lock;
    begin_with_handlers();
    if (shmem_my_pe() == holder)
        shmem_set_lock(&lock);
    shmem_barrier_all();
    if (shmem_my_pe() != holder)
        shmem_set_lock(&lock);
    usleep(50 * 1000);
    shmem_global_exit(0);
}

/* Between hosts, one of these two waits for a lock that is not on its own. */
static void exit_as_pe_0_waits(void)
{
    exit_holding_a_lock(1);
}

static void exit_as_pe_1_waits(void)
{
    exit_holding_a_lock(0);
}

static void exit_everywhere(void)
{
    begin_with_handlers();
    shmem_global_exit(7);
}

static void stick(void)
{
    for (;;)
        pause();
}

static void exit_during_work(void)
{
    static long is_busy;
    begin_with_handlers();
    if (shmem_my_pe() == 1) {
        shmem_long_wait_until(&is_busy, SHMEM_CMP_EQ, 1);
        shmem_global_exit(7);
    }
    shmem_long_p(&is_busy, 1, 1);
    stick();
}

static void exit_during_exit(void)
{
    begin();
    if (shmem_my_pe() == 1) {
        atexit(say_goodbye);
        shmem_global_exit(7);
    }
}

TEST(global_exit_runs_the_handlers_of_pes_that_wait)
{
    assert_said(run_job("exit_during_finalize"), 7, "goodbye", 6);
    assert_said(run_with(other_program, "exit_during_a_wait"), 0, "goodbye", 6);
    assert_said(run_job("exit_as_pe_0_waits"), 0, "goodbye", 6);
    assert_said(run_job("exit_as_pe_1_waits"), 0, "goodbye", 6);
    assert_said(run_job("exit_everywhere"), 7, "goodbye", 6);
    assert_said(run_scenario(0, "exit_everywhere"), 7, "goodbye", 3);
    assert_said(run_job("exit_during_exit"), 7, "goodbye", 1);
}

TEST(global_exit_ends_a_busy_pe_without_its_handlers)
{
    assert_said(run_job("exit_during_work"), 7, "goodbye", 3);
}

static void exit_as_a_handler_would_crash(void)
{
    shmem_init();
    if (shmem_my_pe() == 1) {
        atexit(say_goodbye);
        shmem_global_exit(0);
    }
    atexit(abort);
    wait_for_ever();
}

TEST(global_exit_keeps_its_status_if_another_pes_handler_crashes)
{
    assert_said(run_job("exit_as_a_handler_would_crash"), 0, "goodbye", 1);
}

static void exit_and_stick(void)
{
    shmem_init();
    if (shmem_my_pe() == 1) {
        atexit(stick);
        shmem_global_exit(7);
    }
    wait_for_ever();
}

TEST(global_exit_gives_up_on_a_handler)
{
    const outcome result = run_job("exit_and_stick");
    assert_int_equal(result.status, 7);
    assert_mentions(result.err, " 1: ", "exit handlers were stopped");
}

/* Core dumps */

static volatile char sparse[64 << 20];

static void crash(void)
{
    shmem_init();
    sparse[sizeof sparse / 2] = 1;
    abort();
}

/* The kernel would give memory to all that it dumps, and write it. */
TEST(a_core_omits_untouched_variables)
{
    if (!TEST_IS_PLAIN ||
        run_shell("ulimit -c unlimited && ! grep '[/|]' /proc/sys/kernel/core_pattern").status != 0)
        skip();
    const outcome result = run_shell("cd $(mktemp -d) && ulimit -c unlimited && { %s crash; "
                                     "du -sm .; rm -r $PWD; }",
                                     scenario_program());
    assert_mentions(result.err, "core dumped");
    assert_in_range(atoi(result.out), 1, 16);
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(finalise_late),
                                  SCENARIO(leave_early),
                                  SCENARIO(load_a_plugin),
                                  SCENARIO(exit_during_finalize),
                                  SCENARIO(exit_during_a_wait),
                                  SCENARIO(exit_as_pe_0_waits),
                                  SCENARIO(exit_as_pe_1_waits),
                                  SCENARIO(exit_everywhere),
                                  SCENARIO(exit_during_work),
                                  SCENARIO(exit_during_exit),
                                  SCENARIO(exit_as_a_handler_would_crash),
                                  SCENARIO(exit_and_stick),
                                  SCENARIO(crash),
                                  SCENARIO(leak)};
    const bool has_launcher = argc == 3;
    if (has_launcher)
        launcher = argv[2];
    else
        scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_handlers_and_destructors_may_communicate),
        cmocka_unit_test(a_finalised_pe_may_leave_without_its_handlers),
        cmocka_unit_test(the_job_never_outlasts_the_networks_library),
        cmocka_unit_test(a_leak_is_no_early_end),
        cmocka_unit_test(global_exit_runs_the_handlers_of_pes_that_wait),
        cmocka_unit_test(global_exit_ends_a_busy_pe_without_its_handlers),
        cmocka_unit_test(global_exit_keeps_its_status_if_another_pes_handler_crashes),
        cmocka_unit_test(a_core_omits_untouched_variables)};
    const struct CMUnitTest slow[] = {cmocka_unit_test(global_exit_gives_up_on_a_handler)};
    return cmocka_run_group_tests(tests, NULL, NULL) +
           (has_launcher ? cmocka_run_group_tests(slow, NULL, NULL) : 0);
}
