/* Misuse of an inline atomic draws the message that the library gives at -O0. */
#include "support/run.h"

#include <stdio.h>

static outcome play(const char *program, const char *mistake, const char *order)
{
    return run_shell("exec " UPCRUN " -n 1 %s '%s' %s %s", TEST_EMULATOR, program, mistake, order);
}

static void compare(const char *mistake, const char *order, const char *call, const char *reason)
{
    char expected[1024];
    outcome plain = play(TEST_MISTAKES_O0, mistake, order);
    assert_ended(plain, 1, call, reason);
    snprintf(expected, sizeof expected, "%s", plain.err);
    outcome optimised = play(TEST_MISTAKES_O2, mistake, order);
    assert_int_equal(optimised.status, 1);
    assert_string_equal(optimised.err, expected);
}

TEST(messages_are_those_of_the_library)
{
    static const struct {
        const char *mistake, *reason;
    } cases[] = {
        {"null_domain", "the domain is null"},
        {"freed_domain", "was freed"},
        {"no_operation", "not a single operation"},
        {"two_operations", "not a single operation"},
        {"unknown_operation", "not a single operation"},
        {"foreign_operation", "does not allow UPC_XOR"},
        {"no_fetch", "fetch_ptr must not be null"},
        {"no_first", "operand1 must not be null"},
        {"no_second", "operand2 must not be null"},
        {"extra_first", "operand1 must be null"},
        {"extra_second", "operand2 must be null"},
        {"null_target", "null"},
        {"misaligned_target", "misaligned"},
        {"distant_target", "heap"},
        {"before_the_zone", "heap"},
        {"wild_thread", "last thread is 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        compare(cases[i].mistake, "", "upc_atomic_relaxed", cases[i].reason);
        compare(cases[i].mistake, "strictly", "upc_atomic_strict", cases[i].reason);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(messages_are_those_of_the_library)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
