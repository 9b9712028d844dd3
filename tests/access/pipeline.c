/* The log of an exact inspector, driven as generated code drives it. */
#include "access/pipeline.h"
#include "memory/window.h"
#include "net/network.h"
#include "support/ranks.h"
#include "upc/compiler_support/interface.h"

#include "upc/compiler_support/atomic_interface.h"
#include "upc/compiler_support/nest_interface.h"

void upc_atomic_relaxed(upl_ptr, void *, int, upl_ptr, const void *, const void *);

enum { COUNTERS = 1000, ENTRIES = 100 * 1000 };

static const upl_layout cyclic = {sizeof(int32_t), 1};
static upl_domain domain;
static upl_ptr counters;

static upl_ptr counter(size_t i)
{
    return upl_ptr_add(counters, (ptrdiff_t)i, cyclic);
}

static void clear_counters(void)
{
    upl_barrier();
    upl_fill(upl_ptr_part(counters, upl_rank()), 0, COUNTERS * sizeof(int32_t));
    upl_barrier();
}

static upl_ptr far_counter(size_t round)
{
    return counter((round + 1) * (size_t)upl_ranks() - 1);
}

static int32_t fetch_add(upl_ptr target, uint32_t amount)
{
    const struct __upc_request asked = {UPL_ADD, __upc_type_i32, false, true};
    return (int32_t)__upc_atomic_anywhere(domain.upl_impl_key, asked, target.offset, target.rank,
                                          amount, 0);
}

static bool log_add(upl_ptr target, uint32_t amount)
{
    return __upc_log_atomic(domain.upl_impl_key, true, UPL_ADD, target, sizeof amount, amount, 0);
}

static uint64_t packets_sent(void)
{
    uint64_t sent = 0;
    net_lock(this_job.net);
    for (int rank = 0; rank < upl_ranks(); rank++) {
        if (map_is_remote(&this_job.map, (uint32_t)rank))
            sent += peer_of(&this_job.net->peers, rank)->sent;
    }
    net_unlock(this_job.net);
    return sent;
}

/* for (k = 0; k < ENTRIES; k++) places[k] = fetch_add(&counters[columns[k]], 1); */
static void claim_places(upl_ptr columns, int32_t places[])
{
    const unsigned long nest = __upc_open_nest(__upc_pipelines, NULL, 0);
    for (size_t k = 0; k < ENTRIES; k++) {
        const bool is_due = __upc_inspections_due & nest;
        for (struct __upc_pass pass = {0}; is_due && __upc_next_pass(&pass, nest);) {
            uint32_t column;
            for (size_t j = k; j < ENTRIES && pass.fuel-- > 0; j++) {
                const uint64_t at = columns.offset + j * sizeof column;
                if (!pass.commits)
                    __upc_prefetch_bytes(at, columns.rank, sizeof column);
                else if (!__upc_log_read(&column, 3, at, columns.rank, sizeof column) ||
                         !log_add(counter(column), 1))
                    break;
            }
        }
        const uint32_t *column =
            __upc_replay_read(3, columns.offset + k * sizeof *column, columns.rank, sizeof *column);
        places[k] = fetch_add(counter(*column), 1);
    }
    assert_false(pipeline_is_busy());
    __upc_close_nest(nest);
}

/* Each place of each counter must be claimed once, and a rank's claims must rise. */
static void check_places(const uint32_t columns[], const int32_t places[])
{
    static int64_t sums[COUNTERS], latest[COUNTERS], counts[COUNTERS];
    for (size_t i = 0; i < COUNTERS; i++)
        sums[i] = counts[i] = 0, latest[i] = -1;
    for (size_t k = 0; k < ENTRIES; k++) {
        assert_true(places[k] > latest[columns[k]]);
        sums[columns[k]] += latest[columns[k]] = places[k];
        counts[columns[k]]++;
    }
    for (size_t i = 0; i < COUNTERS; i += 97) {
        const int64_t count = upl_reduce_i64(counts[i], UPL_ADD);
        assert_int_equal(upl_get_i32(counter(i), UPL_RELAXED), count);
        assert_int_equal(upl_reduce_i64(sums[i], UPL_ADD), count * (count - 1) / 2);
    }
}

TEST(claims_go_in_bulk_whether_their_indices_are_near_or_far)
{
    static uint32_t columns[ENTRIES];
    static int32_t places[ENTRIES];
    upl_ptr lists;
    assert_ok(upl_alloc_all((size_t)upl_ranks(), (upl_layout){sizeof columns, 1}, &lists));
    uint64_t seed = (uint64_t)upl_rank();
    for (size_t k = 0; k < ENTRIES; k++)
        columns[k] = (uint32_t)random_below(&seed, COUNTERS);
    for (int is_far = 0; is_far < 2; is_far++) {
        const upl_ptr own = upl_ptr_part(lists, is_far ? upl_ranks() - 1 - upl_rank() : upl_rank());
        upl_put(own, columns, sizeof columns);
        clear_counters();
        const uint64_t before = packets_sent();
        claim_places(own, places);
        assert_in_range(packets_sent() - before, 1, ENTRIES / 50);
        check_places(columns, places);
        upl_barrier();
    }
    upl_free_all(lists);
}

