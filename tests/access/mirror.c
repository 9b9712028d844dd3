/* Views between hosts. Rank 0 is never on the last rank's host. */
#include "viewing.h"

#include "access/access.h"
#include "access/cache.h"
#include "access/nest.h"
#include "upc/compiler_support/interface.h"

#include <pthread.h>

enum { LARGE = 256 * 1024, SMALL = 999 }; /* elements */

/* A view, and an address that no other loop has. */
typedef struct loop {
    numbered array;
    view_request request;
    array_view view;
} loop;

static loop loop_over(numbered array, size_t root)
{
    static char forms[100];
    static _Atomic size_t used;
    loop made = {array, .request = request_at(array, root)};
    made.request.reader = &forms[used++];
    return made;
}

static view_outcome try_view(loop *self)
{
    return array_view_open(&self->request, &self->view);
}

static uint32_t read_generally(numbered array, size_t i)
{
    uint32_t value;
    const upl_ptr at = element_of(array, i);
    __upc_read(&value, at.offset, at.rank, sizeof value, __upc_relaxed);
    return value;
}

/* Reads at random until the view opens. Returns how many reads that took. */
static size_t earn(loop *self)
{
    uint64_t seed = 1;
    size_t reads = 0;
    for (; try_view(self) == VIEW_NOT_YET; reads++)
        read_generally(self->array, random_below(&seed, self->array.count));
    assert_int_equal(try_view(self), VIEW_MIRRORED);
    return reads;
}

static bool is_far(upl_ptr pointer)
{
    return map_is_remote(&this_job.map, pointer.rank);
}

static size_t far_index(numbered array)
{
    size_t i = array.count - 1;
    while (!is_far(element_of(array, i)))
        i--;
    return i;
}

TEST(a_mirror_shows_every_element_from_any_ranks_start)
{
    const uint32_t blocks[] = {1, 7, 200};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        const numbered array = new_numbered(20 * SMALL, 12, blocks[i]);
        const unsigned long nest = nest_open(0, NULL, 0);
        for (size_t root = 0; root < blocks[i] * (size_t)upl_ranks(); root += blocks[i]) {
            loop reading = loop_over(array, root);
            earn(&reading);
            assert_shows(array, root, &reading.request, &reading.view, 0);
        }
        nest_close(nest);
        upl_free_all(array.start);
    }
}

/* The whole shares the copy that was made of one part. */
TEST(views_of_one_part_and_of_one_round_share_a_mirror)
{
    const numbered array = new_numbered(SMALL * (size_t)upl_ranks(), 4, SMALL);
    const size_t first = far_index(array) + 1 - SMALL;
    const numbered part = {element_of(array, first), {4, 0}, SMALL};
    loop one = loop_over(part, 0), all = loop_over(array, 0);
    all.request.has_one_round = true;
    const unsigned long nest = nest_open(0, NULL, 0);
    earn(&one);
    earn(&all);
    assert_shows(part, 0, &one.request, &one.view, (uint32_t)first);
    assert_shows(array, 0, &all.request, &all.view, 0);
    assert_ptr_equal(pick(&one.request, &one.view, 0), pick(&all.request, &all.view, (long)first));
    assert_ptr_equal(pick(&all.request, &all.view, upl_rank() * SMALL),
                     upl_local(upl_ptr_part(array.start, upl_rank())));
    nest_close(nest);
    upl_free_all(array.start);
}

TEST(only_a_reader_in_a_nest_gets_a_mirror)
{
    const numbered array = new_numbered(SMALL, 4, 1), on_rank_0 = new_numbered(SMALL, 4, 0);
    loop reading = loop_over(array, 0), indefinite = loop_over(on_rank_0, 0);
    assert_int_equal(try_view(&reading), VIEW_CLOSED);
    assert_int_equal(try_view(&indefinite), is_far(on_rank_0.start) ? VIEW_CLOSED : VIEW_IN_PLACE);
    const unsigned long nest = nest_open(0, NULL, 0);
    earn(&reading);
    reading.request.reader = NULL;
    assert_int_equal(try_view(&reading), VIEW_CLOSED);

    const upl_ptr garbage[] = {UPL_NULL, pointer_to(0, ZONE_SYMMETRIC, 1 << 28)};
    for (size_t i = 0; i < COUNT_OF(garbage); i++) {
        reading = loop_over(array, 0);
        reading.request.root = garbage[i];
        assert_int_equal(try_view(&reading), VIEW_CLOSED);
    }
    nest_close(nest);
    upl_free_all(array.start);
    upl_free_all(on_rank_0.start);
}

