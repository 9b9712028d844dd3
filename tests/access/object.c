/* Finding the object that a pointer leads into, from every rank. */
#include "access/object.h"
#include "support/ranks.h"
#include "upc/compiler_support/interface.h"

enum { PADDING = 64 };

static upl_ptr spread, next_spread, scalar, on_rank_0;
static struct __upc_static statics[] = {
    {"spread", &spread, .size = 8, .alignment = 8, .count = 64, .block = 4, .row = 64},
    {"scalar", &scalar, .size = 16, .alignment = 16, .count = 1},
    {"next_spread", &next_spread, .size = 8, .alignment = 8, .count = 8, .block = 1, .row = 8},
    {"on_rank_0", &on_rank_0, .size = 4, .alignment = 4, .count = 1000},
};

static int last_rank(void)
{
    return upl_ranks() - 1;
}

static heap_object find(upl_ptr start, int rank, ptrdiff_t bytes)
{
    const upl_ptr pointer = {start.offset + (uint64_t)bytes, (uint32_t)rank, 0};
    heap_object found;
    objects_find(&pointer, 1, &found);
    return found;
}

static void assert_is(heap_object found, upl_ptr start, size_t bytes)
{
    assert_int_equal(found.begin, start.offset);
    assert_in_range(found.end - found.begin, bytes, bytes + PADDING - 1);
    assert_int_equal(found.rank, start.rank);
}

static void assert_found(upl_ptr start, int rank, size_t bytes)
{
    assert_is(find(start, rank, 0), start, bytes);
    assert_is(find(start, rank, (ptrdiff_t)bytes / 2), start, bytes);
    assert_is(find(start, rank, (ptrdiff_t)bytes - 1), start, bytes);
    assert_false(object_is_known(find(start, rank, -1)));
    const heap_object whole = find(start, rank, 0);
    assert_false(object_is_known(find(start, rank, (ptrdiff_t)(whole.end - whole.begin))));
}

static upl_ptr new_array(size_t bytes)
{
    upl_ptr array;
    assert_ok(upl_alloc_all((size_t)upl_ranks(), (upl_layout){bytes, 1}, &array));
    return array;
}

static upl_ptr from_last_rank(upl_ptr own)
{
    upl_broadcast(&own, sizeof own, last_rank());
    return own;
}

TEST(statics_are_found_with_no_message)
{
    assert_found(spread, last_rank(), 64 * 8);
    assert_found(next_spread, 0, 8 * 8);
    assert_found(scalar, 0, 16);
    assert_found(on_rank_0, 0, 4000);
    heap_object found;
    assert_true(object_find_here(upl_ptr_part(spread, last_rank()), &found));
    assert_true(object_find_here(on_rank_0, &found));
}

/* The second library's object takes the first's memory. */
TEST(an_unloaded_librarys_statics_are_forgotten)
{
    static upl_ptr objects[2];
    static struct __upc_static libraries[] = {
        {"small", &objects[0], .size = 8, .alignment = 8, .count = 100},
        {"large", &objects[1], .size = 8, .alignment = 8, .count = 200}};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        __upc_join(0, &libraries[i], &libraries[i + 1]);
        assert_found(objects[i], 0, libraries[i].count * 8);
        __upc_leave(&libraries[i], &libraries[i + 1]);
    }
    assert_int_equal(objects[0].offset, objects[1].offset);
}

TEST(allocations_are_found_until_they_are_freed)
{
    upl_ptr array = new_array(1 << 20), own;
    assert_ok(upl_alloc(1000, &own));
    const upl_ptr others = from_last_rank(own);
    assert_found(array, last_rank(), 1 << 20);
    assert_found(others, last_rank(), 1000);
    upl_barrier();
    upl_free(own);
    upl_free_all(array);
    upl_barrier();
    assert_false(object_is_known(find(array, 0, 0)));
    assert_false(object_is_known(find(array, 0, 5000)));
    assert_false(object_is_known(find(others, last_rank(), 0)));
    upl_barrier();
}

/* The last two are beyond any walk from the heap's start. */
TEST(a_crowded_heap_gives_the_right_answer_or_none)
{
    enum { SMALL = 5000, LARGE = 1 << 20 };
    static upl_ptr small[SMALL];
    upl_ptr early, late;
    for (size_t i = 0; i < SMALL; i++) {
        assert_ok(upl_alloc(200, &small[i]));
        if (i == 1000)
            assert_ok(upl_alloc(LARGE, &early));
    }
    assert_ok(upl_alloc(LARGE, &late));
    assert_found(from_last_rank(early), last_rank(), LARGE);
    assert_found(from_last_rank(small[SMALL - 1]), last_rank(), 200);
    const upl_ptr far = from_last_rank(late);
    assert_is(find(far, last_rank(), 5000), far, LARGE);
    assert_false(object_is_known(find(far, last_rank(), LARGE - 1)));
    upl_barrier();
    for (size_t i = 0; i < SMALL; i++)
        upl_free(small[i]);
    upl_free(early);
    upl_free(late);
}

