/* The comparison of random loops can fail, and then names the loop. */
#include "support/run.h"

static outcome compare_with(const char *flags)
{
    return run_shell("'" TEST_RANDOM_LOOPS "' -n2 -f '-O0 %s' 1-4", flags);
}

static void assert_blames_third(outcome result, const char *message)
{
    assert_int_equal(result.status, 1);
    assert_mentions(result.out, message, "void loop_3(", ": 1 failed");
    assert_int_equal(occurrences(result.out, "/* seed "), 1);
}

TEST(one_wrong_bit_of_an_array_is_found)
{
    assert_blames_third(compare_with("-DSPOIL_ARRAY=3"), "seed 3 differs");
}

TEST(a_wrong_private_result_is_found)
{
    assert_blames_third(compare_with("-DSPOIL_RESULT=3"), "seed 3 differs");
}

TEST(a_crash_is_traced_to_its_loop)
{
    assert_blames_third(compare_with("-DCRASH=3"), "seed 3 did not finish");
}

TEST(a_compiler_error_is_traced_to_its_loop)
{
    assert_blames_third(compare_with("-Dloop_3=+"), "seed 3 does not compile");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_wrong_bit_of_an_array_is_found),
        cmocka_unit_test(a_wrong_private_result_is_found),
        cmocka_unit_test(a_crash_is_traced_to_its_loop),
        cmocka_unit_test(a_compiler_error_is_traced_to_its_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
