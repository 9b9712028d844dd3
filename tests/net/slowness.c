/* What is slow must not be taken for dead. The timeout is 1 s, and each delay is twice that. */
#include "net/pair.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DELAY_SECONDS = 2, BYTES = 1 << 20 };

static void *slow_page;

static void supply_page_slowly(int signal)
{
    (void)signal;
    nanosleep(&(struct timespec){DELAY_SECONDS, 0}, NULL);
    mprotect(slow_page, 1, PROT_READ | PROT_WRITE);
}

/* A page that is long in coming stands for a fill or an allocation of many gigabytes. */
TEST(a_rank_that_is_serving_one_long_request)
{
    upl_ptr words = new_words(BYTES / sizeof(uint64_t));
    char *middle = upl_local(upl_ptr_add_bytes(word_of(words, upl_rank(), 0), BYTES / 2));
    if (upl_rank() == FAR) {
        slow_page = middle - (uintptr_t)middle % (uintptr_t)getpagesize();
        signal(SIGSEGV, supply_page_slowly);
        assert_int_equal(mprotect(slow_page, 1, PROT_NONE), 0);
    }
    upl_barrier();
    if (upl_rank() == 0)
        upl_fill(word_of(words, FAR, 0), 7, BYTES);
    upl_barrier();
    assert_int_equal(*middle, upl_rank() == FAR ? 7 : 0);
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
        cmocka_unit_test(a_rank_that_is_serving_one_long_request),
        cmocka_unit_test(a_link_that_needs_longer_than_the_timeout_for_one_transfer),
    };
    setenv("UPLAND_LINK_TIMEOUT", "1", 1);
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
