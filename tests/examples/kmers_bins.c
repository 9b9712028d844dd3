/* What a bin of kmers does with more input than a test has time to read. */
#include "kmers_bins.h"

#include "support/test.h"

static bin_set set;

TEST(a_count_goes_beyond_32_bits)
{
    enum { K = 21, SENT = 200 * 1000, POLY_A = 0 };
    set.k = K;
    super_kmer entry = super_kmer_make(POLY_A, MAX_BASES);
    entry.copies = 1 << 20;
    for (int i = 0; i < SENT; i++)
        bins_add(&set, 0, entry);
    assert_in_range(set.bins[0].capacity, 1, SENT / 10);

    size_t distinct;
    const kmer_count *counts = bins_take(&set, 0, &distinct);
    assert_int_equal(distinct, 1);
    assert_int_equal(counts->count, (uint64_t)SENT * entry.copies * (MAX_BASES - K + 1));
    bins_clear(&set);
}

TEST(a_bin_stays_small_while_its_k_mers_are_few)
{
    enum { K = 5, CANONICAL = 512, SENT = 20000, LENGTH = 30 };
    set.k = K;
    uint64_t seed = 1, total = 0;
    for (int i = 0; i < SENT; i++) {
        super_kmer entry = super_kmer_make(random_below(&seed, UINT64_C(1) << 2 * LENGTH), LENGTH);
        entry.copies = 1;
        bins_add(&set, 0, entry);
    }
    assert_in_range(set.bins[0].capacity, 1, 9 * CANONICAL);

    size_t distinct;
    const kmer_count *counts = bins_take(&set, 0, &distinct);
    assert_int_equal(distinct, CANONICAL);
    for (size_t i = 0; i < distinct; i++)
        total += counts[i].count;
    assert_int_equal(total, SENT * (LENGTH - K + 1));
    bins_clear(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_goes_beyond_32_bits),
        cmocka_unit_test(a_bin_stays_small_while_its_k_mers_are_few),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
