/* How jobs with open files end. The jobs are in scenarios.upc. */
#include "support/run.h"

/* In a folder of its own, where `afterwards` runs if the job succeeds. */
static outcome play(const char *name, const char *afterwards)
{
    return run_shell(
        "folder=$(mktemp -d) && trap 'rm -r \"$folder\"' EXIT && cd \"$folder\" && " UPCRUN
        " -n 2 %s '%s' %s && %s",
        TEST_EMULATOR, TEST_SCENARIOS, name, afterwards);
}

TEST(files_left_open_are_completed_and_closed)
{
    assert_printed(play("left_open", "ls && cat kept"), "kept\nab");
    assert_printed(play("global_exit", "ls"), "kept\n");
}

TEST(a_write_that_fails_at_exit_fails_the_job)
{
    assert_ended(play("left_failing", "true"), 1, "\"/dev/full\" was left open", "No space left");
}

TEST(seeks_that_differ_fail_with_a_message)
{
    assert_ended(play("offset", "true"), 0, "upc_all_fseek",
                 "offset is 1 on thread 1 but 0 on thread 0");
}

TEST(misuse_ends_the_job_with_a_message)
{
    static const struct {
        const char *scenario, *call, *reason;
    } cases[] = {
        {"open_flags", "upc_all_fopen", "flags is 596 on thread 1 but 84 on thread 0"},
        {"hint", "upc_all_fcntl", "key=x on thread 1 but key=y on thread 0"},
        {"count", "upc_all_fwrite_shared", "nmemb is 2 on thread 1 but 1 on thread 0"},
        {"calls", "upc_all_fsync", "thread 0 is in another call"},
        {"barrier", "upc_all_fsync on thread 1", "upc_barrier() on thread 0"},
        {"sync_flags", "upc_all_fread_shared", "flags is 3"},
        {"null_buffer", "upc_all_fread_shared", "a buffer of 3 bytes is null"},
        {"null_handle", "upc_all_fsync", "handle is null"},
        {"stale_handle", "upc_all_fget_size", "was closed"},
        {"second_async", "upc_all_fread_shared_async", "outstanding on \"kept\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_ended(play(cases[i].scenario, "true"), 1, cases[i].call, cases[i].reason);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_left_open_are_completed_and_closed),
        cmocka_unit_test(a_write_that_fails_at_exit_fails_the_job),
        cmocka_unit_test(seeks_that_differ_fail_with_a_message),
        cmocka_unit_test(misuse_ends_the_job_with_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
