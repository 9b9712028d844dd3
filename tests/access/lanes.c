/* The lanes in which a loop nest defers its updates. Each rank uses its own row of every rank's
 * part, so its targets are near and far, and race with nothing. */
#include "access/lanes.h"
#include "access/nest.h"
#include "support/ranks.h"

#include <upland/upland.h>

#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { ROW = 64, MOST_RANKS = 4, UPDATES = 5000 };

static upl_ptr table;
static uint64_t model[MOST_RANKS][ROW];

static upl_ptr row_of(int writer, int owner)
{
    return upl_ptr_add_bytes(upl_ptr_part(table, owner), writer * (ptrdiff_t)sizeof *model);
}

/* A real one is near 1, so that products stay finite. */
static uint64_t draw_operand(uint64_t *seed, upl_type type)
{
    const double real = 0.75 + (double)(random_next(seed) % 64) / 128;
    const uint64_t integer = random_next(seed) | 1;
    return type == UPL_DOUBLE  ? word_bits(&real, sizeof real)
           : type == UPL_FLOAT ? word_bits(&(float){(float)real}, sizeof(float))
                               : word_bits(&integer, type_table[type].size);
}

static void fill(upl_type type, uint64_t seed)
{
    const size_t size = type_table[type].size;
    for (int rank = 0; rank < upl_ranks(); rank++) {
        for (size_t at = 0; at < sizeof *model; at += size)
            memcpy((char *)model[rank] + at, &(uint64_t){draw_operand(&seed, type)}, size);
        upl_put(row_of(upl_rank(), rank), model[rank], sizeof *model);
    }
}

/* The timer closes lanes that a thread has left idle, as when it loses its core. */
static void append(update_code code, upl_ptr at, uint64_t operand)
{
    do {
        lanes_try_open();
        assert_non_null(lanes_for_marked);
    } while (!lanes_append(code, at, operand));
}

/* If they are `apart`, each code has its own part of a row. */
static void defer_and_compare(const update_code codes[], size_t kinds, bool operand_repeats,
                              bool apart)
{
    const upl_type type = update_type(codes[0]);
    const size_t size = type_table[type].size;
    uint64_t seed = codes[0], operand = draw_operand(&seed, type);
    fill(type, seed);
    const unsigned long nest = nest_open(NEST_DEFERS_MARKED, NULL, 0);
    for (size_t i = 0; i < UPDATES; i++) {
        const size_t kind = random_next(&seed) % kinds, part = apart ? ROW / kinds * 8 : ROW * 8;
        const update_code code = codes[kind];
        const int rank = (int)(random_next(&seed) % (uint64_t)upl_ranks());
        const size_t at = (apart ? kind * part : 0) + random_next(&seed) % (part / size) * size;
        operand = operand_repeats ? operand : draw_operand(&seed, type);
        append(code, upl_ptr_add_bytes(row_of(upl_rank(), rank), (ptrdiff_t)at), operand);
        char *copy = (char *)model[rank] + at;
        memcpy(copy, &(uint64_t){update_apply(code, word_bits(copy, size), operand)}, size);
    }
    nest_close(nest);
    assert_null(lanes_for_marked);
    for (int rank = 0; rank < upl_ranks(); rank++) {
        uint64_t found[ROW];
        upl_get(found, row_of(upl_rank(), rank), sizeof found);
        assert_memory_equal(found, model[rank], sizeof found);
    }
}

TEST(every_type_and_operation_alone_and_mixed)
{
    const upl_ops plain = UPL_SET | UPL_AND | UPL_OR | UPL_XOR | UPL_ADD | UPL_MULT;
    for (upl_type type = UPL_I8; type <= UPL_DOUBLE; type++) {
        update_code codes[32];
        size_t kinds = 0;
        for (upl_op op = UPL_SET; op <= UPL_MAX; op <<= 1) {
            if (op != UPL_CSWAP && type_table[type].ops & op)
                codes[kinds++] = update_code_of(type, op);
            if (type_table[type].ops & op & plain)
                codes[kinds++] = update_code_of(type, op) | UPDATE_IS_PLAIN;
        }
        for (size_t i = 0; i < kinds; i++)
            defer_and_compare(&codes[i], 1, (i + type) % 3 == 0, false);
        defer_and_compare(codes, kinds, false, false);
        defer_and_compare(codes, kinds, false, true);
    }
}

