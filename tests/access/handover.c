/* Threads of rank 0 pass a baton by means that Upland cannot see. Its holder applies an operation
 * to a word of the last rank, and no two of them commute, so any change of order shows. Meanwhile
 * the others queue operations of their own, and so drain, merge and revoke at any moment. */
#include "support/fixtures.h"
#include "support/threads.h"

enum { MOST_THREADS = 3, TURNS = 1500, WORDS = 1 + MOST_THREADS };

static upl_domain_u64 domain;
static upl_domain_u32 narrow;
static upl_ptr words;

/* The case in hand. */
static int threads;
static uint64_t longest_turn;

static atomic_int turn;
static uint64_t expected; /* the baton guards it */
static uint64_t own_counts[MOST_THREADS];

static upl_ptr word(int number)
{
    return upl_ptr_add_bytes(words, number * (ptrdiff_t)sizeof(uint64_t));
}

static void apply_one(uint64_t *seed)
{
    const uint64_t a = random_below(seed, UINT32_MAX) | 1;
    switch (random_below(seed, 5)) {
    case 0: upl_atomic_add(domain, word(0), a, UPL_RELAXED), expected += a; break;
    case 1: upl_atomic_xor(domain, word(0), a, UPL_RELAXED), expected ^= a; break;
    case 2: upl_atomic_mult(domain, word(0), a, UPL_RELAXED), expected *= a; break;
    case 3:
        upl_atomic_cswap(domain, word(0), expected, ~expected, UPL_RELAXED), expected = ~expected;
        break;
    default: /* another type, on the word's low half */
        upl_atomic_inc(narrow, word(0), UPL_RELAXED);
        expected = (expected >> 32 << 32) | (uint32_t)(expected + 1);
    }
}

/* Each kind of access must see what other threads did before it. */
static void look_now_and_then(uint64_t *seed)
{
    uint64_t seen = expected;
    switch (random_below(seed, 150)) {
    case 0: seen = upl_get_u64(word(0), UPL_RELAXED); break;
    case 1: upl_get(&seen, word(0), sizeof seen); break;
    case 2: upl_get_nbi(&seen, word(0), sizeof seen), upl_sync_pending(); break;
    case 3: upl_atomic_get_nbi(domain, word(0), &seen, UPL_RELAXED), upl_sync_pending(); break;
    case 4: upl_sync(upl_atomic_get_nb(domain, word(0), &seen, UPL_RELAXED)); break;
    default: break;
    }
    assert_int_equal(seen, expected);
}

static void count_privately(int thread, uint64_t *seed)
{
    const bool blocks = random_below(seed, 4) == 0;
    for (uint64_t left = random_below(seed, 40); left > 0; left--, own_counts[thread]++) {
        if (blocks)
            upl_atomic_inc(domain, word(1 + thread), UPL_RELAXED);
        else
            upl_atomic_inc_nbi(domain, word(1 + thread), NULL, UPL_RELAXED);
    }
}

static void take_turns(int thread)
{
    uint64_t seed = longest_turn * MOST_THREADS + (uint64_t)thread;
    for (int own = thread; own < TURNS; own += threads) {
        count_privately(thread, &seed);
        AWAIT(atomic_load_explicit(&turn, memory_order_acquire) == own);
        look_now_and_then(&seed);
        for (uint64_t left = 1 + random_below(&seed, longest_turn); left > 0; left--)
            apply_one(&seed);
        atomic_store_explicit(&turn, own + 1, memory_order_release);
    }
}

TEST(operations_that_happen_before_one_another_are_performed_in_that_order)
{
    for (threads = 2; upl_rank() == 0 && threads <= MOST_THREADS; threads++) {
        for (longest_turn = 1; longest_turn <= 100; longest_turn *= 100) {
            turn = 0;
            run_together(threads, take_turns);
            assert_int_equal(upl_atomic_get(domain, word(0), UPL_RELAXED), expected);
            for (int thread = 0; thread < threads; thread++)
                assert_int_equal(upl_get_u64(word(1 + thread), UPL_RELAXED), own_counts[thread]);
        }
    }
    upl_barrier();
}

/* Long enough for runs, of every width, with operands and results, on all ranks in turn. */
TEST(runs_of_different_types_keep_their_order)
{
    enum { SLOTS = 64, STRETCHES = 200, LONGEST = 1500 };
    static uint64_t model[8][SLOTS], fetched[LONGEST], wanted[LONGEST];
    const upl_ptr parts = new_parts(8 * sizeof model[0]);
    assert_true(upl_ranks() <= 8);
    upl_domain domains[UPL_U64 + 1];
    for (upl_type type = UPL_U8; type <= UPL_U64; type += 2)
        domains[type] = new_domain(type, UPL_HINT_DEFAULT);

    uint64_t seed = (uint64_t)upl_rank();
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        const uint64_t width = random_below(&seed, 4), mask = UINT64_MAX >> (64 - (8 << width));
        const upl_op op = (const upl_op[]){UPL_ADD, UPL_XOR, UPL_CSWAP}[random_below(&seed, 3)];
        const uint64_t count = 1 + random_below(&seed, stretch % 2 ? 20 : LONGEST);
        const bool fetches = random_below(&seed, 3) == 0, repeats = random_below(&seed, 2);
        for (uint64_t i = 0, a = 0; i < count; i++) {
            const int rank = (int)random_below(&seed, (uint64_t)upl_ranks());
            const uint64_t slot = random_below(&seed, SLOTS), b = random_below(&seed, 4);
            uint64_t *old = &model[rank][slot];
            a = repeats && i > 0 ? a : random_below(&seed, op == UPL_CSWAP ? 4 : 256);
            const uint64_t place = (uint64_t)upl_rank() * SLOTS + slot;
            fetched[i] = 0;
            upl_atomic_start_any(
                domains[UPL_U8 + 2 * width], op,
                upl_ptr_add_bytes(upl_ptr_part(parts, rank), (ptrdiff_t)(place * sizeof *old)), &a,
                op == UPL_CSWAP ? &b : NULL, fetches ? &fetched[i] : NULL, UPL_RELAXED,
                stretch % 3 == 0 && !fetches ? UPL_BLOCKING : UPL_BY_SYNC_PENDING);
            wanted[i] = *old & mask;
            const uint64_t next = op == UPL_ADD    ? *old + a
                                  : op == UPL_XOR  ? *old ^ a
                                  : wanted[i] == a ? b
                                                   : *old;
            *old = (*old & ~mask) | (next & mask);
        }
        if (fetches) {
            upl_sync_pending();
            assert_memory_equal(fetched, wanted, count * sizeof *fetched);
        }
    }
    for (int rank = 0; rank < upl_ranks(); rank++) {
        upl_get(
            fetched,
            upl_ptr_add_bytes(upl_ptr_part(parts, rank), upl_rank() * (ptrdiff_t)sizeof model[0]),
            sizeof model[0]);
        assert_memory_equal(fetched, model[rank], sizeof model[0]);
    }
    upl_barrier();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_that_happen_before_one_another_are_performed_in_that_order),
        cmocka_unit_test(runs_of_different_types_keep_their_order),
    };
    ranks_join();
    domain.any = new_domain(UPL_U64, UPL_HINT_DEFAULT);
    narrow.any = new_domain(UPL_U32, UPL_HINT_DEFAULT);
    words = upl_ptr_part(new_parts(WORDS * sizeof(uint64_t)), upl_ranks() - 1);
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
