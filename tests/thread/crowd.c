/* Thousands of threads of the last rank wait for one lock of rank 0's. */
#include "net/pair.h"

#include <sys/resource.h>

enum { THREADS = 3000, STACK = 128 * 1024 };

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_waiter_is_woken_for_its_own_turn_only),
    };
    threads_setup(NULL);
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
