/* Waits and signals in a checked file: their bounds are checked, and their races are legal. */
#include "observe/jobs.h"

static upl_ptr begin(void)
{
    upl_check(upl_init());
    return new_words(2);
}

static void mix_every_means(void)
{
    const upl_ptr words = begin(), own = word_of(words, upl_rank(), 0);
    const upl_ptr other = word_of(words, FAR - upl_rank(), 0), inbox = upl_ptr_add_bytes(other, 8);
    const upl_domain_u64 counters = new_counters(UPL_HINT_THROUGHPUT);
    uint64_t item = 1;
    upl_atomic_add_nbi(counters, other, 1, NULL, UPL_RELAXED);
    upl_signal(other, UPL_ADD, 1);
    upl_put_signal(inbox, &item, sizeof item, other, UPL_ADD, 1);
    upl_sync(upl_put_signal_nb(inbox, &item, sizeof item, other, UPL_ADD, 1));
    item++;
    upl_wait_u64(own, UPL_EQ, 4);
    upl_wait_all(&(upl_wait_set){other, 2, UPL_U64, UPL_NE, .value = 0}, UPL_FOREVER);
    upl_barrier();
}

static void signal_after_a_copy(void)
{
    const upl_ptr words = begin(), own = word_of(words, upl_rank(), 0),
                  inbox = upl_ptr_add_bytes(own, 8);
    upl_put_u64(inbox, 6 + (uint64_t)upl_rank(), UPL_RELAXED);
    upl_barrier();
    if (upl_rank() == 0) {
        upl_copy_nbi(inbox, word_of(words, FAR, 1), 8);
        upl_signal(own, UPL_SET, 1);
        upl_wait_u64(own, UPL_EQ, 1);
        printf("%d\n", (int)upl_get_u64(inbox, UPL_RELAXED));
    }
    upl_barrier();
}

static void signal_past_the_end(void)
{
    const upl_ptr words = begin();
    if (upl_rank() == 0)
        upl_signal(word_of(words, FAR, 2), UPL_SET, 1); /* signal */
}

static void put_past_the_end(void)
{
    const upl_ptr words = begin();
    if (upl_rank() == 0)
        upl_put_signal(word_of(words, FAR, 1), "too much", 9, words, UPL_SET, 1); /* put */
}

static void wait_past_the_end(void)
{
    const upl_ptr words = begin();
    if (upl_rank() == 0)
        upl_wait_u32(word_of(words, 0, 2), UPL_EQ, 0); /* one */
}

static void wait_on_too_many(void)
{
    const upl_wait_set set = {begin(), 3, UPL_U64, UPL_EQ, .value = 0};
    if (upl_rank() == 0)
        upl_wait_any(&set, 0); /* set */
}

static void change_a_source(void)
{
    const upl_ptr words = begin();
    uint64_t item = 1;
    upl_put_signal_nbi(word_of(words, FAR, 1), &item, sizeof item, words, UPL_ADD, 1); /* source */
    item += upl_rank() == 0;
    upl_sync_pending();
}

TEST(signals_and_waits_mix_with_atomics)
{
    assert_printed(run_job("", 2, "mix_every_means"), "");
}

TEST(a_signal_delivers_a_withheld_copy_to_its_rank)
{
    assert_printed(run_job("", 2, "signal_after_a_copy"), "7\n");
}

static void assert_found(const char *mistake, const char *mark, const char *words)
{
    char line[16];
    snprintf(line, sizeof line, "%s", strrchr(PLACE(mark), ':'));
    *strchr(line, '\n') = ':';
    assert_ended(run_job("", 2, mistake), 1, line, words);
}

TEST(mistakes_are_found_at_their_lines)
{
    assert_found("signal_past_the_end", "signal", "an atomic operation on 8 bytes");
    assert_found("put_past_the_end", "put", "a write of 9 bytes");
    assert_found("wait_past_the_end", "one", "a read of 4 bytes");
    assert_found("wait_on_too_many", "set", "a read of 24 bytes");
    assert_found("change_a_source", "source", "was changed before its sync");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(mix_every_means),     SCENARIO(signal_after_a_copy),
                                  SCENARIO(signal_past_the_end), SCENARIO(put_past_the_end),
                                  SCENARIO(wait_past_the_end),   SCENARIO(wait_on_too_many),
                                  SCENARIO(change_a_source)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signals_and_waits_mix_with_atomics),
        cmocka_unit_test(a_signal_delivers_a_withheld_copy_to_its_rank),
        cmocka_unit_test(mistakes_are_found_at_their_lines)};
    jobs_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