TEST(garbage_is_unknown)
{
    const upl_ptr garbage[] = {UPL_NULL,
                               {spread.offset, (uint32_t)upl_ranks(), 0},
                               {UINT64_MAX, 0, 0},
                               pointer_to(0, ZONE_SYMMETRIC, 0),
                               pointer_to(0, ZONE_SYMMETRIC, this_job.memory->zone_size - 8),
                               pointer_to((uint32_t)last_rank(), ZONE_OWN, 1 << 28)};
    heap_object found[COUNT_OF(garbage)];
    objects_find(garbage, COUNT_OF(garbage), found);
    for (size_t i = 0; i < COUNT_OF(garbage); i++)
        assert_false(object_is_known(found[i]));
}

/* Every size that the last rank allocates is a multiple of UNIT, so a wrong answer shows. */
TEST(answers_are_right_while_the_owner_allocates_and_frees)
{
    enum { UNIT = 1024, HEADER = 16, LIVE = 8, ROUNDS = 300 };
    upl_ptr done = new_array(sizeof(uint64_t)), live[LIVE] = {0}, kept;
    assert_ok(upl_alloc(4 * UNIT - HEADER, &kept));
    const upl_ptr base = from_last_rank(kept), flag = upl_ptr_part(done, last_rank());
    uint64_t seed = (uint64_t)upl_rank();
    while (upl_rank() == last_rank() && upl_rank() > 0 && !upl_get_u64(flag, UPL_STRICT)) {
        upl_ptr *slot = &live[random_below(&seed, LIVE)];
        upl_free(*slot);
        assert_ok(upl_alloc(UNIT * (1 + random_below(&seed, 8)) - HEADER, slot));
    }
    for (int round = 0; upl_rank() == 0 && round < ROUNDS; round++) {
        const uint64_t distance = random_below(&seed, 32 * UNIT);
        const heap_object found = find(base, last_rank(), (ptrdiff_t)distance);
        if (distance < 4 * UNIT - HEADER)
            assert_is(found, base, 4 * UNIT - HEADER);
        if (object_is_known(found)) {
            assert_in_range(base.offset + distance, found.begin, found.end - 1);
            assert_int_equal((found.begin - base.offset) % UNIT, 0);
            assert_int_equal((found.end + HEADER - base.offset) % UNIT, 0);
        }
    }
    if (upl_rank() == 0)
        upl_put_u64(flag, 1, UPL_STRICT);
    upl_barrier();
    for (size_t i = 0; i < LIVE; i++)
        upl_free(live[i]);
    upl_free(kept);
    upl_free_all(done);
}

static bool are_apart(upl_ptr a, upl_ptr b)
{
    const bool answer = objects_are_apart(&(pointer_pair){a, b}, 1);
    assert_int_equal(objects_are_apart(&(pointer_pair){b, a}, 1), answer);
    return answer;
}

static upl_ptr private_pointer(const void *address)
{
    return (upl_ptr){(uintptr_t)address, OBJECT_PRIVATE_RANK, 0};
}

TEST(pairs_are_apart_only_in_different_objects)
{
    const upl_ptr a = new_array(4096), b = new_array(4096);
    const upl_ptr within_a = upl_ptr_add_bytes(upl_ptr_part(a, last_rank()), 4000);
    const upl_ptr private_a = private_pointer(upl_local(upl_ptr_part(a, upl_rank())));
    assert_true(are_apart(a, b));
    assert_true(are_apart(upl_ptr_part(a, last_rank()), spread));
    assert_false(are_apart(upl_ptr_add_bytes(b, -1024), b));
    assert_true(are_apart(spread, next_spread));
    assert_true(are_apart(private_a, b));
    assert_true(are_apart(private_pointer(&a), a));
    assert_false(are_apart(a, within_a));
    assert_false(are_apart(private_a, within_a));
    assert_false(are_apart(spread, upl_ptr_add_bytes(spread, 64 * 8)));
    assert_false(are_apart(a, UPL_NULL));
    assert_false(are_apart(private_pointer(&a), private_pointer(&a)));

    pointer_pair many[OBJECTS_AT_ONCE + 1];
    for (size_t i = 0; i < COUNT_OF(many); i++)
        many[i] = (pointer_pair){a, i < OBJECTS_AT_ONCE ? b : within_a};
    assert_true(objects_are_apart(many, OBJECTS_AT_ONCE));
    assert_false(objects_are_apart(many, OBJECTS_AT_ONCE + 1));
    upl_free_all(a);
    upl_free_all(b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statics_are_found_with_no_message),
        cmocka_unit_test(an_unloaded_librarys_statics_are_forgotten),
        cmocka_unit_test(answers_are_right_while_the_owner_allocates_and_frees),
        cmocka_unit_test(allocations_are_found_until_they_are_freed),
        cmocka_unit_test(a_crowded_heap_gives_the_right_answer_or_none),
        cmocka_unit_test(garbage_is_unknown),
        cmocka_unit_test(pairs_are_apart_only_in_different_objects),
    };
    ranks_join();
    __upc_join(0, statics, statics + COUNT_OF(statics));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
