/* A stalled receiver, and a lossy link. */
#include "net/pair.h"

#include <malloc.h>

static pid_t receiver;
static size_t memory_when_blocked;

static size_t memory_in_use(void)
{
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}

static void resume_when_blocked(int sender)
{
    await_sleep(sender);
    memory_when_blocked = memory_in_use();
    kill(receiver, SIGCONT);
}

/* Unbounded, its records would take 40 MB. */
TEST(a_sender_that_outruns_a_stopped_receiver_waits_and_loses_nothing)
{
    enum { UPDATES = 10 * 1000 * 1000 };
    upl_ptr words = new_words(1);
    upl_domain_u64 domain = new_counters(UPL_HINT_DEFAULT);
    receiver = process_of(FAR);
    if (upl_rank() == 0) {
        partner watcher;
        size_t before = memory_in_use();
        stop_process(receiver);
        partner_start(&watcher, resume_when_blocked, gettid());
        for (int i = 0; i < UPDATES; i++)
            upl_atomic_add(domain, word_of(words, FAR, 0), 1, UPL_RELAXED);
        partner_join(&watcher);
        assert_true(memory_when_blocked < before + (16 << 20));
    }
    upl_barrier();
    assert_int_equal(upl_get_u64(word_of(words, FAR, 0), UPL_RELAXED), UPDATES);
}

/* Each test of a word sends what the thread has queued, so no queue or batch ever fills. Unbounded,
 * its batches would take 80 MB. On a contended core it sends only full ones, which must still use
 * up the credit. */
TEST(so_does_one_that_trickles)
{
    enum { UPDATES = 200 * 1000 };
    upl_ptr words = new_words(1);
    upl_domain_u64 domain = new_counters(UPL_HINT_DEFAULT);
    if (upl_rank() == 0) {
        partner watcher;
        size_t before = memory_in_use();
        stop_process(receiver);
        partner_start(&watcher, resume_when_blocked, gettid());
        for (int i = 0; i < UPDATES; i++) {
            upl_atomic_add_nbi(domain, word_of(words, FAR, 0), 1, NULL, UPL_RELAXED);
            if (!watcher.has_finished)
                upl_timed_wait_u64(words, UPL_NE, 0, 0);
        }
        partner_join(&watcher);
        assert_true(memory_when_blocked < before + (16 << 20));
    }
    upl_barrier();
    assert_int_equal(upl_get_u64(word_of(words, FAR, 0), UPL_RELAXED), UPDATES);
}

static atomic_int gets_started;

static void resume_when_gets_block(int sender)
{
    await_sleep(sender);
    assert_in_range(gets_started, 1, 40);
    kill(receiver, SIGCONT);
}

/* Their requests are tiny, but the owner must hold their results. */
TEST(non_blocking_gets_are_limited_by_their_results)
{
    static char bytes[64 * 1024];
    upl_ptr words = new_words(sizeof bytes / 8);
    if (upl_rank() == 0) {
        partner watcher;
        stop_process(receiver);
        partner_start(&watcher, resume_when_gets_block, gettid());
        for (; gets_started < 1000; gets_started++)
            upl_get_nbi(bytes, word_of(words, FAR, 0), sizeof bytes);
        upl_sync_pending();
        partner_join(&watcher);
    }
    upl_free_all(words);
}

TEST(totals_are_exact_with_one_packet_in_a_hundred_lost)
{
    enum { WORDS = 1 << 15, ROUNDS = 100, UPDATES = 10000 };
    static uint64_t copy[WORDS];
    upl_ptr words = new_words(WORDS);
    upl_domain_u64 domain = new_counters(UPL_HINT_DEFAULT);
    assert_printed(
        run_shell("nft 'add table t; add chain t c { type filter hook input priority 0; }; "
                  "add rule t c iifname eth0 numgen inc mod 100 == 99 counter drop'"),
        "");
    uint64_t seed = (uint64_t)upl_rank();
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < UPDATES; i++)
            upl_atomic_add(domain, word_of(words, FAR - upl_rank(), random_below(&seed, WORDS)), 1,
                           UPL_RELAXED);
        uint64_t total = 0;
        upl_get(copy, word_of(words, FAR - upl_rank(), 0), sizeof copy);
        for (size_t i = 0; i < WORDS; i++)
            total += copy[i];
        assert_int_equal(total, round * UPDATES);
    }
    upl_barrier();
    assert_printed(run_shell("nft list ruleset | grep -c 'packets [1-9]' && nft flush ruleset"),
                   "1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sender_that_outruns_a_stopped_receiver_waits_and_loses_nothing),
        cmocka_unit_test(so_does_one_that_trickles),
        cmocka_unit_test(non_blocking_gets_are_limited_by_their_results),
        cmocka_unit_test(totals_are_exact_with_one_packet_in_a_hundred_lost),
    };
    setenv("UPLAND_WATCH_WAITS", "no", 1); /* for await_sleep */
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
