/* What a job makes of the guest's card and of its limits. */
#include "net/pair.h"

enum { BYTES = 4 << 20, LARGEST_ROCE_PAYLOAD = 4096 };

/* Root's locked memory is limited only once it has given up this capability. */
#define UNDER_LIMIT(options)                                                                       \
    "setpriv --bounding-set -ipc_lock sh -c 'ulimit " options " && exec \"$@\"' sh"

static void put_much(void)
{
    static char bytes[BYTES];
    upl_check(upl_init());
    upl_ptr words = new_words(BYTES / sizeof(uint64_t));
    bytes[BYTES - 1] = 1;
    upl_put(word_of(words, FAR - upl_rank(), 0), bytes, BYTES);
    upl_barrier();
    assert_memory_equal(upl_local(word_of(words, upl_rank(), 0)), bytes, BYTES);
}

static outcome run_job(const char *wrapper)
{
    return run_shell(UPCRUN " -n 2 --hosts h0,h1 --no-bind %s %s put_much", wrapper,
                     scenario_program());
}

static uint64_t packets_received(void)
{
    return strtoull(run_shell("cat /sys/class/infiniband/rxe0/ports/1/hw_counters/rcvd_pkts").out,
                    NULL, 10);
}

TEST(the_guest_has_two_numa_nodes)
{
    assert_printed(run_shell("cat /sys/devices/system/node/has_memory"), "0-1\n");
}

TEST(the_card_carries_the_data_when_tcp_is_allowed_too)
{
    uint64_t before = packets_received();
    assert_printed(run_job("env -u UCX_TLS"), "");
    assert_true(packets_received() - before >= 2 * BYTES / LARGEST_ROCE_PAYLOAD);
}

TEST(a_low_soft_limit_on_locked_memory_is_raised)
{
    assert_printed(run_job(UNDER_LIMIT("-S -l 64")), "");
}

TEST(a_low_hard_one_is_named)
{
    const char *wrappers[] = {UNDER_LIMIT("-l 0"), UNDER_LIMIT("-l 64"), UNDER_LIMIT("-l 8192")};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        outcome result = run_job(wrappers[i]);
        assert_mentions(result.err, "raise ulimit -l");
        assert_int_equal(result.status, 1);
    }
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(put_much)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_guest_has_two_numa_nodes),
        cmocka_unit_test(the_card_carries_the_data_when_tcp_is_allowed_too),
        cmocka_unit_test(a_low_soft_limit_on_locked_memory_is_raised),
        cmocka_unit_test(a_low_hard_one_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
