/* A job whose threads all wait for each other ends, and says why. No other job does. A test's jobs
 * run side by side, since they mostly sleep. */
#include "observe/jobs.h"
#include "support/threads.h"

#include <signal.h>
#include <unistd.h>

/* Longer than a deadlock ever takes to be found, on a host that is not starved. */
enum { LULL_SECONDS = 7 };

static upl_monitor first, second;
static upl_semaphore semaphore, has_begun;
static upl_ptr lock;

static void start_thread(const char *name, upl_thread_function *function, upl_thread **thread)
{
    assert_ok(upl_thread_create(name, 0, function, thread));
    assert_ok(upl_thread_start(*thread, NULL));
}

/* The lock is rank 0's, and the last rank holds it. */
static void begin(void)
{
    upl_check(upl_init());
    lock = new_words(sizeof(upl_lock_state) / sizeof(uint64_t));
    if (upl_rank() == FAR)
        upl_lock(lock);
    upl_barrier();
}

/* Deadlocks */

static void cross_locks(void)
{
    begin();
    upl_ptr other = upl_ptr_part(lock, FAR);
    if (upl_rank() == 0)
        upl_lock(other);
    upl_barrier();
    if (upl_rank() == 0)
        upl_lock(lock); /* first lock */
    if (upl_rank() == FAR)
        upl_lock(other); /* second lock */
    upl_barrier();       /* bystanders */
}

static void exit_holding_a_lock(void)
{
    begin();
    if (upl_rank() == 0)
        upl_lock(lock);
}

/* Rank 0 waits on its own word, rank 1 on the last rank's, and that one on a set. */
static void await_words(void)
{
    upl_check(upl_init());
    const upl_ptr words = new_words(3), far = upl_ptr_part(words, FAR);
    const upl_wait_set set = {far, 3, UPL_U64, UPL_EQ, .values = (const uint64_t[]){0, 0, 9}};
    if (upl_rank() == 0) {
        upl_put_i8(words, -2, UPL_RELAXED);
        upl_wait_i8(words, UPL_GE, 3); /* own word */
    } else if (upl_rank() == 1) {
        upl_wait_u64(far, UPL_NE, 0); /* far word */
    } else {
        upl_wait_all(&set, UPL_FOREVER); /* set */
    }
}

static upl_status take_the_lock(upl_memo *table, size_t index, void *result, void *context)
{
    (void)table, (void)index, (void)result, (void)context;
    upl_barrier();
    upl_lock(lock);
    return UPL_OK;
}

static void demand_from_a_blocked_rank(void)
{
    begin();
    upl_memo *table;
    int result;
    const upl_memo_options options = {.name = "tiles", .result_size = sizeof result};
    assert_ok(upl_memo_create_all(8, take_the_lock, &options, &table));
    if (upl_rank() != 0)
        upl_barrier();
    assert_ok(upl_memo_get(table, 5, &result, sizeof result));
}

static void lock_in_reverse(void *unused)
{
    (void)unused;
    upl_monitor_lock(&second);
    upl_semaphore_post(&has_begun);
    upl_monitor_lock(&first); /* reverse */
}

static void await_notice(void *unused)
{
    (void)unused;
    static upl_monitor quiet;
    upl_monitor_lock(&quiet);
    upl_monitor_wait(&quiet);
}

static void join_the_reverser(void *thread)
{
    upl_thread_join(thread);
}

/* With no job. */
static void cross_monitors(void)
{
    upl_thread *reverser, *others[3];
    upl_monitor_lock(&first);
    start_thread("re\033[2Jverser", lock_in_reverse, &reverser);
    start_thread("listener", await_notice, &others[0]);
    assert_ok(upl_thread_create("joiner", 0, join_the_reverser, &others[1]));
    assert_ok(upl_thread_start(others[1], reverser));
    assert_ok(upl_thread_create("parked", 0, await_notice, &others[2]));
    upl_semaphore_wait(&has_begun);
    upl_monitor_lock(&second); /* forward */
}

static upl_status await_a_post(upl_memo *table, size_t index, void *result, void *context)
{
    (void)table, (void)index, (void)result, (void)context;
    upl_semaphore_post(&has_begun);
    upl_semaphore_wait(&semaphore); /* never posted */
    return UPL_OK;
}

static upl_memo *own_table;

static void demand(void *unused)
{
    (void)unused;
    int result;
    assert_ok(upl_memo_get(own_table, 2, &result, sizeof result));
}

static void demand_from_a_blocked_thread(void)
{
    upl_thread *claimant;
    const upl_memo_options options = {.name = "rows", .result_size = sizeof(int)};
    assert_ok(upl_memo_create(4, await_a_post, &options, &own_table));
    start_thread("claimant", demand, &claimant);
    upl_semaphore_wait(&has_begun);
    demand(NULL);
}

