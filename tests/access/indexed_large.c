/* Index lists on a part of more than 2^32 elements, whose indices do not fit in one run. */
#include "support/fixtures.h"

#define LENGTH (((size_t)1 << 32) + 100)

TEST(indices_that_differ_only_above_32_bits_stay_apart)
{
    static const size_t indices[] = {7, LENGTH - 93, LENGTH - 101, 7, LENGTH - 100, LENGTH - 93};
    static const uint8_t amounts[] = {1, 2, 4, 8, 16, 32};
    static const uint8_t fetched[] = {0, 0, 0, 1, 0, 2}, sums[] = {9, 34, 4, 9, 16, 34};
    upl_index_list list = {UPL_NULL, {1, 0}, LENGTH, indices, COUNT_OF(indices)};
    if (upl_alloc_all(LENGTH, list.layout, &list.array) != UPL_OK)
        skip();
    const upl_domain_u8 domain = {new_domain(UPL_U8, UPL_HINT_DEFAULT)};
    for (int turn = 0; turn < upl_ranks(); turn++, upl_barrier()) {
        if (turn != upl_rank())
            continue;
        uint8_t found[COUNT_OF(indices)];
        upl_atomic_indexed(domain, UPL_ADD, list, amounts, NULL, found);
        assert_memory_equal(found, fetched, sizeof found);
        for (size_t i = 0; i < COUNT_OF(indices); i++) {
            const upl_ptr element = upl_ptr_add(list.array, (ptrdiff_t)indices[i], list.layout);
            assert_int_equal(upl_atomic_get(domain, element, UPL_RELAXED), sums[i]);
        }
        upl_atomic_indexed(domain, UPL_SUB, list, amounts, NULL, NULL);
    }
    upl_free_all(list.array);
    upl_domain_free(domain);
}

int main(void)
{
    ranks_join();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indices_that_differ_only_above_32_bits_stay_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
