/* Stacks, in a program with more thread-local data than a default stack holds. */
#include "observe/jobs.h"
#include "support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { KIB = 1024, MIB = KIB * KIB, OWN_FRAMES = 2 * KIB };

static _Thread_local volatile char workspace[9 * MIB];

/* Touches every page of the next `bytes` of stack. */
__attribute__((noinline, no_sanitize_address)) static void use_stack(size_t bytes)
{
    volatile char *frame = __builtin_alloca(bytes);
    for (size_t i = bytes; i >= KIB; i -= KIB)
        frame[i - KIB] = workspace[0];
}

static void run_thread(size_t stack_size, upl_thread_function *function, void *data)
{
    upl_thread *thread;
    assert_ok(upl_thread_create("worker", stack_size, function, &thread));
    assert_ok(upl_thread_start(thread, data));
    upl_thread_destroy(thread);
}

static void use_all(void *size)
{
    size_t bytes = *(size_t *)size;
    assert_true((size_t)((char *)__builtin_frame_address(0) -
                         upl_thread_stack(upl_thread_current()).low) >= bytes);
    use_stack(bytes - OWN_FRAMES);
}

TEST(a_thread_can_use_the_size_that_was_asked_for)
{
    for (size_t size = 64 * KIB; size <= 16 * MIB; size *= 4)
        run_thread(size, use_all, &size);
}

TEST(by_default_it_can_use_the_systems_size)
{
    pthread_attr_t defaults;
    size_t size;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &size);
    pthread_attr_destroy(&defaults);
    run_thread(0, use_all, &size);
}

static volatile sig_atomic_t was_handled;

static void handle_at_length(int number)
{
    (void)number;
    use_stack(200 * KIB);
    was_handled = true;
}

static void probe_signal_stack(void *unused)
{
    (void)unused;
    stack_t lent;
    int ends[2];
    assert_true(sigaltstack(NULL, &lent) == 0 && lent.ss_flags == 0 && pipe(ends) == 0);
    assert_int_equal(write(ends[1], lent.ss_sp, 1), 1);
    for (size_t below = 1; below < 64 * KIB; below += KIB)
        assert_true(write(ends[1], (char *)lent.ss_sp - below, 1) < 0 && errno == EFAULT);
    close(ends[0]);
    close(ends[1]);

    was_handled = false;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_at_length, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    assert_true(was_handled);
}

static void probe_signal_stacks(void)
{
    ranks_join();
    probe_signal_stack(NULL);
    run_thread(0, probe_signal_stack, NULL);
}

TEST(a_signal_stack_is_roomy_and_has_a_guard)
{
    assert_printed(run_scenario(0, "probe_signal_stacks"), "");
}

/* The last rank makes no call, so its progress thread allocates and stores for rank 0. */
static void be_served(void)
{
    ranks_join();
    upl_ptr flags = new_words(1), array;
    if (upl_rank() == 0) {
        assert_ok(upl_alloc_global((size_t)upl_ranks(), (upl_layout){4 * MIB, 1}, &array));
        upl_put_u64(upl_ptr_part(array, FAR), 1, UPL_STRICT);
        upl_put_u64(word_of(flags, FAR, 0), 1, UPL_STRICT);
        close(open("gate", O_RDONLY));
    } else {
        compute_until(word_of(flags, FAR, 0), 1);
    }
    upl_barrier(); /* waiting */
}

TEST(the_librarys_own_threads_have_room)
{
    assert_printed(run_shell("mkfifo gate"), "");
    process job = start_shell(STDERR_FILENO, "%s -n 2 %s be_served", launcher, scenario_program());
    await_status(job.id, "rank 1: waits in upl_barrier", AT("", "waiting"));
    close(open("gate", O_WRONLY));
    assert_printed(finish_shell(job), "");
}

static void misuse_a_call(void)
{
    upl_check(upl_init());
    if (upl_rank() == FAR)
        upl_broadcast(&(int){0}, sizeof(int), -5); /* misusing */
}

TEST(so_have_those_that_end_a_job)
{
    outcome result = run_job("", 2, "misuse_a_call");
    assert_int_equal(result.status, 1);
    assert_mentions(result.err, "the root is -5", AT("", "misusing"));
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(probe_signal_stacks), SCENARIO(be_served),
                                  SCENARIO(misuse_a_call)};
    const struct CMUnitTest alone[] = {
        cmocka_unit_test(a_thread_can_use_the_size_that_was_asked_for),
        cmocka_unit_test(by_default_it_can_use_the_systems_size),
        cmocka_unit_test(a_signal_stack_is_roomy_and_has_a_guard),
    };
    const struct CMUnitTest in_jobs[] = {
        cmocka_unit_test(the_librarys_own_threads_have_room),
        cmocka_unit_test(so_have_those_that_end_a_job),
    };
    bool has_hosts = jobs_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    int failures = cmocka_run_group_tests(in_jobs, scratch_enter, scratch_leave);
    return failures + (has_hosts ? 0 : cmocka_run_group_tests(alone, threads_setup, NULL));
}