TEST(lanes_open_only_under_a_licence_and_when_they_pay)
{
    for (unsigned licences = 0; licences <= (NEST_DEFERS_MARKED | NEST_DEFERS_ATOMICS);
         licences++) {
        const unsigned long outer = nest_open(licences, NULL, 0);
        for (int i = 0; i < LANES_WORTH_OPENING; i++) {
            assert_false(own_lanes.are_open);
            lanes_count_sent();
        }
        assert_int_equal(lanes_for_marked != NULL, (licences & NEST_DEFERS_MARKED) != 0);
        assert_int_equal(lanes_take_atomics != 0, (licences & NEST_DEFERS_ATOMICS) != 0);
        nest_open(0, NULL, 0);
        lanes_try_open();
        assert_false(lanes_for_marked || lanes_take_atomics);
        nest_close(outer);
    }
}

TEST(a_bad_pointer_is_left_to_the_caller)
{
    const upl_ptr good = row_of(upl_rank(), upl_rank());
    const upl_ptr bad[] = {{0},
                           {good.offset + 4, good.rank, 0},
                           {good.offset, (uint32_t)upl_ranks(), 0},
                           {good.offset + (UINT64_C(1) << 50), good.rank, 0}};
    const unsigned long nest = nest_open(NEST_DEFERS_MARKED, NULL, 0);
    for (uint64_t i = 0; i < COUNT_OF(bad); i++) {
        append(update_code_of(UPL_U64, UPL_SET), good, i);
        assert_false(lanes_append(update_code_of(UPL_U64, UPL_SET), bad[i], 0));
        assert_int_equal(*(uint64_t *)upl_local(good), i);
    }
    nest_close(nest);
}

static void clear_own_words(void)
{
    upl_barrier();
    for (int writer = 0; writer < upl_ranks(); writer++)
        *(uint64_t *)upl_local(row_of(writer, upl_rank())) = 0;
    upl_barrier();
}

static void tell_everyone(uint64_t value)
{
    for (int rank = 0; rank < upl_ranks(); rank++)
        append(update_code_of(UPL_U64, UPL_SET), row_of(upl_rank(), rank), value);
}

TEST(updates_leave_with_no_further_call)
{
    clear_own_words();
    const unsigned long nest = nest_open(NEST_DEFERS_MARKED, NULL, 0);
    for (uint64_t round = 1; round <= 20; round++) {
        tell_everyone(round);
        for (int writer = 0; writer < upl_ranks(); writer++) {
            const uint64_t *word = upl_local(row_of(writer, upl_rank()));
            while (__atomic_load_n(word, __ATOMIC_RELAXED) < round)
                sched_yield();
        }
    }
    nest_close(nest);
}

/* It exits with its nest open. */
static void *add_to_everyone(void *unused)
{
    nest_open(NEST_DEFERS_MARKED, NULL, 0);
    for (int i = 0; i < UPDATES * upl_ranks(); i++)
        append(update_code_of(UPL_U64, UPL_INC), row_of(upl_rank(), i % upl_ranks()), 0);
    return unused;
}

TEST(threads_have_their_own_and_drain_them_at_exit)
{
    pthread_t threads[3];
    clear_own_words();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_to_everyone, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    for (int rank = 0; rank < upl_ranks(); rank++)
        assert_int_equal(upl_get_u64(row_of(upl_rank(), rank), UPL_RELAXED),
                         COUNT_OF(threads) * UPDATES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_and_operation_alone_and_mixed),
        cmocka_unit_test(lanes_open_only_under_a_licence_and_when_they_pay),
        cmocka_unit_test(a_bad_pointer_is_left_to_the_caller),
        cmocka_unit_test(updates_leave_with_no_further_call),
        cmocka_unit_test(threads_have_their_own_and_drain_them_at_exit)};
    ranks_join();
    assert_in_range(upl_ranks(), 2, MOST_RANKS);
    upl_check(upl_alloc_all((size_t)upl_ranks(), (upl_layout){sizeof model, 1}, &table));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
