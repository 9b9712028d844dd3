/* What is slow must not be taken for dead. The timeout is 1 s, and each delay is twice that. */
#include "net/pair.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DELAY_SECONDS = 2, BYTES = 1 << 20 };

static atomic_bool next_backing_is_slow;

/* It takes the place of libc's, so that a megabyte takes as long as many gigabytes would. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fallocate(int file, int mode, off_t offset, off_t bytes)
{
    if (atomic_exchange(&next_backing_is_slow, false))
        nanosleep(&(struct timespec){DELAY_SECONDS, 0}, NULL);
    return (int)syscall(SYS_fallocate, file, mode, offset, bytes);
}

TEST(a_rank_that_is_serving_a_long_allocation)
{
    upl_ptr array;
    next_backing_is_slow = upl_rank() == FAR;
    upl_barrier();
    if (upl_rank() == 0)
        assert_ok(upl_alloc_global((size_t)upl_ranks(), (upl_layout){BYTES, 1}, &array));
    upl_barrier();
    assert_false(next_backing_is_slow);
}

/* Both directions are full at once. */
TEST(a_link_that_needs_longer_than_the_timeout_for_one_transfer)
{
    static char bytes[BYTES];
    upl_ptr words = new_words(BYTES / sizeof(uint64_t));
    memset(bytes, 1 + upl_rank(), BYTES);
    assert_printed(run_shell("tc qdisc add dev eth0 root tbf rate %dbps burst 16k latency 20ms",
                             BYTES / DELAY_SECONDS),
                   "");
    upl_barrier();
    upl_put(word_of(words, FAR - upl_rank(), 0), bytes, BYTES);
    upl_barrier();
    memset(bytes, 1 + FAR - upl_rank(), BYTES);
    assert_memory_equal(upl_local(word_of(words, upl_rank(), 0)), bytes, BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_that_is_serving_a_long_allocation),
        cmocka_unit_test(a_link_that_needs_longer_than_the_timeout_for_one_transfer),
    };
    setenv("UPLAND_LINK_TIMEOUT", "1", 1);
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
