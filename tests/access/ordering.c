/* The rules of docs/ordering.md, with state on both sides of each of the library's thresholds.
 * Rank 0 acts on its own memory, which is near, and on the last rank's, which is far. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pool.h"
#include "support/fixtures.h"

enum { KIB = 1024, MIB = KIB * KIB, AREA = 4 * MIB + 64 };

/* Beyond a queue; a thousand; a batch; and what a rank may leave unanswered. */
static const int counts[] = {1, 129, 1025, 4097, 70000};

/* Beyond a record; up to and beyond what goes in batches; and beyond a piece of a transfer. */
static const size_t sizes[] = {8, 16 * KIB + 8, 64 * KIB, 64 * KIB + 8, 4 * MIB + 8};

static upl_domain_i64 domains[UPL_HINT_THROUGHPUT + 1];
static upl_ptr areas, spare;

/* The case in hand. */
static upl_domain_i64 domain;
static int count;
static size_t size;
static int64_t mark;

/* Each member of a pool has an area on each rank. */
static upl_ptr area_of(int rank, int member)
{
    return upl_ptr_add_bytes(upl_ptr_part(areas, rank), (ptrdiff_t)member * AREA);
}

static upl_ptr near(int member)
{
    return area_of(0, member);
}

static upl_ptr far(int member)
{
    return area_of(upl_ranks() - 1, member);
}

static void assert_word(upl_ptr at, int64_t expected)
{
    int64_t word;
    peek(&word, at, sizeof word);
    assert_int_equal(word, expected);
}

static void do_nothing(void)
{
}

/* Blocking operations */

static void update_far_then_near(int member)
{
    const upl_ptr word = near(member);
    for (int i = 0; i < count; i++)
        upl_atomic_inc(domain, far(member), UPL_RELAXED);
    upl_atomic_set(domain, word, 1, UPL_RELAXED);
    assert_word(word, 1);
    upl_atomic_start_any(domain.any, UPL_INC, word, NULL, NULL, NULL, UPL_RELAXED, UPL_BLOCKING);
    assert_word(word, 2);
    upl_atomic_inc_nbi(domain, word, NULL, UPL_RELAXED);
    upl_atomic_inc(domain, word, UPL_RELAXED);
    assert_word(word, 4);
    upl_put_i64(word, 5, UPL_RELAXED);
    assert_word(word, 5);
    upl_put(word, &(int64_t){6}, sizeof(int64_t));
    assert_word(word, 6);
    upl_fill(word, 0, sizeof(int64_t));
    assert_word(word, 0);
}

static void count_near_and_far(int member __attribute__((unused)))
{
    for (int i = 0; i < count; i++) {
        upl_atomic_inc(domain, far(0), UPL_RELAXED);
        upl_atomic_inc(domain, near(0), UPL_RELAXED);
    }
}

static void check_counts(void)
{
    assert_word(near(0), (int64_t)POOL_SIZE * count);
    assert_int_equal(upl_atomic_get(domain, far(0), UPL_RELAXED), POOL_SIZE * count);
}

/* Two hints send a message for each update, so they stop short of the largest counts. */
static void run_for_each_hint_and_count(pool_work *work, void (*after)(void))
{
    for (upl_hint hint = 0; upl_rank() == 0 && hint <= UPL_HINT_THROUGHPUT; hint++) {
        size_t cases = hint == UPL_HINT_LATENCY || hint == UPL_HINT_FAR ? 3 : COUNT_OF(counts);
        for (size_t i = 0; i < cases * POOL_KINDS; i++) {
            domain = domains[hint];
            count = counts[i / POOL_KINDS];
            upl_atomic_set(domain, near(0), 0, UPL_RELAXED);
            upl_atomic_set(domain, far(0), 0, UPL_RELAXED);
            pool_run((pool_kind)(i % POOL_KINDS), work, after);
        }
    }
    upl_barrier();
}

TEST(a_blocking_operation_on_this_host_has_taken_effect_on_return)
{
    run_for_each_hint_and_count(update_far_then_near, do_nothing);
}

TEST(a_thread_sees_the_updates_that_happened_before)
{
    run_for_each_hint_and_count(count_near_and_far, check_counts);
}