TEST(a_biased_root_is_not_taken_for_the_array_that_it_leads_into)
{
    const numbered arrays[] = {new_numbered(SMALL, 40, 1), new_numbered(SMALL, 40, 1)};
    loop before = loop_over(arrays[0], 0), biased = loop_over(arrays[1], 0);
    biased.request.root = upl_ptr_add(arrays[1].start, -SMALL / 2, arrays[1].layout);
    const unsigned long nest = nest_open(0, NULL, 0);
    earn(&before);
    assert_int_equal(try_view(&biased), VIEW_CLOSED);
    nest_close(nest);
    upl_free_all(arrays[0].start);
    upl_free_all(arrays[1].start);
}

TEST(a_halo_earns_no_mirror_and_random_reads_soon_do)
{
    const numbered array = new_numbered(LARGE * (size_t)upl_ranks(), 4, LARGE);
    loop banded = loop_over(array, 0), random = loop_over(array, 0);
    const size_t edge = far_index(array);
    for (int round = 0; round < 20; round++) {
        const unsigned long nest = nest_open(0, NULL, 0);
        for (size_t i = 0; i < 500; i++) {
            read_generally(array, edge - i);
            assert_int_equal(try_view(&banded), VIEW_NOT_YET);
        }
        nest_close(nest);
    }
    const unsigned long nest = nest_open(0, NULL, 0);
    assert_in_range(earn(&random), 10, 500);
    nest_close(nest);
    upl_free_all(array.start);
}

/* It is never read here, so it must be earned again, but ever more seldom. */
TEST(a_mirror_that_paid_is_made_at_once_with_new_values_in_the_same_memory)
{
    const numbered array = new_numbered(SMALL, 4, 1);
    loop reading = loop_over(array, 0);
    const volatile uint32_t *place = NULL;
    size_t earned = 0;
    for (uint32_t round = 0; round < 50; round++) {
        renumber(array, round);
        const unsigned long nest = nest_open(0, NULL, 0);
        earned += earn(&reading) > 0;
        assert_shows(array, 0, &reading.request, &reading.view, round);
        if (round == 0)
            place = pick(&reading.request, &reading.view, (long)far_index(array));
        assert_ptr_equal(pick(&reading.request, &reading.view, (long)far_index(array)), place);
        nest_close(nest);
    }
    assert_in_range(earned, 2, 4);
    upl_free_all(array.start);
}

TEST(an_allocation_that_is_remade_larger_is_not_mistaken_for_the_old)
{
    numbered array = new_numbered(30 * SMALL, 4, 1);
    loop reading = loop_over(array, 0);
    for (size_t times = 30; times <= 60; times += 30) {
        upl_free_all(array.start);
        reading.array = array = new_numbered(times * SMALL, 4, 1);
        assert_int_equal(array.start.offset, reading.request.root.offset);
        const unsigned long nest = nest_open(0, NULL, 0);
        earn(&reading);
        assert_shows(array, 0, &reading.request, &reading.view, 0);
        nest_close(nest);
    }
    upl_free_all(array.start);
}

TEST(the_threads_own_changes_show_in_its_view_and_its_general_reads)
{
    const numbered array = new_numbered(SMALL * (size_t)upl_ranks(), 4, SMALL);
    loop reading = loop_over(array, 0);
    const size_t last = far_index(array);
    const unsigned long nest = nest_open(0, NULL, 0);
    if (upl_rank() == 0) {
        read_generally(array, last);
        earn(&reading);
        upl_put_u32(element_of(array, last), 77, UPL_RELAXED);
        upl_fill(element_of(array, last - 3), 1, 2 * sizeof(uint32_t));
        const uint32_t expected[] = {77, (uint32_t)last - 1, 0x01010101, 0x01010101,
                                     (uint32_t)last - 4};
        for (size_t i = 0; i < COUNT_OF(expected); i++) {
            assert_int_equal(*pick(&reading.request, &reading.view, (long)(last - i)), expected[i]);
            assert_int_equal(read_generally(array, last - i), expected[i]);
        }
        for (int i = 0; i < 100; i++)
            upl_fill(element_of(array, last), i, sizeof(uint32_t));
        assert_int_equal(*pick(&reading.request, &reading.view, (long)last), 99 * 0x01010101);
        assert_int_equal(try_view(&reading), VIEW_CLOSED);
    }
    nest_close(nest);
    upl_free_all(array.start);
}

