/* Deep chains of demands, and their limits. */
#include "lazy/tables.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef UPL_IMPL_THREAD_SANITIZER
enum { DEEP = 10 * 1000 }; /* its record of the calls has a fixed size */
#else
enum { DEEP = 1000 * 1000 };
#endif

DENSE(chain)
{
    return index == 0 ? give(result, 0) : give_successor(table, index - 1, result);
}

static void *check_chain(UNUSED void *data)
{
    FOR_EACH_CLAIM (claim) {
        upl_memo *table = new_table(DEEP + 1, chain, claim);
        assert_int_equal(value_of(table, DEEP), DEEP);
        upl_memo_destroy(table);
    }
    return NULL;
}

TEST(a_million_deep_on_the_main_stack)
{
    check_chain(NULL);
}

TEST(a_million_deep_on_the_smallest_stack)
{
    /* A sanitizer's malloc alone takes several KiB. */
    size_t size = (size_t)PTHREAD_STACK_MIN * (TEST_IS_PLAIN ? 1 : 2);
    pthread_attr_t smallest;
    pthread_t thread;
    pthread_attr_init(&smallest);
    assert_int_equal(pthread_attr_setstacksize(&smallest, size), 0);
    assert_int_equal(pthread_create(&thread, &smallest, check_chain, NULL), 0);
    pthread_join(thread, NULL);
}

static upl_status nest(void *levels, void *result)
{
    uint64_t inner = 0;
    upl_cell cell = {0};
    upl_status status =
        levels ? upl_demand(&cell, nest, (void *)((uintptr_t)levels - 1), &inner) : UPL_OK;
    give(result, inner + 1);
    return status;
}

TEST(single_cells_nest_as_deeply)
{
    uint64_t levels = 0;
    assert_ok(nest((void *)DEEP, &levels));
    assert_int_equal(levels, DEEP + 1);
}

DENSE(chain_of_large_frames)
{
    volatile char room[200 << 10];
    for (size_t i = 0; i < sizeof room; i += 1024)
        room[i] = 1;
    upl_status status = chain(table, index, result, context);
    return room[0] == 1 ? status : upl_fail("its stack changed");
}

TEST(each_function_has_room_for_200_kib)
{
    upl_memo *table = new_table(201, chain_of_large_frames, UPL_CLAIM_EAGER);
    assert_int_equal(value_of(table, 200), 200);
    upl_memo_destroy(table);
}

static uint64_t claims_in_chain(size_t cells, upl_dense_function *function)
{
    START_COUNTING();
    upl_memo *table = new_table(cells, function, UPL_CLAIM_LAZY);
    assert_int_equal(value_of(table, cells - 1), cells - 1);
    upl_memo_destroy(table);
    return COUNTED(claims);
}

TEST(many_entries_and_stack_growth_are_pauses)
{
    assert_in_range(claims_in_chain(3000, chain), 3000 - 1024, 3000);
    assert_in_range(claims_in_chain(60, chain_of_large_frames), 20, 60); /* 12 MB deep */
}

static void report_chain(size_t cells, upl_claim claim)
{
    upl_memo *table = new_table(cells, chain, claim);
    upl_status status = status_of(table, cells - 1);
    puts(status == UPL_OK ? "fits" : status == UPL_ERR_LIMIT ? "too deep" : upl_error_message());
    upl_memo_destroy(table);
}

static void reach_the_limit(void)
{
    FOR_EACH_CLAIM (claim) {
        report_chain(2000, claim);
        report_chain(2001, claim);
    }
    puts(upl_error_message());
}

TEST(the_depth_limit_is_an_error)
{
    outcome result = run_shell("UPLAND_LAZY_DEPTH=2000 %s reach_the_limit", scenario_program());
    assert_int_equal(result.status, 0);
    assert_mentions(result.out, "fits\ntoo deep\nfits\ntoo deep\n", "over 2000 deep",
                    "UPLAND_LAZY_DEPTH");
}

static void run_out_of_memory(void)
{
    report_chain(3 * 1000 * 1000, UPL_CLAIM_EAGER);
    report_chain(100 * 1000, UPL_CLAIM_EAGER);
}

TEST(running_out_of_memory_for_stack_is_an_error)
{
    if (!TEST_IS_PLAIN)
        skip();
    outcome result = run_shell("ulimit -v 150000 && %s run_out_of_memory", scenario_program());
    assert_int_equal(result.status, 0);
    assert_mentions(result.out, "no memory for more stack", "\nfits\n");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(reach_the_limit),
        SCENARIO(run_out_of_memory),
    };
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_deep_on_the_main_stack),
        cmocka_unit_test(a_million_deep_on_the_smallest_stack),
        cmocka_unit_test(single_cells_nest_as_deeply),
        cmocka_unit_test(each_function_has_room_for_200_kib),
        cmocka_unit_test(many_entries_and_stack_growth_are_pauses),
        cmocka_unit_test(the_depth_limit_is_an_error),
        cmocka_unit_test(running_out_of_memory_for_stack_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
