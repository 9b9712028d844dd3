/* What goes over the link, and when. */
#include "net/pair.h"

#include <string.h>

static uint64_t link_counter(const char *name)
{
    char path[64], text[32] = "";
    snprintf(path, sizeof path, "/sys/class/net/eth0/statistics/%s", name);
    FILE *file = fopen(path, "r");
    assert_true(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtoull(text, NULL, 10);
}

enum { UPDATES = 200 * 1000 };

/* Rank 0 updates `target`. Returns what that adds to the counter of its host's link. */
static uint64_t cost_of_updates(upl_hint hint, int target, uint64_t updates, const char *counter)
{
    upl_ptr words = new_words(1);
    upl_domain_u64 domain = new_counters(hint);
    uint64_t cost = link_counter(counter);
    for (uint64_t i = 0; upl_rank() == 0 && i < updates; i++)
        upl_atomic_add(domain, word_of(words, target, 0), 1, UPL_RELAXED);
    upl_fence();
    cost = link_counter(counter) - cost;
    upl_broadcast(&cost, sizeof cost, 0);
    assert_int_equal(upl_get_u64(word_of(words, target, 0), UPL_RELAXED), updates);
    upl_domain_free(domain);
    upl_free_all(words);
    return cost;
}

TEST(another_host_is_reached_by_tcp_and_this_one_by_memory)
{
    upl_ptr words = new_words(1);
    for (int rank = 0; rank < upl_ranks(); rank++)
        assert_int_equal(upl_local(word_of(words, rank, 0)) != NULL,
                         2 * rank / upl_ranks() == 2 * upl_rank() / upl_ranks());
    upl_free_all(words);
    assert_true(cost_of_updates(UPL_HINT_DEFAULT, FAR, UPDATES, "tx_bytes") >= 4 * UPDATES);
    assert_true(cost_of_updates(UPL_HINT_DEFAULT, upl_ranks() / 2 - 1, UPDATES, "tx_bytes") <
                UPDATES / 10);
}

/* In a run, an update is its index. Alone it takes 16 bytes, and its message over 40 more. */
TEST(updates_are_batched_unless_the_hint_forbids)
{
    assert_true(cost_of_updates(UPL_HINT_DEFAULT, FAR, UPDATES, "tx_bytes") < 5 * UPDATES);
    assert_true(cost_of_updates(UPL_HINT_LATENCY, FAR, 1000, "tx_bytes") > 56 * 1000);
}

TEST(a_buffered_update_arrives_while_both_ranks_only_compute)
{
    upl_ptr words = new_words(1);
    for (uint64_t round = 1; round <= 20; round++) {
        if (upl_rank() == 0)
            upl_put_u64(word_of(words, FAR, 0), round, UPL_RELAXED);
        if (upl_rank() == 0 || upl_rank() == FAR)
            compute_until(word_of(words, upl_rank(), 0), round);
        if (upl_rank() == FAR)
            upl_put_u64(word_of(words, 0, 0), round, UPL_RELAXED);
    }
    upl_barrier();
    assert_int_equal(upl_get_u64(words, UPL_RELAXED), 20);
    upl_free_all(words);
}

/* In a long run of updates, those for the sender's own host wait too. */
TEST(so_does_the_end_of_a_long_run_of_updates)
{
    enum { RUN = 5003 };
    upl_ptr words = new_words(1);
    upl_domain_u64 domain = new_counters(UPL_HINT_DEFAULT);
    for (int i = 0; upl_rank() == 0 && i < 2 * RUN; i++)
        upl_atomic_add(domain, word_of(words, i % 2 ? 0 : FAR, 0), 1, UPL_RELAXED);
    if (upl_rank() == 0 || upl_rank() == FAR)
        compute_until(word_of(words, upl_rank(), 0), RUN);
    upl_barrier();
    assert_int_equal(upl_atomic_get(domain, words, UPL_RELAXED), RUN);
    upl_domain_free(domain);
    upl_free_all(words);
}

TEST(nothing_overtakes_the_buffer)
{
    enum { WORDS = 20000 }; /* too many to go in a batch */
    static uint64_t bulk[WORDS];
    upl_ptr words = new_words(WORDS), theirs = word_of(words, FAR - upl_rank(), 0);
    for (uint64_t i = 1; i <= 200; i++) {
        upl_put_u64(theirs, i, UPL_RELAXED);
        if (i % 3 == 0) {
            assert_int_equal(upl_get_u64(theirs, UPL_RELAXED), i);
        } else if (i % 3 == 1) {
            upl_get(bulk, theirs, sizeof bulk);
            assert_int_equal(bulk[0], i);
        } else {
            bulk[0] = 0;
            upl_put(theirs, bulk, sizeof bulk);
            assert_int_equal(upl_get_u64(theirs, UPL_RELAXED), 0);
        }
    }
    upl_free_all(words);
}

TEST(a_non_blocking_put_of_up_to_64_kib_is_not_overtaken)
{
    enum { WORDS = 8192 };
    static uint64_t source[WORDS];
    upl_ptr words = new_words(WORDS), theirs = word_of(words, FAR - upl_rank(), 0);
    for (uint64_t i = 1; i <= 50; i++) {
        source[WORDS - 1] = i;
        upl_handle put = upl_put_nb(theirs, source, sizeof source);
        assert_int_equal(upl_get_u64(word_of(words, FAR - upl_rank(), WORDS - 1), UPL_RELAXED), i);
        upl_sync(put);
    }
    upl_free_all(words);
}

static upl_ptr far_word;
static uint64_t fetched;

static void start_a_get(int number)
{
    (void)number;
    fetched = 0;
    upl_get_nbi(&fetched, far_word, sizeof fetched);
}

TEST(each_way_of_completing_waits_for_the_answer)
{
    upl_ptr words = new_words(1);
    upl_monitor monitor = {0};
    far_word = word_of(words, FAR - upl_rank(), 0);
    upl_put_u64(far_word, 7, UPL_RELAXED);
    for (int way = 0; way < 8; way++) {
        fetched = 0;
        upl_handle handle =
            way < 7 ? upl_get_nb(&fetched, far_word, sizeof fetched) : (upl_handle){0};
        switch (way) {
        case 0: upl_sync(handle); break;
        case 1: AWAIT(upl_test(handle)); break;
        case 2: upl_sync_pending(); break;
        case 3: upl_get_u64(word_of(words, upl_rank(), 0), UPL_STRICT); break;
        case 4: upl_barrier(); break;
        case 5: upl_semaphore_post(&(upl_semaphore){0}); break;
        case 6: upl_monitor_lock(&monitor), upl_monitor_unlock(&monitor); break;
        default: run_together(1, start_a_get); /* its exit */
        }
        assert_int_equal(fetched, 7);
    }
    upl_free_all(words);
}

TEST(a_barrier_ends_while_ranks_compute_between_its_halves)
{
    upl_ptr words = new_words(1);
    upl_barrier_notify(5);
    if (upl_rank() != FAR)
        compute_until(word_of(words, upl_rank(), 0), 1);
    upl_barrier_wait(5);
    for (int rank = 0; upl_rank() == FAR && rank <= FAR; rank++)
        upl_put_u64(word_of(words, rank, 0), 1, UPL_RELAXED);
    upl_barrier();
    assert_int_equal(upl_get_u64(words, UPL_RELAXED), 1);
    upl_free_all(words);
}

TEST(a_long_transfer_goes_in_pieces)
{
    enum { WORDS = 1200 * 1000 };
    static uint64_t sent[WORDS], found[WORDS];
    upl_ptr words = new_words(WORDS), theirs = word_of(words, FAR - upl_rank(), 0);
    for (size_t i = 0; i < WORDS; i++)
        sent[i] = i + 1;
    upl_put(theirs, sent, sizeof sent);
    upl_get(found, theirs, sizeof found);
    upl_barrier();
    assert_int_equal(memcmp(found, sent, sizeof sent), 0);
    assert_int_equal(memcmp(upl_local(word_of(words, upl_rank(), 0)), sent, sizeof sent), 0);
    upl_free_all(words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_host_is_reached_by_tcp_and_this_one_by_memory),
        cmocka_unit_test(updates_are_batched_unless_the_hint_forbids),
        cmocka_unit_test(a_buffered_update_arrives_while_both_ranks_only_compute),
        cmocka_unit_test(so_does_the_end_of_a_long_run_of_updates),
        cmocka_unit_test(nothing_overtakes_the_buffer),
        cmocka_unit_test(a_non_blocking_put_of_up_to_64_kib_is_not_overtaken),
        cmocka_unit_test(each_way_of_completing_waits_for_the_answer),
        cmocka_unit_test(a_barrier_ends_while_ranks_compute_between_its_halves),
        cmocka_unit_test(a_long_transfer_goes_in_pieces),
    };
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