/* The last rank answers each of rank 0's requests, which is made after its mirror. */
TEST(polling_ends_through_a_view_and_through_general_reads)
{
    const numbered array = new_numbered((size_t)upl_ranks(), 8, 1);
    const size_t last = array.count - 1;
    const upl_ptr answer = element_of(array, last), request = upl_ptr_add_bytes(answer, 4);
    for (uint32_t value = 100; upl_rank() == (int)last && value <= 101; value++) {
        upl_wait_u32(request, UPL_EQ, value);
        upl_put_u32(answer, value, UPL_RELAXED);
    }
    if (upl_rank() == 0) {
        loop reading = loop_over(array, 0);
        const unsigned long nest = nest_open(0, NULL, 0);
        earn(&reading);
        const array_view first = reading.view;
        upl_put_u32(request, 100, UPL_RELAXED);
        while (*pick(&reading.request, &first, (long)last) != 100)
            assert_int_equal(try_view(&reading), VIEW_MIRRORED);
        upl_put_u32(request, 101, UPL_RELAXED);
        while (read_generally(array, last) != 101) {}
        assert_int_equal(*pick(&reading.request, &first, (long)last), 101);
        nest_close(nest);
    }
    upl_free_all(array.start);
}

static void *read_in_thread(void *array)
{
    loop reading = loop_over(*(numbered *)array, 0);
    const unsigned long nest = nest_open(0, NULL, 0);
    earn(&reading);
    assert_shows(reading.array, 0, &reading.request, &reading.view, 0);
    nest_close(nest);
    return NULL;
}

TEST(threads_have_their_own_mirrors_and_give_the_memory_back)
{
    numbered array = new_numbered(20 * SMALL, 4, 3);
    const uint64_t before = this_job.access->mirror_bytes;
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_in_thread, &array), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(this_job.access->mirror_bytes, before);
    upl_free_all(array.start);
}

TEST(a_mirror_beyond_the_budget_is_refused)
{
    const numbered array = new_numbered(LARGE * (size_t)upl_ranks(), 16, 1);
    loop reading = loop_over(array, 0);
    this_job.access->mirror_bytes += 62 * MIB;
    const unsigned long nest = nest_open(0, NULL, 0);
    for (uint64_t seed = 1; try_view(&reading) == VIEW_NOT_YET;)
        read_generally(array, random_below(&seed, array.count));
    assert_int_equal(try_view(&reading), VIEW_CLOSED);
    nest_close(nest);
    this_job.access->mirror_bytes -= 62 * MIB;
    upl_free_all(array.start);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_allocation_that_is_remade_larger_is_not_mistaken_for_the_old),
        cmocka_unit_test(a_mirror_shows_every_element_from_any_ranks_start),
        cmocka_unit_test(views_of_one_part_and_of_one_round_share_a_mirror),
        cmocka_unit_test(only_a_reader_in_a_nest_gets_a_mirror),
        cmocka_unit_test(a_biased_root_is_not_taken_for_the_array_that_it_leads_into),
        cmocka_unit_test(a_halo_earns_no_mirror_and_random_reads_soon_do),
        cmocka_unit_test(a_mirror_that_paid_is_made_at_once_with_new_values_in_the_same_memory),
        cmocka_unit_test(the_threads_own_changes_show_in_its_view_and_its_general_reads),
        cmocka_unit_test(polling_ends_through_a_view_and_through_general_reads),
        cmocka_unit_test(threads_have_their_own_mirrors_and_give_the_memory_back),
        cmocka_unit_test(a_mirror_beyond_the_budget_is_refused),
    };
    ranks_join();
    __upc_join(0, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
