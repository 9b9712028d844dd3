/* Far more ranks than cores. */
#include "support/run.h"

#include <signal.h>
#include <stdio.h>

static void pass_numbers_around(void)
{
    const upl_layout layout = {sizeof(int32_t), 1};
    upl_ptr array;
    upl_check(upl_init());
    upl_check(upl_alloc_all((size_t)upl_ranks(), layout, &array));
    upl_put_i32(upl_ptr_part(array, (upl_rank() + 1) % upl_ranks()), upl_rank(), UPL_RELAXED);
    upl_barrier();
    int32_t received = upl_get_i32(upl_ptr_part(array, upl_rank()), UPL_RELAXED);
    printf("sum %d\n", upl_reduce_i32(received, UPL_ADD));
}

/* upcrun needs more descriptors than this soft limit. */
TEST(a_job_of_256_ranks_works)
{
    outcome result =
        run_shell("ulimit -Sn 256 && " UPCRUN " -n 256 %s pass_numbers_around", scenario_program());
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
    assert_int_equal(occurrences(result.out, "sum 32640\n"), 256);
}

static void lose_one_rank(void)
{
    upl_check(upl_init());
    if (upl_rank() == 200)
        raise(SIGKILL);
    upl_barrier();
}

TEST(one_death_ends_them_all_with_one_message)
{
    assert_ended(run_scenario(256, "lose_one_rank"), 128 + SIGKILL, "rank 200");
}

TEST(too_few_descriptors_are_explained)
{
    assert_ended(
        run_shell("ulimit -n 64 && " UPCRUN " -n 256 %s pass_numbers_around", scenario_program()),
        125, "ulimit -n");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(pass_numbers_around), SCENARIO(lose_one_rank)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_of_256_ranks_works),
        cmocka_unit_test(one_death_ends_them_all_with_one_message),
        cmocka_unit_test(too_few_descriptors_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