/* Each write replaces the one before, which took another path. */
static void overwrite_far(int member)
{
    const upl_ptr last = upl_ptr_add_bytes(far(member), (ptrdiff_t)(size - sizeof mark));
    void *bytes = upl_local(near(member));
    memset(bytes, 0x55, size);
    upl_put_i64(last, -1, UPL_RELAXED);
    upl_put(far(member), bytes, size);
    upl_fill(far(member), 0x66, size);
    upl_atomic_set(domains[UPL_HINT_LATENCY], last, -2, UPL_RELAXED);
    memset(bytes, (int)mark, size);
    upl_copy(far(member), near(member), size);
    memset(bytes, 0, size);
    upl_atomic_add(domains[UPL_HINT_DEFAULT], last, mark, UPL_RELAXED);
}

static void check_overwritten(void)
{
    for (int member = 0; member < POOL_SIZE; member++) {
        int64_t *words = upl_local(near(member));
        upl_get(words, far(member), size);
        words[size / sizeof mark - 1] -= mark;
        assert_true(all_bytes_are(words, size, (int)mark));
    }
}

TEST(operations_on_one_rank_keep_their_order_and_are_seen_by_later_threads)
{
    for (size_t i = 0; upl_rank() == 0 && i < COUNT_OF(sizes) * POOL_KINDS; i++) {
        size = sizes[i / POOL_KINDS];
        mark = (int64_t)i + 1;
        pool_run((pool_kind)(i % POOL_KINDS), overwrite_far, check_overwritten);
    }
    upl_barrier();
}

/* The first rank and the last poll through plain pointers, so nothing but the put itself can move
 * it. Returns how many of the caller's operations went through its queue. */
static uint64_t take_turns(int turns)
{
    const int last = upl_ranks() - 1;
    const int64_t *own = upl_local(area_of(upl_rank(), 0));
    upl_put_i64(area_of(upl_rank(), 0), 0, UPL_RELAXED);
    upl_barrier();
    const uint64_t before = upl_impl_own_queue->started;
    for (int turn = 1; turn <= turns && (upl_rank() == 0 || upl_rank() == last); turn++) {
        if (upl_rank() == 0)
            upl_put_i64(far(0), turn, UPL_RELAXED);
        while (__atomic_load_n(own, __ATOMIC_RELAXED) != turn)
            sched_yield();
        if (upl_rank() == last)
            upl_atomic_inc(domains[UPL_HINT_THROUGHPUT], near(0), UPL_RELAXED);
    }
    return upl_impl_own_queue->started - before;
}

TEST(buffered_operations_leave_with_no_further_call_and_soon_without_the_timer)
{
    assert_in_range(take_turns(60), 0, 15);
    upl_barrier();
}

/* Each is still complete after its fence, and two in a row share a batch again. */
TEST(operations_that_are_completed_one_by_one_bypass_the_queue)
{
    enum { TURNS = 100 };
    upl_barrier();
    if (upl_rank() == 0 && spans_hosts()) {
        uint64_t before = upl_impl_own_queue->started;
        int64_t value = 0;
        for (int64_t turn = 1; turn <= TURNS; turn++) {
            upl_put_i64(far(1), turn, UPL_RELAXED);
            upl_fence();
            upl_get_nbi(&value, far(1), sizeof value);
            upl_fence();
            assert_int_equal(value, turn);
        }
        assert_in_range(upl_impl_own_queue->started - before, 0, TURNS);

        before = upl_impl_own_queue->started;
        for (int64_t turn = 1; turn <= TURNS; turn++) {
            upl_put_i64(far(1), turn, UPL_RELAXED);
            upl_put_i64(far(1), -turn, UPL_RELAXED);
            upl_fence();
        }
        assert_in_range(upl_impl_own_queue->started - before, 3 * TURNS / 2, 2 * TURNS);
        assert_int_equal(upl_get_i64(far(1), UPL_RELAXED), -TURNS);
    }
    upl_barrier();
}

