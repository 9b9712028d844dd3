/* Bad arguments get an error, and other misuse ends the program with a message. */
#include "lazy/tables.h"

#define assert_refused(call, status, ...)                                                          \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_mentions(upl_error_message(), __VA_ARGS__);                                         \
    } while (0)

DENSE(overreach)
{
    return index == 0 ? give(result, 0) : (status_of(table, 99), give(result, 1));
}

TEST(bad_tables)
{
    upl_memo *table = NULL;
    const upl_memo_options good = {.result_size = 8, .name = "vast"};
    assert_refused(upl_memo_create(1, NULL, &good, &table), UPL_ERR_ARGUMENT, "function is NULL");
    assert_refused(upl_memo_create_hashed(NULL, &good, &table), UPL_ERR_ARGUMENT,
                   "function is NULL");
    assert_refused(upl_memo_create(1, overreach, NULL, &table), UPL_ERR_ARGUMENT, "options");
    assert_refused(
        upl_memo_create(1, overreach, &(upl_memo_options){.claim = (upl_claim)7}, &table),
        UPL_ERR_ARGUMENT, "claim is 7");
    assert_refused(
        upl_memo_create(1, overreach, &(upl_memo_options){.result_size = SIZE_MAX}, &table),
        UPL_ERR_LIMIT, "4 GiB");
    const size_t counts[] = {(size_t)1 << 40, (size_t)1 << 60, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        assert_refused(upl_memo_create(counts[i], overreach, &good, &table), UPL_ERR_MEMORY,
                       "\"vast\"", "hashed");
    assert_null(table);
}

TEST(bad_demands)
{
    upl_memo *table = new_table(2, overreach, UPL_CLAIM_EAGER),
             *empty = new_table(0, overreach, UPL_CLAIM_LAZY);
    uint64_t value = value_of(table, 0);
    assert_refused(status_of(NULL, 0), UPL_ERR_ARGUMENT, "table is NULL");
    assert_refused(status_of(table, 2), UPL_ERR_ARGUMENT, "index 2", "2 cells of \"t\"");
    assert_refused(status_of(empty, 0), UPL_ERR_ARGUMENT, "index 0", "0 cells");
    assert_refused(upl_memo_get(table, 0, &value, 4), UPL_ERR_ARGUMENT, "8 bytes, not 4");
    assert_refused(upl_memo_get_hashed(table, "a", 1, &value, 8), UPL_ERR_ARGUMENT, "is dense");
    assert_refused(upl_memo_tail(table, 0), UPL_ERR_STATE, "upl_memo_tail", "not the function");
    assert_refused(status_of(table, 1), UPL_ERR_ARGUMENT, "index 99");
    assert_refused(upl_demand(&(upl_cell){0}, NULL, NULL, NULL), UPL_ERR_ARGUMENT,
                   "function is NULL");
    assert_refused(upl_pool_set_size(-1), UPL_ERR_ARGUMENT, "size is -1");
    upl_memo_destroy(table);
    upl_memo_destroy(empty);
}

static void spark_outside(void)
{
    upl_memo_spark(new_table(2, overreach, UPL_CLAIM_EAGER), 2);
}

static upl_status nothing(UNUSED void *context, UNUSED void *result)
{
    return UPL_OK;
}

static void end_twice(void)
{
    upl_spark spark;
    upl_spark_begin(&spark, nothing, NULL, NULL);
    upl_spark_discard(&spark);
    upl_check(upl_spark_demand(&spark));
}

static void leave_a_spark(UNUSED int number)
{
    static upl_spark spark;
    upl_spark_begin(&spark, nothing, NULL, NULL);
}

static void never_end(void)
{
    run_together(1, leave_a_spark);
}

TEST(bad_sparks)
{
    assert_ended(run_scenario(0, "spark_outside"), 1, "upl_memo_spark", "index 2");
    assert_ended(run_scenario(0, "end_twice"), 1, "upl_spark_demand", "has ended");
    assert_ended(run_scenario(0, "never_end"), 1, "a spark that it had not ended");
}

DENSE(destroy_own_table)
{
    upl_memo_destroy(table);
    return UPL_OK;
}

static void destroy_from_within(void)
{
    value_of(new_table(1, destroy_own_table, UPL_CLAIM_EAGER), 0);
}

TEST(a_table_destroyed_by_its_own_function)
{
    assert_ended(run_scenario(0, "destroy_from_within"), 1, "\"t\" would wait for itself");
}

TEST(bad_settings)
{
    const char *program = scenario_program();
    assert_ended(run_shell("UPLAND_POOL_SIZE=two %s end_twice", program), 1, "UPLAND_POOL_SIZE",
                 "\"two\"");
    assert_ended(run_shell("UPLAND_POOL_SIZE=9999 %s end_twice", program), 1, "UPLAND_POOL_SIZE",
                 "1024");
    assert_ended(run_shell("UPLAND_LAZY_DEPTH=-1 %s end_twice", program), 1, "UPLAND_LAZY_DEPTH",
                 "\"-1\"");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(spark_outside),
        SCENARIO(end_twice),
        SCENARIO(never_end),
        SCENARIO(destroy_from_within),
    };
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_tables),   cmocka_unit_test(bad_demands),
        cmocka_unit_test(bad_sparks),   cmocka_unit_test(a_table_destroyed_by_its_own_function),
        cmocka_unit_test(bad_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
