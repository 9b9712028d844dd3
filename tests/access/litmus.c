/* Litmus tests of strict order, on two ranks.
 *
 * The ranks do not meet between rounds, which would hide most reorderings and be slow on a busy
 * machine. Each stores its round's number instead, so any load tells how far the other had got.
 * Each test has a control: with relaxed accesses, the same code must find what it forbids. */
#include <sched.h>

#include "support/fixtures.h"

enum { CACHE_LINE = 128 };

static int batches, rounds;

static upl_domain_i64 integers, queued;
static upl_domain_double reals;

/* One way to store or load a round's number. */
typedef enum way {
    SCALAR,
    POINTER,
    FENCED, /* relaxed, with a fence on either side if the order is strict */
    ATOMIC,
    QUEUED,
    IDLE_MIN, /* these four change nothing, and might get by with a plain load */
    IDLE_MAX,
    FAILED_CSWAP,
    FAILED_REAL_CSWAP
} way;

static const char *const way_names[] = {"scalar",   "pointer",      "fenced",
                                        "atomic",   "queued",       "idle min",
                                        "idle max", "failed cswap", "failed real cswap"};

static void fence_if_strict(upl_order order)
{
    if (order == UPL_STRICT)
        upl_fence();
}

static void store(way how, upl_ptr at, int64_t round, upl_order order)
{
    switch (how) {
    case SCALAR: upl_put_i64(at, round, order); break;
    case POINTER: upl_put_ptr(at, upl_ptr_add_bytes(UPL_NULL, round), order); break;
    case FENCED:
        fence_if_strict(order);
        upl_put_i64(at, round, UPL_RELAXED);
        fence_if_strict(order);
        break;
    case QUEUED: upl_atomic_set_nbi(queued, at, round, NULL, order); break;
    case FAILED_REAL_CSWAP: upl_atomic_set(reals, at, (double)round, order); break;
    default: upl_atomic_set(integers, at, round, order);
    }
}

static int64_t load(way how, upl_ptr at, upl_order order)
{
    int64_t round;
    switch (how) {
    case SCALAR: return upl_get_i64(at, order);
    case POINTER: return (int64_t)upl_get_ptr(at, order).offset;
    case FENCED:
        fence_if_strict(order);
        round = upl_get_i64(at, UPL_RELAXED);
        fence_if_strict(order);
        return round;
    case QUEUED: return upl_atomic_get(queued, at, order);
    case IDLE_MIN: return upl_atomic_fetch_min(integers, at, INT64_MAX, order);
    case IDLE_MAX: return upl_atomic_fetch_max(integers, at, INT64_MIN, order);
    case FAILED_CSWAP: return upl_atomic_fetch_cswap(integers, at, -1, -1, order);
    case FAILED_REAL_CSWAP: return (int64_t)upl_atomic_fetch_cswap(reals, at, -1, -1, order);
    default: return upl_atomic_get(integers, at, order);
    }
}

/* A barrier would complete this rank's last stores while the other is still loading. */
static void linger(upl_ptr flags)
{
    upl_put_i32(next_part(flags), true, UPL_RELAXED);
    while (!upl_get_i32(upl_ptr_part(flags, upl_rank()), UPL_RELAXED))
        sched_yield();
}

typedef struct manner {
    way how;
    upl_order order;
} manner;

/* Summed over both ranks. */
typedef struct findings {
    int64_t weak;        /* outcomes that no one order of the accesses explains */
    int64_t interleaved; /* loads that saw the other rank move on */
} findings;

/* Each rank stores one word, then loads the other. In any one order of the four accesses, one load
 * sees the other rank's store: if my round i missed its round j, its round j saw my round i. */
static findings run_store_buffering(manner storing, manner loading, bool stores_afar)
{
    upl_ptr words = new_parts(CACHE_LINE), flags = new_parts(CACHE_LINE);
    upl_ptr logs = new_parts((size_t)(rounds + 1) * sizeof(int64_t));
    upl_ptr own = upl_ptr_part(words, upl_rank()), other = next_part(words);
    upl_ptr stored = stores_afar ? other : own, loaded = stores_afar ? own : other;
    int64_t *i_saw = upl_local(upl_ptr_part(logs, upl_rank()));
    upl_barrier();
    for (int64_t i = 1; i <= rounds; i++) {
        store(storing.how, stored, i, storing.order);
        i_saw[i] = load(loading.how, loaded, loading.order);
    }
    linger(flags);
    upl_barrier();

    findings found = {0, 0};
    int64_t *it_saw = test_malloc((size_t)(rounds + 1) * sizeof *it_saw);
    upl_get(it_saw, next_part(logs), (size_t)(rounds + 1) * sizeof *it_saw);
    for (int64_t i = 1; i <= rounds; i++) {
        found.weak += i_saw[i] < rounds && it_saw[i_saw[i] + 1] < i;
        found.interleaved += i_saw[i] != i_saw[i - 1];
    }
    test_free(it_saw);
    upl_free_all(logs);
    upl_free_all(flags);
    upl_free_all(words);
    return (findings){upl_reduce_i64(found.weak, UPL_ADD),
                      upl_reduce_i64(found.interleaved, UPL_ADD)};
}

