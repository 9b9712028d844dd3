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

/* An empty asm tells the back end that `found` may be set. It would store to a shared one. */
static bool is_found_touched(const char *directive)
{
    outcome result = run_shell(
        "printf 'shared [9] int a[9 * THREADS];\\nint f(void) { int found = 0;\\n%s\\n"
        "{ for (int i = 0; i < 9; i++) if (a[i]) found = i; } return found; }\\n' > found.upc "
        "&& " UPCC " -fopenmp --keep-c -c found.upc && grep -c 'g\"(found)' found.upc.i",
        directive);
    assert_string_equal(result.err, "");
    return result.status == 0;
}

TEST(quieting_one_stores_to_no_variable_that_threads_share)
{
    assert_true(is_found_touched(""));
    assert_false(is_found_touched("#pragma omp parallel"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(optimised_loops_are_c89),
        cmocka_unit_test(optimised_loops_pass_further_warnings),
        cmocka_unit_test(a_mistake_in_a_body_is_reported_once),
        cmocka_unit_test(quieting_one_stores_to_no_variable_that_threads_share),
    };
    return cmocka_run_group_tests(tests, upcc_setup, scratch_leave);
}
