/* Strided transfers against a model that copies one element at a time. */
#include "net/pair.h"

#include <string.h>

enum { BYTES = 1 << 19 };

static uint64_t seed;

static size_t below(size_t limit)
{
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(seed >> 33) % limit;
}

typedef struct section {
    size_t size, count;
    upl_dimension dimensions[UPL_MAX_DIMENSIONS];
    ptrdiff_t to, from; /* of the first element */
} section;

/* Nests the dimensions in a random order, with random gaps and directions. Returns the span. */
static size_t lay_out(section *made, bool is_source)
{
    size_t order[UPL_MAX_DIMENSIONS] = {0}, span = made->size;
    bool is_shuffled = below(3) == 0;
    for (size_t i = 0; i < made->count; i++) {
        size_t j = is_shuffled ? below(i + 1) : i;
        order[i] = order[j];
        order[j] = i;
    }
    ptrdiff_t *first = is_source ? &made->from : &made->to;
    *first = (ptrdiff_t)below(9);
    for (size_t i = 0; i < made->count; i++) {
        upl_dimension *each = &made->dimensions[order[i]];
        size_t stride = is_source && below(12) == 0 ? 0 : span + (below(2) ? 0 : below(20));
        bool is_backwards = below(4) == 0;
        span += (each->extent - 1) * stride;
        *first += is_backwards ? (ptrdiff_t)((each->extent - 1) * stride) : 0;
        *(is_source ? &each->from_stride : &each->to_stride) =
            is_backwards ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
    }
    return span + 8;
}

static section random_section(void)
{
    static const size_t sizes[] = {1, 2, 3, 4, 8, 8, 16, 24, 32, 1000, 20001};
    for (;;) {
        section made = {.size = sizes[below(COUNT_OF(sizes))]};
        made.count = below(8) == 0 ? UPL_MAX_DIMENSIONS : below(5);
        for (size_t d = 0; d < made.count; d++)
            made.dimensions[d].extent = 1 + below(made.count > 4 ? 2 : made.count > 2 ? 20 : 200);
        if (lay_out(&made, false) <= BYTES && lay_out(&made, true) <= BYTES)
            return made;
    }
}

static void model(char *to, const char *from, const section *of, size_t count)
{
    if (count == 0) {
        memcpy(to, from, of->size);
        return;
    }
    const upl_dimension *last = &of->dimensions[count - 1];
    for (ptrdiff_t i = 0; i < (ptrdiff_t)last->extent; i++)
        model(to + i * last->to_stride, from + i * last->from_stride, of, count - 1);
}

static char noise[BYTES], wanted[BYTES], found[BYTES];

/* Collective. Returns the next rank's part, of which the caller is the only user. */
static upl_ptr prepare(upl_ptr *words)
{
    seed = (uint64_t)upl_rank();
    for (size_t i = 0; i < BYTES; i++)
        noise[i] = (char)below(256);
    *words = new_words(BYTES / sizeof(uint64_t));
    memset(wanted, 0, BYTES);
    memset(found, 0, BYTES);
    return word_of(*words, (upl_rank() + 1) % upl_ranks(), 0);
}

enum { ROUNDS = 150 };

TEST(a_put_writes_its_section_and_nothing_else)
{
    upl_ptr words, theirs = prepare(&words);
    for (int round = 0; round < ROUNDS; round++) {
        const section s = random_section();
        upl_ptr to = upl_ptr_add_bytes(theirs, s.to);
        if (round % 3 == 0)
            upl_put_strided(to, noise + s.from, s.size, s.dimensions, s.count);
        else if (round % 3 == 1)
            upl_sync(upl_put_strided_nb(to, noise + s.from, s.size, s.dimensions, s.count));
        else
            upl_put_strided_nbi(to, noise + s.from, s.size, s.dimensions, s.count), upl_fence();
        model(wanted + s.to, noise + s.from, &s, s.count);
        upl_get(found, theirs, BYTES);
        if (memcmp(found, wanted, BYTES) != 0)
            fail_msg("round %d", round);
    }
    upl_free_all(words);
}