TEST(a_stream_that_follows_such_operations_is_queued_again)
{
    enum { STREAM = 10000 };
    take_turns(20);
    if (upl_rank() == 0 && spans_hosts()) {
        const uint64_t before = upl_impl_own_queue->started;
        for (int i = 1; i <= STREAM; i++)
            upl_put_i64(far(1), i, UPL_RELAXED);
        assert_in_range(upl_impl_own_queue->started - before, STREAM * 9 / 10, STREAM);
        assert_int_equal(upl_get_i64(far(1), UPL_RELAXED), STREAM);
    }
    upl_barrier();
}

/* Completion. An operation that fetches shows that it is complete by its result. */

typedef enum load { QUEUED, BATCHED, BOTH, TRANSFERS, LOADS } load;

enum { MANY_TRANSFERS = 130, TRANSFER = 64 * KIB + 8, MOST_RESULTS = 70000 };

static load current_load;
static int64_t results[POOL_SIZE][MOST_RESULTS];
static int64_t (*copies)[MANY_TRANSFERS][TRANSFER / sizeof(int64_t)];

static void start_load(int member)
{
    for (int i = 0; i < count; i++) {
        results[member][i] = 0;
        if (current_load == TRANSFERS) {
            copies[member][i][0] = 0;
            upl_get_nbi(copies[member][i], far(member), TRANSFER);
            continue;
        }
        bool is_near = current_load == QUEUED || (current_load == BOTH && i == 0);
        upl_atomic_get_nbi(domains[UPL_HINT_THROUGHPUT], is_near ? near(member) : far(member),
                           &results[member][i], UPL_RELAXED);
    }
}

static bool is_complete(int member)
{
    for (int i = count; i-- > 0;)
        if ((current_load == TRANSFERS ? copies[member][i][0] : results[member][i]) != mark)
            return false;
    return true;
}

static void choose_load(load chosen, int operations)
{
    current_load = chosen;
    count = operations;
    mark++;
    for (int member = 0; member < POOL_SIZE; member++) {
        upl_put_i64(near(member), mark, UPL_RELAXED);
        upl_put_i64(far(member), mark, UPL_STRICT);
    }
}

static upl_status succeed(void *context __attribute__((unused)),
                          void *result __attribute__((unused)))
{
    return UPL_OK;
}

static upl_monitor monitor;
static upl_semaphore semaphore;
static upl_spark spark;
static upl_ptr garbage;

/* The statement before the team starts, the one that must complete, and the one that tidies up. */
/* clang-format off */
#define COMPLETING_CALLS(X)                                                                        \
    X(0, , upl_fence(), )                                                                          \
    X(1, , upl_sync_pending(), )                                                                   \
    X(2, , upl_get_i64(spare, UPL_STRICT), )                                                       \
    X(3, , upl_put_i64(spare, 0, UPL_STRICT), )                                                    \
    X(4, , upl_atomic_get(domains[UPL_HINT_DEFAULT], spare, UPL_STRICT), )                         \
    X(5, , upl_lock(spare), upl_unlock(spare))                                                     \
    X(6, upl_lock(spare), upl_unlock(spare), )                                                     \
    X(7, assert_ok(upl_alloc(1, &garbage)), upl_free(garbage), )                                   \
    X(8, upl_monitor_lock(&monitor), upl_monitor_unlock(&monitor), )                               \
    X(9, , upl_semaphore_post(&semaphore), )                                                       \
    X(10, , upl_spark_begin(&spark, succeed, NULL, NULL), upl_spark_discard(&spark))               \
    X(11, , assert_ok(upl_demand(&(upl_cell){0}, succeed, NULL, NULL)), )                          \
    X(12, , upl_array_gather(areas, spare, 0, UPL_OWN_DATA), )                                     \
    X(13, , upl_barrier(), )
/* clang-format on */
enum { FIRST_COLLECTIVE_CALL = 12, CALLS = 14 };

static int current_call;

static void prepare_call(void)
{
#define PREPARE(number, before, call, after)                                                       \
    if (current_call == (number)) {                                                                \
        before;                                                                                    \
    }
    COMPLETING_CALLS(PREPARE)
}