static void forbid_store_buffering(way how, upl_order storing, upl_order loading, bool stores_afar)
{
    if (run_store_buffering((manner){how, storing}, (manner){how, loading}, stores_afar).weak > 0)
        fail_msg("%s, orders %d and %d: two rounds missed each other", way_names[how], storing,
                 loading);
}

TEST(store_buffering_is_forbidden_if_either_access_is_strict)
{
    for (int batch = 0; batch < batches; batch++) {
        for (way how = SCALAR; how <= FAILED_REAL_CSWAP; how++) {
            forbid_store_buffering(how, UPL_STRICT, UPL_STRICT, batch % 2);
            forbid_store_buffering(how, UPL_STRICT, UPL_RELAXED, batch % 2);
            forbid_store_buffering(how, UPL_RELAXED, UPL_STRICT, batch % 2);
        }
    }
}

static const manner relaxed = {SCALAR, UPL_RELAXED}, deferred = {QUEUED, UPL_RELAXED};

/* Each rank's last store is still in its queue when the other ends, however they are scheduled. But
 * between hosts a queue does not last: a record or the timer drains it. */
TEST(a_queue_shows_store_buffering)
{
    if (spans_hosts())
        skip();
    assert_true(run_store_buffering(deferred, relaxed, false).weak > 0);
}

/* Between hosts a store waits in a batch. On one it waits only in the processor, so the ranks must
 * run at the same instant, and only the loads can tell whether they did. */
TEST(relaxed_accesses_show_store_buffering)
{
    enum { MOST_BATCHES = 300, AMPLE_INTERLEAVING = 100000 };
    findings found = {0, 0};
    for (int batch = 0; batch < MOST_BATCHES && found.weak == 0; batch++) {
        findings more = run_store_buffering(relaxed, relaxed, true);
        found = (findings){more.weak, found.interleaved + more.interleaved};
    }
    if (found.weak == 0 && !spans_hosts() &&
        (found.interleaved < AMPLE_INTERLEAVING || !TEST_IS_PLAIN)) {
        print_message("the ranks seldom ran at once, or their accesses are instrumented\n");
        skip();
    }
    assert_true(found.weak > 0);
}

/* Rank 0 stores the data, then a flag. Returns how often rank 1 saw the flag but not the data. */
static int64_t run_message_passing(way writing, way reading, manner flagging)
{
    upl_ptr data = new_parts(CACHE_LINE), flag = upl_ptr_part(data, 1);
    upl_ptr flags = new_parts(CACHE_LINE);
    int64_t overtaken = 0;
    for (int64_t i = 1; upl_rank() == 0 && i <= rounds; i++) {
        store(writing, data, i, UPL_RELAXED);
        store(flagging.how, flag, i, flagging.order);
    }
    for (int64_t announced = 0; upl_rank() == 1 && announced < rounds;) {
        announced = load(flagging.how, flag, flagging.order);
        overtaken += load(reading, data, UPL_RELAXED) < announced;
    }
    linger(flags);
    upl_free_all(flags);
    upl_free_all(data);
    return upl_reduce_i64(overtaken, UPL_ADD);
}

TEST(a_strict_flag_passes_a_message)
{
    for (way data_way = SCALAR; data_way <= QUEUED; data_way++) {
        for (way flag_way = SCALAR; flag_way <= FAILED_REAL_CSWAP; flag_way++)
            if (run_message_passing(data_way, data_way, (manner){flag_way, UPL_STRICT}) > 0)
                fail_msg("a %s flag overtook %s data", way_names[flag_way], way_names[data_way]);
    }
}

TEST(a_relaxed_flag_overtakes_queued_data)
{
    if (spans_hosts())
        skip();
    assert_true(run_message_passing(QUEUED, SCALAR, relaxed) > 0);
}

/* The loop does not yield, since that call would keep the compiler from hoisting a plain load. */
TEST(a_relaxed_polling_loop_ends)
{
    upl_ptr flags = new_parts(sizeof(int32_t));
    upl_ptr mine = upl_ptr_part(flags, upl_rank()), theirs = next_part(flags);
    for (int32_t turn = 1; turn <= 20; turn++) {
        upl_put_i32(theirs, turn, UPL_RELAXED);
        while (upl_get_i32(mine, UPL_RELAXED) < turn) {}
    }
    upl_free_all(flags);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(store_buffering_is_forbidden_if_either_access_is_strict),
        cmocka_unit_test(a_queue_shows_store_buffering),
        cmocka_unit_test(relaxed_accesses_show_store_buffering),
        cmocka_unit_test(a_strict_flag_passes_a_message),
        cmocka_unit_test(a_relaxed_flag_overtakes_queued_data),
        cmocka_unit_test(a_relaxed_polling_loop_ends),
    };
    ranks_join();
    rounds = scaled(20000);
    batches = spans_hosts() ? 2 : 10;
    integers.any = new_domain(UPL_I64, UPL_HINT_DEFAULT);
    queued.any = new_domain(UPL_I64, UPL_HINT_THROUGHPUT);
    reals.any = new_domain(UPL_DOUBLE, UPL_HINT_DEFAULT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
