/* The optimiser adds no warning, and neither hides nor repeats one. */
#include "upcc/upcc.h"

enum { MISTAKES = 6 }; /* in quiet.upc */

static outcome compile(const char *options)
{
    return run_shell(UPCC " -Wall -Wextra %s -c '" TEST_SOURCE "' -o quiet.o", options);
}

static void assert_quiet(const char *options)
{
    outcome result = compile(options);
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
}

TEST(optimised_loops_are_c89)
{
    assert_quiet("-O2 -std=c89 -pedantic -Wdeclaration-after-statement");
}

TEST(optimised_loops_pass_further_warnings)
{
    assert_quiet("-O3 -T4 -Wshadow -Wconversion -Wcast-qual -Wcast-align -Wvla -Wundef "
                 "-Wmissing-prototypes -Wdouble-promotion -Wswitch-default -Wredundant-decls");
}

TEST(a_mistake_in_a_body_is_reported_once)
{
    outcome result = compile("-O2 '-DMISTAKE={ int idle; if (i < sizeof i) i + 1; }'");
    assert_int_equal(result.status, 0);
    assert_int_equal(occurrences(result.err, "[-Wunused-variable]"), MISTAKES);
    assert_int_equal(occurrences(result.err, "[-Wsign-compare]"), MISTAKES);
    assert_int_equal(occurrences(result.err, "[-Wunused-value]"), MISTAKES);
    assert_int_equal(occurrences(result.err, "warning:"), 3 * MISTAKES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(optimised_loops_are_c89),
        cmocka_unit_test(optimised_loops_pass_further_warnings),
        cmocka_unit_test(a_mistake_in_a_body_is_reported_once),
    };
    return cmocka_run_group_tests(tests, upcc_setup, scratch_leave);
}
