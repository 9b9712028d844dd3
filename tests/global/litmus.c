/* Litmus tests of strict order, on two ranks.
 *
 * The ranks do not meet between rounds, which would hide most reorderings and be slow on a busy
 * machine. Each stores its round's number instead, so any load tells how far the other had got. */
#include "fixtures.h"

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

/* Each rank stores its own word, then loads the other's. In any one order of the four accesses, one
 * load sees the other rank's store: if my round i missed its round j, its round j saw my round i.
 */
static void check_store_buffering(way how, upl_order store_order, upl_order load_order)
{
    upl_ptr words = new_parts(CACHE_LINE), logs = new_parts((size_t)(rounds + 1) * sizeof(int64_t));
    upl_ptr mine = upl_ptr_part(words, upl_rank()), theirs = next_part(words);
    int64_t *i_saw = upl_local(upl_ptr_part(logs, upl_rank()));
    upl_barrier();
    for (int64_t i = 1; i <= rounds; i++) {
        store(how, mine, i, store_order);
        i_saw[i] = load(how, theirs, load_order);
    }
    upl_barrier();
    for (int64_t i = 1; i <= rounds; i++) {
        int64_t j = i_saw[i] + 1;
        if (j <= rounds && upl_get_i64(upl_ptr_add_bytes(next_part(logs), j * 8), UPL_RELAXED) < i)
            fail_msg("%s, orders %d and %d: rounds %d and %d missed each other", way_names[how],
                     store_order, load_order, (int)i, (int)j);
    }
    upl_free_all(logs);
    upl_free_all(words);
}

TEST(store_buffering_is_forbidden_if_either_access_is_strict)
{
    for (int batch = 0; batch < batches; batch++) {
        for (way how = SCALAR; how <= FAILED_REAL_CSWAP; how++) {
            check_store_buffering(how, UPL_STRICT, UPL_STRICT);
            check_store_buffering(how, UPL_STRICT, UPL_RELAXED);
            check_store_buffering(how, UPL_RELAXED, UPL_STRICT);
        }
    }
}

/* Rank 0 stores the data, then a strict flag. Whoever sees the flag must see the data. */
static void check_message_passing(way data_way, way flag_way)
{
    upl_ptr data = new_parts(CACHE_LINE), flag = next_part(data);
    upl_broadcast(&flag, sizeof flag, 0);
    for (int64_t i = 1; i <= rounds; i++) {
        if (upl_rank() == 0) {
            store(data_way, data, i, UPL_RELAXED);
            store(flag_way, flag, i, UPL_STRICT);
            continue;
        }
        int64_t announced = load(flag_way, flag, UPL_STRICT);
        if (load(data_way, data, UPL_RELAXED) < announced)
            fail_msg("a %s flag overtook %s data", way_names[flag_way], way_names[data_way]);
    }
    upl_free_all(data);
}

TEST(a_strict_flag_passes_a_message)
{
    for (way data_way = SCALAR; data_way <= QUEUED; data_way++) {
        for (way flag_way = SCALAR; flag_way <= FAILED_REAL_CSWAP; flag_way++)
            check_message_passing(data_way, flag_way);
    }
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
        cmocka_unit_test(a_strict_flag_passes_a_message),
        cmocka_unit_test(a_relaxed_polling_loop_ends),
    };
    ranks_join();
    rounds = scaled(20000);
    batches = spans_hosts() ? 1 : 10;
    integers.any = new_domain(UPL_I64, UPL_HINT_DEFAULT);
    queued.any = new_domain(UPL_I64, UPL_HINT_THROUGHPUT);
    reals.any = new_domain(UPL_DOUBLE, UPL_HINT_DEFAULT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