static void check_complete(const char *call)
{
    for (int member = 0; upl_rank() == 0 && member < POOL_SIZE; member++)
        if (!is_complete(member))
            fail_msg("%s left %d operations of load %d incomplete", call, count, current_load);
}

static void make_call(void)
{
#define MAKE(number, before, call, after)                                                          \
    if (current_call == (number)) {                                                                \
        call;                                                                                      \
        check_complete(#call);                                                                     \
        after;                                                                                     \
    }
    COMPLETING_CALLS(MAKE)
}

static void check_call(pool_kind kind, load chosen, int operations)
{
    if (upl_rank() == 0) {
        choose_load(chosen, operations);
        prepare_call();
        pool_run(kind, start_load, make_call);
    } else if (current_call >= FIRST_COLLECTIVE_CALL) {
        make_call();
    }
}

TEST(every_completing_call_completes_what_other_threads_issued)
{
    for (current_call = 0; current_call < CALLS; current_call++)
        for (pool_kind kind = 0; kind < POOL_KINDS; kind++)
            for (load chosen = 0; chosen < LOADS; chosen++)
                check_call(kind, chosen, 3);
    upl_barrier();
}

TEST(a_fence_completes_any_number_of_operations)
{
    current_call = 0;
    for (pool_kind kind = 0; kind < POOL_KINDS; kind++) {
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            check_call(kind, QUEUED, counts[i]);
            check_call(kind, BATCHED, counts[i]);
        }
        check_call(kind, TRANSFERS, MANY_TRANSFERS);
    }
    upl_barrier();
}

static void put_marks(int member)
{
    for (int i = 0; i < count; i++)
        upl_put_i64(upl_ptr_add_bytes(far(member), i * (ptrdiff_t)sizeof mark), mark, UPL_RELAXED);
}

static void fence_and_tell_rank_1(void)
{
    upl_fence();
    upl_put_i64(upl_ptr_part(spare, 1), mark, UPL_RELAXED);
}

/* With four ranks on two hosts, the flag and the reader share no path with the puts. */
TEST(after_a_loop_of_puts_and_one_fence_another_rank_sees_them)
{
    for (size_t i = 0; i < COUNT_OF(counts) * POOL_KINDS; i++) {
        count = counts[i / POOL_KINDS];
        mark = -1 - (int64_t)i;
        const ptrdiff_t last = (count - 1) * (ptrdiff_t)sizeof mark;
        if (upl_rank() == 0)
            pool_run((pool_kind)(i % POOL_KINDS), put_marks, fence_and_tell_rank_1);
        while (upl_rank() == 1 && upl_get_i64(upl_ptr_part(spare, 1), UPL_STRICT) != mark)
            sched_yield();
        for (int member = 0; upl_rank() == 1 && member < POOL_SIZE; member++)
            assert_int_equal(upl_get_i64(upl_ptr_add_bytes(far(member), last), UPL_RELAXED), mark);
        upl_barrier();
    }
    mark = 0;
}

/* A thread's exit */

static pthread_key_t late_key;

static void start_first_load(void *unused __attribute__((unused)))
{
    start_load(0);
}

static void *start_and_return(void *unused)
{
    start_first_load(unused);
    return NULL;
}

/* The key is younger than Upland's, so its destructor runs after theirs. */
static void *start_in_a_destructor(void *unused)
{
    start_first_load(unused);
    upl_fence();
    pthread_setspecific(late_key, &late_key);
    return NULL;
}

static void check_exit(load chosen, int operations)
{
    void *(*const bodies[])(void *) = {start_and_return, start_in_a_destructor};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        pthread_t plain;
        choose_load(chosen, operations);
        assert_int_equal(pthread_create(&plain, NULL, bodies[i], NULL), 0);
        pthread_join(plain, NULL);
        assert_true(is_complete(0));
    }
    upl_thread *upland;
    choose_load(chosen, operations);
    assert_ok(upl_thread_create("leaver", 0, start_first_load, &upland));
    assert_ok(upl_thread_start(upland, NULL));
    upl_thread_join(upland);
    assert_true(is_complete(0));
    upl_thread_destroy(upland);
}

