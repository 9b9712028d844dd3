/* Single cells, and UPL_ONCE. */
#include "lazy/tables.h"

#include <string.h>

enum { CELLS = 20000 };

typedef struct wide {
    uint64_t words[5];
} wide;

static struct {
    upl_cell cell;
    wide value;
    int runs;
} all[CELLS];

static upl_status fill(void *context, void *result)
{
    size_t index = (size_t)context;
    all[index].runs++;
    if (index % 256 == 0)
        sched_yield();
    *(wide *)result = (wide){{index, 1, 2, 3, ~index}};
    return UPL_OK;
}

static void demand_all(UNUSED int number)
{
    for (size_t i = 0; i < CELLS; i++) {
        assert_ok(upl_demand(&all[i].cell, fill, (void *)i, &all[i].value));
        assert_true(all[i].value.words[0] == i && all[i].value.words[4] == ~i);
    }
}

/* It comes first, so these are the process's first calls. */
TEST(racing_demands_run_each_function_once)
{
    run_together(8, demand_all);
    for (size_t i = 0; i < CELLS; i++)
        assert_int_equal(all[i].runs, 1);
    assert_int_equal(COUNTED(entries), CELLS);
    assert_int_equal(COUNTED(claims), CELLS);
}

TEST(a_zeroed_cell_is_empty_again)
{
    memset(&all[1].cell, 0, sizeof all[1].cell);
    demand_all(0);
    assert_int_equal(all[1].runs, 2);
    assert_int_equal(all[2].runs, 1);
}

static atomic_bool has_begun, may_finish;
static int initialisations;

static void initialise(void)
{
    has_begun = true;
    AWAIT(may_finish);
    initialisations++;
}

static void use_initialised(UNUSED int number)
{
    UPL_ONCE(initialise);
    assert_int_equal(initialisations, 1);
}

TEST(once_makes_latecomers_sleep_until_it_is_done)
{
    partner first, later[3];
    partner_start(&first, use_initialised, 0);
    AWAIT(has_begun);
    for (size_t i = 0; i < COUNT_OF(later); i++)
        partner_start_blocked(&later[i], use_initialised, 0);
    may_finish = true;
    for (size_t i = 0; i < COUNT_OF(later); i++)
        partner_join(&later[i]);
    partner_join(&first);
    use_initialised(0);
}

static upl_status refuse(UNUSED void *context, UNUSED void *result)
{
    return upl_fail("refused");
}

static int preparations;

static void prepare(void)
{
    preparations++;
}

static upl_status fail_then_prepare(UNUSED void *context, UNUSED void *result)
{
    assert_int_equal(upl_demand(&(upl_cell){0}, refuse, NULL, NULL), UPL_ERR_FAILED);
    assert_int_equal(UPL_ONCE(prepare), UPL_OK);
    return UPL_OK;
}

TEST(once_runs_even_within_a_function_that_is_failing)
{
    assert_int_equal(upl_demand(&(upl_cell){0}, fail_then_prepare, NULL, NULL), UPL_ERR_FAILED);
    assert_int_equal(preparations, 1);
}

static void need_itself(void)
{
    assert_int_equal(UPL_ONCE(need_itself), UPL_ERR_CYCLE);
    assert_mentions(upl_error_message(), "depends on itself: cell 0x");
}

TEST(a_recursive_once_is_a_cycle)
{
    need_itself();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(racing_demands_run_each_function_once),
        cmocka_unit_test(a_zeroed_cell_is_empty_again),
        cmocka_unit_test(once_makes_latecomers_sleep_until_it_is_done),
        cmocka_unit_test(once_runs_even_within_a_function_that_is_failing),
        cmocka_unit_test(a_recursive_once_is_a_cycle),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
