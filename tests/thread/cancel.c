/* No call is a cancellation point. Each is made with a cancellation pending, which must strike only
 * afterwards, and leave the rank able to make the call again. */
#include "net/pair.h"

#include <string.h>

enum { LARGE = 8 << 20 };

static upl_ptr far;
static upl_domain_u64 counters;

static void join(void)
{
    assert_ok(upl_init());
}

static void allocate(void)
{
    upl_ptr own, spread;
    assert_ok(upl_alloc(8 * LARGE, &own));
    assert_ok(upl_alloc_global((size_t)upl_ranks(), (upl_layout){LARGE, 1}, &spread));
    upl_free(own);
    upl_free(spread);
}

static void act_together(void)
{
    upl_free_all(new_words(LARGE));
    assert_int_equal(upl_reduce_i32(1, UPL_ADD), upl_ranks());
    upl_barrier();
}

static void access_another_rank(void)
{
    static char buffer[LARGE];
    upl_ptr counter = upl_ptr_add_bytes(far, LARGE);
    uint64_t before = upl_atomic_fetch_add(counters, counter, 1, UPL_RELAXED);
    for (int i = 0; i < 10000; i++)
        upl_atomic_add(counters, counter, 1, UPL_RELAXED);
    upl_put(far, buffer, sizeof buffer);
    upl_get(buffer, far, sizeof buffer);
    upl_fence();
    assert_int_equal(upl_atomic_get(counters, counter, UPL_RELAXED), before + 10001);
}

static void lock_on_another_rank(void)
{
    upl_lock(far);
    upl_unlock(far);
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static void use_threads(void)
{
    static upl_monitor monitor;
    upl_thread *thread;
    assert_ok(upl_thread_create("idle", 0, do_nothing, &thread));
    upl_thread_destroy(thread);
    UPL_MONITOR_SCOPE(&monitor);
    assert_false(upl_monitor_wait_until(&monitor, upl_now() + 1000 * 1000));
    /* Long enough to be looked at for a deadlock. */
    assert_false(upl_semaphore_wait_until(&(upl_semaphore){0}, upl_now() + 600 * 1000 * 1000));
}

static upl_status count_down(upl_memo *table, size_t index, void *result, void *context)
{
    (void)context;
    *(uint64_t *)result = 1;
    return index > 0 ? upl_memo_get(table, index - 1, result, sizeof(uint64_t)) : UPL_OK;
}

static void demand_deeply(void)
{
    enum { CELLS = 1 << 18, DEPTH = 10000 };
    upl_memo *table;
    uint64_t result = 0;
    assert_ok(upl_memo_create(CELLS, count_down, &(upl_memo_options){.result_size = 8}, &table));
    upl_memo_spark(table, 1);
    assert_ok(upl_memo_get(table, DEPTH, &result, sizeof result));
    assert_int_equal(result, 1);
    upl_memo_destroy(table);
}

typedef struct trial {
    void (*call)(void);
    bool has_returned;
} trial;

static void *call_while_cancelled(void *context)
{
    trial *self = context;
    pthread_cancel(pthread_self());
    self->call();
    self->has_returned = true;
    pthread_testcancel();
    return NULL;
}

static void survive(void (*call)(void))
{
    trial made = {call, false};
    pthread_t thread;
    void *ending;
    assert_int_equal(pthread_create(&thread, NULL, call_while_cancelled, &made), 0);
    assert_int_equal(pthread_join(thread, &ending), 0);
    assert_true(made.has_returned);
    assert_ptr_equal(ending, PTHREAD_CANCELED);
    call();
}

#define CANCEL_TEST(call)                                                                          \
    TEST(a_cancelled_thread_can_##call)                                                            \
    {                                                                                              \
        survive(call);                                                                             \
    }

CANCEL_TEST(allocate)
CANCEL_TEST(act_together)
CANCEL_TEST(access_another_rank)
CANCEL_TEST(lock_on_another_rank)
CANCEL_TEST(use_threads)
CANCEL_TEST(demand_deeply)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cancelled_thread_can_allocate),
        cmocka_unit_test(a_cancelled_thread_can_act_together),
        cmocka_unit_test(a_cancelled_thread_can_access_another_rank),
        cmocka_unit_test(a_cancelled_thread_can_lock_on_another_rank),
        cmocka_unit_test(a_cancelled_thread_can_use_threads),
        cmocka_unit_test(a_cancelled_thread_can_demand_deeply),
    };
    survive(join);
    ranks_join();
    far = word_of(new_words(LARGE / sizeof(uint64_t) + 1), (upl_rank() + 1) % upl_ranks(), 0);
    counters = new_counters(UPL_HINT_DEFAULT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