/* The rest make their own passes, on rank 0. */

static unsigned long begin_commit(void)
{
    const unsigned long nest = __upc_open_nest(__upc_pipelines, NULL, 0);
    assert_true(pipeline_begin(nest));
    return nest;
}

TEST(calls_may_swap_and_the_next_inspection_is_due_when_all_are_consumed)
{
    clear_counters();
    if (upl_rank() != 0)
        return;
    const unsigned long nest = begin_commit();
    assert_true(log_add(far_counter(0), 5) && log_add(far_counter(0), 7) &&
                log_add(counter(0), 100) && log_add(far_counter(0), 5) &&
                log_add(far_counter(1), (uint32_t)-1));
    pipeline_end();
    assert_int_equal(fetch_add(far_counter(0), 7), 5);
    assert_int_equal(fetch_add(counter(0), 100), 0);
    assert_int_equal(fetch_add(far_counter(0), 5), 0);
    assert_int_equal(fetch_add(far_counter(0), 5), 12);
    assert_false(__upc_inspections_due & nest);
    int32_t old[2] = {9, 9};
    upc_atomic_relaxed((upl_ptr){.offset = domain.upl_impl_key}, old, UPL_ADD, far_counter(1),
                       &(int32_t){-1}, NULL);
    assert_true(old[0] == 0 && old[1] == 9);
    assert_true(__upc_inspections_due & nest);
    assert_int_equal(fetch_add(far_counter(0), 5), 17);
    assert_int_equal(fetch_add(far_counter(1), 0), -1);
    __upc_close_nest(nest);
}

TEST(an_invalid_call_stops_the_pass_and_does_nothing)
{
    clear_counters();
    if (upl_rank() != 0)
        return;
    const unsigned long nest = begin_commit(), key = domain.upl_impl_key;
    const upl_ptr far = far_counter(0);
    assert_false(__upc_log_atomic(0, true, UPL_ADD, far, 4, 1, 0));
    assert_false(__upc_log_atomic(key, true, UPL_XOR, far, 4, 1, 0));
    assert_false(__upc_log_atomic(key, true, UPL_ADD | UPL_GET, far, 4, 1, 0));
    assert_false(__upc_log_atomic(key, false, UPL_GET, far, 4, 0, 0));
    assert_false(__upc_log_atomic(key, true, UPL_ADD, far, 8, 1, 0));
    assert_false(log_add(upl_ptr_add_bytes(far, 1), 1));
    assert_false(log_add(UPL_NULL, 1));
    assert_false(log_add((upl_ptr){far.offset, (uint32_t)upl_ranks(), 0}, 1));
    int32_t value;
    assert_false(__upc_log_read(&value, 0, 0, 0, sizeof value));
    assert_false(__upc_log_read(&value, 0, far.offset, far.rank, sizeof value));
    pipeline_end();
    assert_false(pipeline_is_busy());
    __upc_close_nest(nest);
    assert_int_equal(upl_get_i32(far, UPL_RELAXED), 0);
}

static int32_t replay(unsigned site, upl_ptr at)
{
    return *(const int32_t *)__upc_replay_read(site, at.offset, at.rank, sizeof(int32_t));
}

TEST(a_nest_sees_what_its_pass_saw_and_an_inner_nest_does_not)
{
    clear_counters();
    if (upl_rank() != 0)
        return;
    const upl_ptr near = counter(0);
    const unsigned long nest = begin_commit();
    for (int32_t i = 1, seen; i <= 3; i++) {
        upl_put_i32(near, i, UPL_RELAXED);
        assert_true(__upc_log_read(&seen, (unsigned)i % 2, near.offset, 0, sizeof seen));
        assert_int_equal(seen, i);
    }
    pipeline_end();
    upl_put_i32(near, 50, UPL_RELAXED);
    assert_int_equal(replay(1, near), 1);

    const unsigned long inner = __upc_open_nest(__upc_pipelines, NULL, 0);
    assert_false(pipeline_begin(inner));
    assert_int_equal(replay(1, near), 50);
    __upc_close_nest(inner);

    assert_int_equal(replay(1, near), 3);
    assert_int_equal(replay(1, near), 50);
    assert_true(pipeline_is_busy());
    __upc_abandon_nests();
    assert_false(pipeline_is_busy());
    __upc_close_nest(nest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(claims_go_in_bulk_whether_their_indices_are_near_or_far),
        cmocka_unit_test(calls_may_swap_and_the_next_inspection_is_due_when_all_are_consumed),
        cmocka_unit_test(an_invalid_call_stops_the_pass_and_does_nothing),
        cmocka_unit_test(a_nest_sees_what_its_pass_saw_and_an_inner_nest_does_not),
    };
    ranks_join();
    __upc_join(0, NULL, NULL);
    assert_ok(upl_domain_create_any(UPL_I32, UPL_ADD | UPL_GET, UPL_HINT_DEFAULT, &domain));
    assert_ok(upl_alloc_all(COUNTERS * (size_t)upl_ranks(), cyclic, &counters));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
