/* Views in place, on one host. */
#include "viewing.h"

#include "access/tracer.h"

static void assert_opens(numbered array, size_t root, bool has_one_round)
{
    view_request request = request_at(array, root);
    request.has_one_round = has_one_round;
    array_view view;
    assert_int_equal(array_view_open(&request, &view), VIEW_IN_PLACE);
    assert_shows(array, root, &request, &view, 0);
}

TEST(every_element_is_found_from_any_root)
{
    const uint32_t blocks[] = {0, 1, 2, 7, 64, 1000};
    const size_t sizes[] = {4, 12, 256};
    for (size_t i = 0; i < COUNT_OF(blocks) * COUNT_OF(sizes); i++) {
        const numbered array =
            new_numbered(997, sizes[i % COUNT_OF(sizes)], blocks[i / COUNT_OF(sizes)]);
        for (size_t root = 0; root < array.count; root += 83)
            assert_opens(array, root, false);
        upl_free_all(array.start);
    }
}

/* Only one rank touches it before the view opens. */
TEST(a_view_maps_what_the_heap_has_grown_by)
{
    numbered array = {.layout = {1 << 20, 1}, 8 * (size_t)upl_ranks()};
    if (upl_rank() == 0)
        assert_ok(upl_alloc_global(array.count, array.layout, &array.start));
    upl_broadcast(&array.start, sizeof array.start, 0);
    const view_request request = request_at(array, 0);
    array_view view;
    assert_int_equal(array_view_open(&request, &view), VIEW_IN_PLACE);
    for (size_t i = 0; i < array.count; i++)
        assert_int_equal(*pick(&request, &view, (long)i), 0);
    upl_free_all(array.start);
}

TEST(tables_of_one_round_outlast_the_opening_of_others)
{
    enum { ARRAYS = 600 };
    static numbered arrays[ARRAYS];
    static view_request requests[ARRAYS];
    static array_view views[ARRAYS];
    for (uint32_t i = 0; i < ARRAYS; i++) {
        arrays[i] = new_numbered((1 + i % 5) * (size_t)upl_ranks(), 8, 1 + i % 5);
        requests[i] = request_at(arrays[i], 0);
        requests[i].has_one_round = true;
        assert_int_equal(array_view_open(&requests[i], &views[i]), VIEW_IN_PLACE);
    }
    for (size_t i = 0; i < ARRAYS; i++) {
        assert_shows(arrays[i], 0, &requests[i], &views[i], 0);
        assert_opens(arrays[i], 0, true);
    }
}

TEST(a_bad_root_does_not_open)
{
    const numbered array = new_numbered(100, 8, 4);
    const uint64_t good = array.start.offset;
    const upl_ptr roots[] = {UPL_NULL,
                             {good, (uint32_t)upl_ranks(), 0},
                             {good + 1, 0, 0},
                             {good + (UINT64_C(1) << 40), 0, 0},
                             {UINT64_MAX - 7, 0, 0}};
    array_view view;
    for (size_t i = 0; i < 2 * COUNT_OF(roots); i++) {
        const view_request request = {roots[i / 2], 8, i % 2 * 4, .alignment = 3};
        assert_int_equal(array_view_open(&request, &view), VIEW_CLOSED);
    }
    const view_request bad_phase = {{good, 0, 4}, 8, 4, .alignment = 3};
    assert_int_equal(array_view_open(&bad_phase, &view), VIEW_CLOSED);
}

TEST(under_a_profile_only_a_ranks_own_part_opens)
{
    static const access_tracer tracer;
    const numbered array = new_numbered(100, 8, 4);
    const view_request whole = request_at(array, 0), first = {array.start, 8, .alignment = 3};
    array_view view;
    this_job.tracer = &tracer;
    const view_outcome outcomes[] = {array_view_open(&whole, &view),
                                     array_view_open(&first, &view)};
    this_job.tracer = NULL;
    assert_int_equal(outcomes[0], VIEW_CLOSED);
    assert_int_equal(outcomes[1], upl_rank() == 0 ? VIEW_IN_PLACE : VIEW_CLOSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_root_does_not_open),
        cmocka_unit_test(every_element_is_found_from_any_root),
        cmocka_unit_test(a_view_maps_what_the_heap_has_grown_by),
        cmocka_unit_test(under_a_profile_only_a_ranks_own_part_opens),
        cmocka_unit_test(tables_of_one_round_outlast_the_opening_of_others),
    };
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
