/* Large non-blocking transfers between hosts. Rank 0 starts them all. */
#include "pair.h"

/* Several pieces, and a short last one. */
enum { WORDS = (9 << 20) / sizeof(uint64_t) + 1, BYTES = WORDS * sizeof(uint64_t) };

static uint64_t *own_part(upl_ptr words)
{
    return upl_local(word_of(words, upl_rank(), 0));
}

static upl_ptr new_patterns(void)
{
    upl_ptr words = new_words(WORDS);
    uint64_t *own = own_part(words);
    for (size_t i = 0; i < WORDS; i++)
        own[i] = i * 8 + (uint64_t)upl_rank() + 1;
    upl_barrier();
    return words;
}

static void assert_pattern(const uint64_t *words, int rank)
{
    size_t good = 0;
    while (good < WORDS && words[good] == good * 8 + (uint64_t)rank + 1)
        good++;
    assert_int_equal(good, WORDS);
}

/* A call that had waited would return the zeroed handle. */
TEST(a_transfer_returns_before_it_is_complete)
{
    upl_ptr words = new_patterns(), landing = new_words(WORDS);
    if (upl_rank() == 0) {
        upl_handle get = upl_get_nb(own_part(landing), word_of(words, FAR, 0), BYTES);
        upl_handle put = upl_put_nb(word_of(landing, FAR, 0), own_part(words), BYTES);
        assert_true(get.upl_impl_ticket != 0 && put.upl_impl_ticket != 0);
        upl_sync(get);
        assert_pattern(own_part(landing), FAR);
    }
    upl_barrier();
    if (upl_rank() == FAR)
        assert_pattern(own_part(landing), 0);
    upl_free_all(words);
    upl_free_all(landing);
}

/* The watched word is being written by the transport, which a sanitizer would call a race. */
TEST(data_arrives_while_neither_end_makes_a_call)
{
    upl_ptr words = new_patterns(), landing = new_words(WORDS);
    uint64_t last = (uint64_t)(WORDS - 1) * 8 + 1;
    if (upl_rank() == 0) {
        upl_copy_nbi(word_of(landing, FAR, 0), word_of(words, 0, 0), BYTES);
        upl_copy_nbi(word_of(landing, 0, 0), word_of(words, FAR, 0), BYTES);
        compute_until(word_of(landing, 0, WORDS - 1), last + (uint64_t)FAR);
        upl_sync_pending();
        assert_pattern(own_part(landing), FAR);
    }
    if (upl_rank() == FAR)
        compute_until(word_of(landing, FAR, WORDS - 1), last);
    upl_free_all(words);
    upl_free_all(landing);
}

TEST(a_copy_between_two_other_ranks_follows_earlier_records)
{
    upl_ptr words = new_patterns(), landing = new_words(WORDS);
    if (upl_rank() == 0) {
        upl_fill_nbi(word_of(landing, FAR, 0), 0xff, BYTES);
        upl_handle copy = upl_copy_nb(word_of(landing, FAR, 0), word_of(words, FAR - 1, 0), BYTES);
        AWAIT(upl_test(copy));
        upl_get(own_part(landing), word_of(landing, FAR, 0), BYTES);
        assert_pattern(own_part(landing), FAR - 1);
    }
    upl_free_all(words);
    upl_free_all(landing);
}

TEST(more_than_the_limit_are_completed_by_a_fence)
{
    enum { COUNT = 400, EACH = 64 * 1024 + 8 };
    upl_ptr words = new_patterns();
    if (upl_rank() == 0) {
        uint64_t(*copies)[EACH / 8] = calloc(COUNT, EACH);
        assert_non_null(copies);
        for (size_t i = 0; i < COUNT; i++)
            upl_get_nbi(copies[i], word_of(words, FAR, i), EACH);
        upl_fence();
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(copies[i][EACH / 8 - 1], (i + EACH / 8 - 1) * 8 + (uint64_t)FAR + 1);
        free(copies);
    }
    upl_free_all(words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_transfer_returns_before_it_is_complete),
        cmocka_unit_test(data_arrives_while_neither_end_makes_a_call),
        cmocka_unit_test(a_copy_between_two_other_ranks_follows_earlier_records),
        cmocka_unit_test(more_than_the_limit_are_completed_by_a_fence),
    };
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