TEST(a_thread_completes_its_operations_when_it_exits)
{
    assert_int_equal(pthread_key_create(&late_key, start_first_load), 0);
    for (load chosen = 0; upl_rank() == 0 && chosen < LOADS; chosen++) {
        check_exit(chosen, 2);
        check_exit(chosen, chosen == TRANSFERS ? MANY_TRANSFERS : counts[3]);
    }
    upl_barrier();
}

/* The child ends with its only thread. */
static void *update_and_fork(void *unused)
{
    upl_atomic_inc(domains[UPL_HINT_DEFAULT], far(0), UPL_RELAXED);
    upl_atomic_inc_nbi(domains[UPL_HINT_THROUGHPUT], near(0), NULL, UPL_RELAXED);
    pid_t child = fork();
    int status = 0;
    if (child != 0)
        assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    return unused;
}

TEST(a_forked_child_repeats_none_of_its_parents_operations)
{
    if (!TEST_IS_PLAIN)
        skip();
    if (upl_rank() == 0) {
        pthread_t parent;
        upl_put_i64(near(0), 0, UPL_RELAXED);
        upl_put_i64(far(0), 0, UPL_STRICT);
        fflush(NULL);
        assert_int_equal(pthread_create(&parent, NULL, update_and_fork, NULL), 0);
        pthread_join(parent, NULL);
        assert_word(near(0), 1);
        assert_word(far(0), 1);
    }
    upl_barrier();
}

/* A fence takes an idle thread's queue off the list of those that it looks at. */

enum { RACES = 20000 };

static int issued, checked;

static void *add_one_at_a_time(void *unused)
{
    for (int i = 1; i <= RACES; i++) {
        upl_atomic_inc_nbi(domains[UPL_HINT_THROUGHPUT], near(0), NULL, UPL_RELAXED);
        __atomic_store_n(&issued, i, __ATOMIC_RELEASE);
        for (int spins = 0; spins < i % 512 && __atomic_load_n(&checked, __ATOMIC_RELAXED) < i;)
            spins++;
    }
    return unused;
}

TEST(a_fence_misses_no_queue_that_is_falling_idle)
{
    if (upl_rank() == 0) {
        pthread_t adder;
        upl_put_i64(near(0), 0, UPL_STRICT);
        assert_int_equal(pthread_create(&adder, NULL, add_one_at_a_time, NULL), 0);
        for (int seen = 0; seen < RACES; __atomic_store_n(&checked, seen, __ATOMIC_RELAXED)) {
            seen = __atomic_load_n(&issued, __ATOMIC_ACQUIRE);
            upl_fence();
            assert_in_range(upl_get_i64(near(0), UPL_RELAXED), seen, RACES);
            upl_fence();
        }
        pthread_join(adder, NULL);
    }
    upl_barrier();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blocking_operation_on_this_host_has_taken_effect_on_return),
        cmocka_unit_test(a_thread_sees_the_updates_that_happened_before),
        cmocka_unit_test(operations_on_one_rank_keep_their_order_and_are_seen_by_later_threads),
        cmocka_unit_test(buffered_operations_leave_with_no_further_call_and_soon_without_the_timer),
        cmocka_unit_test(operations_that_are_completed_one_by_one_bypass_the_queue),
        cmocka_unit_test(a_stream_that_follows_such_operations_is_queued_again),
        cmocka_unit_test(every_completing_call_completes_what_other_threads_issued),
        cmocka_unit_test(a_fence_completes_any_number_of_operations),
        cmocka_unit_test(after_a_loop_of_puts_and_one_fence_another_rank_sees_them),
        cmocka_unit_test(a_thread_completes_its_operations_when_it_exits),
        cmocka_unit_test(a_forked_child_repeats_none_of_its_parents_operations),
        cmocka_unit_test(a_fence_misses_no_queue_that_is_falling_idle),
    };
    ranks_join();
    for (upl_hint hint = 0; hint <= UPL_HINT_THROUGHPUT; hint++)
        domains[hint].any = new_domain(UPL_I64, hint);
    areas = new_parts((size_t)POOL_SIZE * AREA);
    spare = new_parts(sizeof(upl_lock_state));
    copies = calloc(POOL_SIZE, sizeof *copies);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
