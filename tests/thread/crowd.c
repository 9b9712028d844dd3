/* Thousands of threads of the last rank wait for one lock of rank 0's, or for its memory. */
#include "net/pair.h"

#include <sys/resource.h>

enum { THREADS = 3000, STACK = 128 * 1024, READS = 5 };

static upl_ptr lock;
static int holders; /* guarded by the lock, as is `sleeps` */
static long sleeps;

static long own_sleeps(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static void take_a_turn(void *unused)
{
    (void)unused;
    long before = own_sleeps();
    upl_lock(lock);
    sleeps += own_sleeps() - before;
    holders++;
    upl_unlock(lock);
}

/* The first word of a lock counts its requests. A waiter on its host sleeps once, until its turn;
 * were a share of them woken at each release, each would sleep dozens of times. */
TEST(each_waiter_is_woken_for_its_own_turn_only)
{
    static upl_thread *threads[THREADS];
    lock = new_words(sizeof(upl_lock_state) / sizeof(uint64_t));
    if (upl_rank() == FAR) {
        upl_lock(lock);
        for (int i = 0; i < THREADS; i++) {
            assert_ok(upl_thread_create("waiter", STACK, take_a_turn, &threads[i]));
            assert_ok(upl_thread_start(threads[i], NULL));
        }
        AWAIT(upl_get_u32(lock, UPL_STRICT) == THREADS + 1);
        upl_unlock(lock);
        for (int i = 0; i < THREADS; i++)
            upl_thread_destroy(threads[i]);
        assert_int_equal(holders, THREADS);
        if (upl_local(lock))
            assert_in_range(sleeps, 0, 4 * THREADS);
    }
    upl_free_all(lock);
}

static upl_ptr word;
static pthread_barrier_t start_line;
static atomic_long readers_sleeps;

static void read_often(void *unused)
{
    (void)unused;
    pthread_barrier_wait(&start_line);
    long before = own_sleeps();
    for (int i = 0; i < READS; i++)
        assert_int_equal(upl_get_u64(word, UPL_RELAXED), 7);
    readers_sleeps += own_sleeps() - before;
}

/* A read may sleep for the network's lock and for its answer, but not for other threads' answers.
 */
TEST(each_reader_is_woken_for_its_own_answer_only)
{
    static upl_thread *threads[THREADS];
    word = new_words(1);
    upl_put_u64(word, 7, UPL_RELAXED);
    upl_barrier();
    if (upl_rank() == FAR) {
        pthread_barrier_init(&start_line, NULL, THREADS);
        for (int i = 0; i < THREADS; i++) {
            assert_ok(upl_thread_create("reader", STACK, read_often, &threads[i]));
            assert_ok(upl_thread_start(threads[i], NULL));
        }
        for (int i = 0; i < THREADS; i++)
            upl_thread_destroy(threads[i]);
        assert_in_range(readers_sleeps, 0, 20 * READS * THREADS);
    }
    upl_free_all(word);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_waiter_is_woken_for_its_own_turn_only),
        cmocka_unit_test(each_reader_is_woken_for_its_own_answer_only),
    };
    threads_setup(NULL);
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
