/* What mistakes.upc is told, on one host or, with TEST_HAS_HOSTS, on two. */
#include "support/run.h"

#include <stdlib.h>

static outcome play_on(int threads, const char *name)
{
    outcome result = run_shell(UPCRUN " -n %d %s " TEST_EMULATOR " '" TEST_MISTAKES "' %s", threads,
                               getenv("TEST_HAS_HOSTS") ? "--hosts h0,h1 --no-bind" : "", name);
    assert_int_equal(result.status, 1);
    assert_int_equal(occurrences(result.err, "upl_") + occurrences(result.err, "UPL_"), 0);
    return result;
}

static outcome play(const char *name)
{
    return play_on(2, name);
}

TEST(arguments_that_differ_are_named_with_their_values)
{
    assert_mentions(play("permuted").err, "upc_all_permute", "nbytes 4", "nbytes 5");
}

TEST(so_are_flags_calls_and_operations)
{
    assert_mentions(play("flags").err, "upc_all_broadcast", "on both", "on neither");
    assert_mentions(play("bytes").err, "upc_all_broadcast", "nbytes 4", "nbytes 8");
    assert_mentions(play("last_flags").err, "upc_all_broadcast", "on both", "on neither");
    assert_mentions(play("calls").err, "upc_all_gather", "upc_all_exchange");
    assert_mentions(play("operation").err, "upc_all_reduce", "op UPC_ADD", "op UPC_MAX");
    assert_mentions(play("own_root").err, "upc_all_broadcast", "differ: src at shared address 0x");
}

/* Neither has to wait, so both have gone on by the time that it is found. */
TEST(each_thread_s_line_is_given)
{
    if (!TEST_IS_PLAIN)
        skip();
    const char *report = play("own_root").err;
    assert_mentions(report, " on thread 0 at ", " on thread 1 at ");
    assert_int_equal(occurrences(report, "mistakes.upc:"), 2);
}

TEST(threads_that_wait_in_vain_are_told)
{
    assert_mentions(play("other_root").err, "upc_all_broadcast",
                    "differ: src at shared address 0x");
    assert_mentions(play("absent").err, "upc_all_broadcast", "barrier");
}

/* Nobody waits for the other half's data, which may arrive after the final barrier. */
TEST(halves_of_the_job_that_differ_are_found_by_its_end)
{
    assert_mentions(play_on(4, "root_of_host").err, "upc_all_broadcast",
                    "differ: src at shared address 0x");
}

TEST(wrong_arguments_are_named_with_their_values)
{
    assert_mentions(play("affinity").err,
                    "upc_all_scatter: the destination has affinity to thread 1");
    assert_mentions(play("twice").err, "upc_all_permute: elements 0 and 1", "both 0");
    assert_mentions(play("beyond").err, "upc_all_permute: element 1 of the permutation is 2");
    assert_mentions(play("phase").err, "upc_all_prefix_reduceI:", "phase 1", "phase 2");
    assert_mentions(play("two_flags").err, "upc_all_gather: the flags are 0x3");
    assert_mentions(play("bitwise").err, "upc_all_reduceF:", "integer type");
    assert_mentions(play("no_function").err, "upc_all_reduceI:", "func is null");
    assert_mentions(play("outside").err, "upc_all_broadcast:", "outside the heap");
    assert_mentions(play("split").err, "upc_all_exchange:", "inside a barrier");
}

int main(void)
{
    const struct CMUnitTest anywhere[] = {
        cmocka_unit_test(arguments_that_differ_are_named_with_their_values),
        cmocka_unit_test(threads_that_wait_in_vain_are_told),
        cmocka_unit_test(halves_of_the_job_that_differ_are_found_by_its_end),
    };
    /* The launcher takes seconds to end each job across hosts. */
    const struct CMUnitTest one_host[] = {
        cmocka_unit_test(so_are_flags_calls_and_operations),
        cmocka_unit_test(each_thread_s_line_is_given),
        cmocka_unit_test(wrong_arguments_are_named_with_their_values),
    };
    return cmocka_run_group_tests(anywhere, NULL, NULL) +
           (getenv("TEST_HAS_HOSTS") ? 0 : cmocka_run_group_tests(one_host, NULL, NULL));
}
