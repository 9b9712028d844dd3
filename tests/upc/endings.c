/* How UPC jobs end: by upc_global_exit, or by misuse. The jobs are in scenarios.upc. */
#include "support/run.h"

#include <stdlib.h>

static outcome play(const char *options, const char *name)
{
    return run_shell("exec " UPCRUN " -n 2 %s %s '%s' %s", options, TEST_EMULATOR, TEST_SCENARIOS,
                     name);
}

static void check_exit(outcome result, int status)
{
    assert_int_equal(result.status, status);
    assert_string_equal(result.out, "unflushed\nunflushed\n");
}

TEST(global_exit_flushes_and_ends_every_thread)
{
    check_exit(play("", "exit_0"), 0);
    check_exit(play("", "exit_3"), 3);
}

TEST(global_exit_reaches_other_hosts)
{
    const char *two_hosts = "--hosts h0,h1 --no-bind";
    check_exit(play(two_hosts, "exit_0"), 0);
    check_exit(play(two_hosts, "exit_3"), 3);
}

TEST(misuse_ends_the_job_with_a_message)
{
    static const struct {
        const char *scenario, *call, *reason;
    } cases[] = {
        {"null_read", "a shared read", "null"},
        {"null_write", "a shared write", "null"},
        {"null_update", "a shared read", "null"},
        {"unlock_unheld", "upc_unlock", "hold"},
        {"lock_twice", "upc_lock", "already"},
        {"wait_alone", "upc_wait", "notif"},
        {"notify_twice", "upc_notify", "wait"},
        {"mismatch", "(id 0)", "(id 1)"},
        {"no_such_thread", "upc_affinitysize", "there is no thread 2"},
        {"no_such_owner", "upc_thread_info", "there is no thread 2"},
        {"invented_handle", "upc_sync", "never given the handle 0x1234"},
        {"foreign_handle", "upc_sync", "never given the handle 0x10000000000"},
        {"spent_handle", "upc_sync_attempt", "0x20000000000 was already synced"},
        {"long_spent_handle", "upc_sync_attempt", "0x20000000000 was already synced"},
        {"misaligned_atomic", "bupc_atomicI_fetchadd_relaxed", "misaligned"},
        {"null_atomic", "bupc_atomicD_read_private", "null"},
        {"contrary_flags", "bupc_sem_alloc", "0x3"},
        {"boolean_count", "bupc_sem_waitN", "cannot count 2"},
        {"null_semaphore", "bupc_sem_post", "null"},
        {"long_double", "upc_all_atomicdomain_alloc", "UPC_LDOUBLE has no atomic operations"},
        {"floating_xor", "upc_all_atomicdomain_alloc", "UPC_DOUBLE does not allow UPC_XOR"},
        {"two_operations", "upc_atomic_relaxed", "not a single operation"},
        {"foreign_operation", "upc_atomic_relaxed", "does not allow UPC_XOR"},
        {"no_fetch", "upc_atomic_relaxed", "fetch_ptr must not be null"},
        {"no_operand", "upc_atomic_relaxed", "operand1 must not be null"},
        {"extra_operand", "upc_atomic_relaxed", "operand2 must be null"},
        {"freed_domain", "upc_atomic_relaxed", "was freed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_ended(play("", cases[i].scenario), 1, cases[i].call, cases[i].reason);
}

int main(void)
{
    const struct CMUnitTest one_host[] = {
        cmocka_unit_test(global_exit_flushes_and_ends_every_thread),
        cmocka_unit_test(misuse_ends_the_job_with_a_message),
    };
    const struct CMUnitTest two_hosts[] = {cmocka_unit_test(global_exit_reaches_other_hosts)};
    return getenv("TEST_HAS_HOSTS") ? cmocka_run_group_tests(two_hosts, NULL, NULL)
                                    : cmocka_run_group_tests(one_host, NULL, NULL);
}