static process start(const char *settings, int ranks, const char *name)
{
    if (ranks == 0)
        return start_shell(STDERR_FILENO, "%s %s %s", settings, scenario_program(), name);
    return start_shell(STDERR_FILENO, "%s %s -n %d %s %s", settings, launcher, ranks,
                       scenario_program(), name);
}

static const char *report_of(process job)
{
    outcome result = finish_shell(job);
    assert_mentions(result.err, "upland: deadlock: ", "UPLAND_END_DEADLOCKS=no");
    assert_int_equal(occurrences(result.err, "upland: "), 1);
    assert_int_equal(result.status, 1);
    return result.err;
}

TEST(ranks_that_wait_for_each_other)
{
    process locks = start("", 4, "cross_locks"), leaver = start("", 2, "exit_holding_a_lock"),
            cell = start("", 2, "demand_from_a_blocked_rank"), words = start("", 4, "await_words"),
            upc = start_shell(STDERR_FILENO, "%s -n 4 " TEST_UPC_PROGRAM, launcher);
    assert_mentions(report_of(locks), "rank 0: waits for the lock at offset ",
                    AT("of rank 0, held by rank 3", "first lock"),
                    AT("of rank 3, held by rank 0", "second lock"),
                    " waits in upl_barrier for rank ", AT("", "bystanders"));
    assert_mentions(report_of(leaver), "rank 0: waits for the lock", "held by rank 1",
                    "rank 1: waits in the final barrier");
    assert_mentions(report_of(cell), "rank 0: waits for the lock",
                    "rank 1: waits for the lazy value tiles[5], held by rank 0");
    assert_mentions(report_of(words), "rank 0: waits in upl_wait_i8 for the word at offset ",
                    AT("of rank 0 to be >= 3; it is -2", "own word"),
                    AT("of rank 3 to be != 0; it is 0", "far word"),
                    "ranks 2-3: waits in upl_wait_all for word 2 of 3, at offset ",
                    AT("of rank 3, to be == 9; it is 0", "set"));
    assert_mentions(report_of(upc), "thread 0: waits in bupc_sem_wait for a post to the semaphore",
                    "thread 1: waits in upc_lock for the lock at shared address 0x",
                    "deadlock.upc:14\n", "held by thread 3", "deadlock.upc:16\n",
                    "waits in upc_all_broadcast for thread ", "deadlock.upc:17\n");
}

TEST(like_ranks_are_grouped)
{
    const char *report = report_of(start("", 64, "cross_locks"));
    assert_mentions(report,
                    AT("\nranks 1-62: waits in upl_barrier for rank 0 and 1 more", "bystanders"));
    assert_int_equal(occurrences(report, "\n"), 4);
}

TEST(threads_that_wait_for_each_other)
{
    process monitors = start("", 0, "cross_monitors"),
            cell = start("", 0, "demand_from_a_blocked_thread");
    const char *report = report_of(monitors);
    assert_mentions(report, AT("held by thread \"re?[2Jverser\"", "forward"),
                    "thread \"re?[2Jverser\" waits for the monitor at 0x", AT("\"", "reverse"),
                    "thread \"listener\" waits for a notify on the monitor",
                    "thread \"joiner\" waits for thread \"re?[2Jverser\" to finish");
    assert_null(strstr(report, "parked"));
    assert_mentions(report_of(cell),
                    "waits for the lazy value rows[2], held by thread \"claimant\"",
                    "\"claimant\" waits for a post to the semaphore", AT("", "never posted"));
}

/* Live jobs. In each, nothing moves for a while, and then all goes on. */

static void hand_the_lock_on(void)
{
    if (upl_rank() != FAR)
        upl_lock(lock);
    upl_unlock(lock);
}

static void one_rank_is_elsewhere(void)
{
    begin();
    if (upl_rank() == FAR)
        sleep(LULL_SECONDS);
    hand_the_lock_on();
}

static void one_wait_is_timed(void)
{
    begin();
    if (upl_rank() == FAR)
        upl_semaphore_wait_until(&semaphore, upl_now() + LULL_SECONDS * UINT64_C(1000000000));
    hand_the_lock_on();
}

static void post_late(int unused)
{
    (void)unused;
    sleep(LULL_SECONDS);
    upl_semaphore_post(&semaphore);
}

/* It blocks every signal, as Upland's own threads all but do. */
static void a_foreign_thread_will_post(void)
{
    begin();
    if (upl_rank() == FAR) {
        partner poster;
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        partner_start(&poster, post_late, 0);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        upl_semaphore_wait(&semaphore);
        partner_join(&poster);
    }
    hand_the_lock_on();
}