TEST(a_get_does_too)
{
    upl_ptr words, theirs = prepare(&words);
    upl_put(theirs, noise, BYTES);
    for (int round = 0; round < ROUNDS; round++) {
        section s = random_section();
        upl_ptr from = upl_ptr_add_bytes(theirs, s.from);
        model(wanted + s.to, noise + s.from, &s, s.count);
        upl_handle handle = {0};
        if (round % 3 == 0)
            upl_get_strided(found + s.to, from, s.size, s.dimensions, s.count);
        else if (round % 3 == 1)
            handle = upl_get_strided_nb(found + s.to, from, s.size, s.dimensions, s.count);
        else
            upl_get_strided_nbi(found + s.to, from, s.size, s.dimensions, s.count);
        memset(&s, 0, sizeof s);
        if (round % 3 == 1)
            upl_sync(handle);
        else if (round % 3 == 2)
            upl_sync_pending();
        if (memcmp(found, wanted, BYTES) != 0)
            fail_msg("round %d", round);
    }
    upl_free_all(words);
}

TEST(transfers_keep_their_place_among_scalar_accesses)
{
    enum { COUNT = BYTES / 16 };
    static uint64_t values[COUNT];
    upl_ptr words, theirs = prepare(&words), last = upl_ptr_add_bytes(theirs, (COUNT - 1) * 16);
    const upl_dimension spread = {COUNT, 16, 8}, gathered = {COUNT, 8, 16};
    for (uint64_t i = 1; i <= 10; i++) {
        upl_put_u64(last, 0, UPL_RELAXED);
        values[COUNT - 1] = i;
        upl_put_strided(theirs, values, 8, &spread, 1);
        values[COUNT - 1] = 0;
        assert_int_equal(upl_get_u64(last, UPL_RELAXED), i);
        upl_put_u64(last, 100 + i, UPL_RELAXED);
        upl_get_strided(values, theirs, 8, &gathered, 1);
        assert_int_equal(values[COUNT - 1], 100 + i);
    }
    upl_free_all(words);
}

TEST(a_signal_follows_its_section)
{
    enum { COUNT = BYTES / 16 };
    static uint64_t values[COUNT];
    upl_ptr words, theirs = prepare(&words), flags = new_words(1);
    const uint64_t *own = upl_local(word_of(words, upl_rank(), 0));
    for (uint64_t round = 1; round <= 12; round++) {
        /* The signal goes to the data's owner, and then to the rank after that. */
        const int last = round % 2 ? (int)theirs.rank : ((int)theirs.rank + 1) % upl_ranks();
        const upl_ptr flag = word_of(flags, last, 0);
        const upl_dimension spread = {COUNT, 16, 8};
        values[COUNT - 1] = round;
        if (round % 3 == 0)
            upl_put_strided_signal(theirs, values, 8, &spread, 1, flag, UPL_SET, round);
        else if (round % 3 == 1)
            upl_put_strided_signal_nb(theirs, values, 8, &spread, 1, flag, UPL_ADD, 1);
        else
            upl_put_strided_signal_nbi(theirs, values, 8, &spread, 1, flag, UPL_ADD, 1);
        assert_int_equal(upl_wait_u64(word_of(flags, upl_rank(), 0), UPL_GE, round), round);
        const int before = (upl_rank() + upl_ranks() - 1) % upl_ranks();
        assert_int_equal(round % 2
                             ? own[2 * COUNT - 2]
                             : upl_get_u64(word_of(words, before, 2 * COUNT - 2), UPL_RELAXED),
                         round);
        upl_barrier();
    }
    upl_free_all(words);
    upl_free_all(flags);
}

TEST(an_empty_section_needs_no_memory)
{
    const upl_dimension none[] = {{SIZE_MAX, 0, 1}, {0, 8, 8}};
    upl_put_strided(UPL_NULL, NULL, 8, none, 2);
    assert_true(upl_test(upl_get_strided_nb(NULL, UPL_NULL, 0, none, 1)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_put_writes_its_section_and_nothing_else),
        cmocka_unit_test(a_get_does_too),
        cmocka_unit_test(transfers_keep_their_place_among_scalar_accesses),
        cmocka_unit_test(a_signal_follows_its_section),
        cmocka_unit_test(an_empty_section_needs_no_memory),
    };
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