static void post(int number)
{
    (void)number;
    upl_semaphore_post(&semaphore); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

static void a_handler_will_post(void)
{
    signal(SIGALRM, post);
    alarm(LULL_SECONDS);
    upl_semaphore_wait(&semaphore);
}

static void leave(int number)
{
    (void)number;
    _exit(0);
}

static void a_handler_will_exit(void)
{
    signal(SIGALRM, leave);
    alarm(LULL_SECONDS);
    cross_monitors();
}

static void one_rank_joins_late(void)
{
    const char *rank = getenv("UPLAND_RANK") ? getenv("UPLAND_RANK") : getenv("PMIX_RANK");
    if (rank && *rank == '1')
        sleep(LULL_SECONDS);
    upl_check(upl_init());
}

static void stop_for_a_lull(pid_t sleeper)
{
    sleep(2); /* several ticks, so that it counts as stalled */
    assert_int_equal(kill(sleeper, SIGSTOP), 0);
    assert_int_equal(
        run_shell("(sleep %d; kill -CONT %d) >&- 2>&- &", LULL_SECONDS, sleeper).status, 0);
}

/* Rank 1's turn comes while it is stopped, so that it is awake but does not know. */
static void a_woken_rank_is_stopped(void)
{
    begin();
    const uint32_t requests = upl_get_u32(lock, UPL_STRICT); /* the lock's first word counts them */
    upl_barrier();
    pid_t sleeper = getpid();
    upl_broadcast(&sleeper, sizeof sleeper, 1);
    if (upl_rank() == FAR) {
        AWAIT(upl_get_u32(lock, UPL_STRICT) != requests);
        stop_for_a_lull(sleeper);
        upl_unlock(lock);
    } else if (upl_rank() == 1) {
        upl_lock(lock);
    }
}

/* A put satisfies rank 1's wait while it is stopped. Nothing wakes it, or counts a message. */
static void a_satisfied_rank_is_stopped(void)
{
    upl_check(upl_init());
    const upl_ptr word = upl_ptr_part(new_words(1), 1);
    pid_t sleeper = getpid();
    upl_broadcast(&sleeper, sizeof sleeper, 1);
    if (upl_rank() == 0) {
        stop_for_a_lull(sleeper);
        upl_put_u64(word, 1, UPL_RELAXED);
    }
    if (upl_rank() <= 1)
        upl_wait_u64(word, UPL_EQ, 1);
}

static void one_wait_on_a_word_is_timed(void)
{
    upl_check(upl_init());
    const upl_ptr word = new_words(1);
    if (upl_rank() == FAR) {
        assert_false(upl_timed_wait_u64(word, UPL_NE, 0, LULL_SECONDS * UINT64_C(1000000000)));
        upl_put_u64(word, 1, UPL_RELAXED);
    }
    upl_wait_u64(word, UPL_EQ, 1);
}

static void be_left_waiting(void)
{
    alarm(LULL_SECONDS);
    cross_locks();
}

TEST(a_live_job_is_never_ended)
{
    const process jobs[] = {
        start("", 4, "one_rank_is_elsewhere"),      start("", 2, "one_wait_is_timed"),
        start("", 2, "a_foreign_thread_will_post"), start("", 0, "a_handler_will_post"),
        start("", 2, "one_rank_joins_late"),        start("", 4, "a_woken_rank_is_stopped"),
        start("", 0, "a_handler_will_exit"),        start("", 4, "a_satisfied_rank_is_stopped"),
        start("", 2, "one_wait_on_a_word_is_timed")};
    process unwatched = start("UPLAND_END_DEADLOCKS=no", 2, "be_left_waiting");
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_printed(finish_shell(jobs[i]), "");
    outcome result = finish_shell(unwatched);
    assert_null(strstr(result.err, "deadlock"));
    assert_int_equal(result.status, 128 + SIGALRM);
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(cross_locks),
        SCENARIO(await_words),
        SCENARIO(exit_holding_a_lock),
        SCENARIO(demand_from_a_blocked_rank),
        SCENARIO(cross_monitors),
        SCENARIO(demand_from_a_blocked_thread),
        SCENARIO(one_rank_is_elsewhere),
        SCENARIO(one_wait_is_timed),
        SCENARIO(a_foreign_thread_will_post),
        SCENARIO(a_handler_will_post),
        SCENARIO(a_handler_will_exit),
        SCENARIO(one_rank_joins_late),
        SCENARIO(a_woken_rank_is_stopped),
        SCENARIO(a_satisfied_rank_is_stopped),
        SCENARIO(one_wait_on_a_word_is_timed),
        SCENARIO(be_left_waiting),
    };
    const struct CMUnitTest anywhere[] = {
        cmocka_unit_test(ranks_that_wait_for_each_other),
        cmocka_unit_test(a_live_job_is_never_ended),
    };
    const struct CMUnitTest on_one_host[] = {
        cmocka_unit_test(like_ranks_are_grouped),
        cmocka_unit_test(threads_that_wait_for_each_other),
    };
    bool has_hosts = jobs_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    int failures = has_hosts ? 0 : cmocka_run_group_tests(on_one_host, NULL, NULL);
    return failures + cmocka_run_group_tests(anywhere, NULL, NULL);
}
