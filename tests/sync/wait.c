/* Waits and signals, in a ring: each rank writes to the next. */
#include "net/pair.h"
#include "support/fixtures.h"
#include "support/model.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const upl_comparison comparisons[] = {UPL_EQ, UPL_NE, UPL_LT, UPL_LE, UPL_GT, UPL_GE};

static upl_ptr words;

static upl_ptr own(size_t index)
{
    return word_of(words, upl_rank(), index);
}

static upl_ptr next(size_t index)
{
    return word_of(words, (upl_rank() + 1) % upl_ranks(), index);
}

/* Comparisons */

#define COMPARES(x, comparison, y)                                                                 \
    ((comparison) == UPL_EQ   ? (x) == (y)                                                         \
     : (comparison) == UPL_NE ? (x) != (y)                                                         \
     : (comparison) == UPL_LT ? (x) < (y)                                                          \
     : (comparison) == UPL_LE ? (x) <= (y)                                                         \
     : (comparison) == UPL_GT ? (x) > (y)                                                          \
                              : (x) >= (y))

/* The word's neighbours are all ones, which a read of the wrong width would see. */
#define DEFINE_COMPARING(suffix, tag)                                                              \
    static void compare_##suffix(upl_ptr word, element x, upl_comparison comparison, element y)    \
    {                                                                                              \
        upl_put_u64(word, UINT64_MAX, UPL_RELAXED);                                                \
        upl_put_##suffix(word, x.suffix, UPL_RELAXED);                                             \
        const bool holds = COMPARES(x.suffix, comparison, y.suffix);                               \
        assert_int_equal(upl_timed_wait_##suffix(word, comparison, y.suffix, 0), holds);           \
        upl_wait_set set = {word, 1, tag, comparison, .value = (int64_t)y.suffix};                 \
        assert_int_equal(upl_wait_all(&set, 0), holds);                                            \
        set.value = 0;                                                                             \
        set.values = &y;                                                                           \
        assert_int_equal(upl_wait_any(&set, 0), holds ? 0 : UPL_NO_INDEX);                         \
        if (holds)                                                                                 \
            assert_true(upl_wait_##suffix(word, comparison, y.suffix) == x.suffix);                \
    }
DEFINE_COMPARING(i8, UPL_I8)
DEFINE_COMPARING(u8, UPL_U8)
DEFINE_COMPARING(i16, UPL_I16)
DEFINE_COMPARING(u16, UPL_U16)
DEFINE_COMPARING(i32, UPL_I32)
DEFINE_COMPARING(u32, UPL_U32)
DEFINE_COMPARING(i64, UPL_I64)
DEFINE_COMPARING(u64, UPL_U64)

TEST(each_type_compares_as_in_c)
{
    static void (*const compare[])(upl_ptr, element, upl_comparison, element) = {
        [UPL_I8] = compare_i8,   [UPL_U8] = compare_u8,   [UPL_I16] = compare_i16,
        [UPL_U16] = compare_u16, [UPL_I32] = compare_i32, [UPL_U32] = compare_u32,
        [UPL_I64] = compare_i64, [UPL_U64] = compare_u64};
    words = new_words(1);
    const size_t step = spans_hosts() ? 29 : 1, pairs = MODEL_SAMPLES * MODEL_SAMPLES;
    for (upl_type type = UPL_I8; upl_rank() == 0 && type <= UPL_U64; type++)
        for (size_t i = 0; i < pairs * COUNT_OF(comparisons); i += step)
            compare[type](word_of(words, FAR, 0), model_sample(type, i % MODEL_SAMPLES),
                          comparisons[i / pairs], model_sample(type, i % pairs / MODEL_SAMPLES));
    upl_free_all(words);
}

/* Sets */

enum { MOST_WORDS = 300, MOST_SPACING = 3 };

static void test_a_random_set(uint64_t *seed)
{
    int16_t memory[MOST_WORDS * MOST_SPACING], values[MOST_WORDS];
    int excluded[MOST_WORDS];
    size_t expected[MOST_WORDS], found[MOST_WORDS], satisfied = 0, included = 0;
    const size_t count = random_below(seed, random_below(seed, 2) ? 4 : MOST_WORDS);
    const size_t spacing = 1 + random_below(seed, MOST_SPACING);
    upl_wait_set set = {next(0), count, UPL_I16, comparisons[random_below(seed, 6)], .value = -1};
    set.values = random_below(seed, 2) ? values : NULL;
    set.excluded = random_below(seed, 2) ? excluded : NULL;
    set.stride = spacing == 1 ? 0 : spacing * sizeof *memory;
    for (size_t i = 0; i < COUNT_OF(memory); i++)
        memory[i] = (int16_t)((int)random_below(seed, 3) - 2);
    for (size_t i = 0; i < count; i++) {
        values[i] = (int16_t)((int)random_below(seed, 3) - 2);
        excluded[i] = (int)random_below(seed, 3);
        if (set.excluded && excluded[i])
            continue;
        included++;
        if (COMPARES(memory[i * spacing], set.comparison, set.values ? values[i] : -1))
            expected[satisfied++] = i;
    }
    upl_put(next(0), memory, sizeof memory);

    const uint64_t timeout = satisfied > 0 || included == 0 ? UPL_FOREVER : 0;
    assert_int_equal(upl_wait_all(&set, satisfied == included ? UPL_FOREVER : 0),
                     satisfied == included);
    assert_int_equal(upl_wait_some(&set, found, timeout), satisfied);
    assert_memory_equal(found, expected, satisfied * sizeof *found);
    const size_t any = upl_wait_any(&set, timeout);
    bool is_expected = satisfied == 0 && any == UPL_NO_INDEX;
    for (size_t i = 0; i < satisfied; i++)
        is_expected |= expected[i] == any;
    assert_true(is_expected);
}

TEST(sets_agree_with_a_model)
{
    words = new_words(MOST_WORDS);
    uint64_t seed = (uint64_t)upl_rank();
    for (int round = 0; round < 60; round++)
        test_a_random_set(&seed);
    upl_free_all(words);
}

TEST(any_passes_over_no_word_for_ever)
{
    words = new_words(8);
    const upl_wait_set set = {own(0), 8, UPL_U64, UPL_EQ, .value = 0};
    unsigned returned = 0;
    for (int call = 0; call < 200; call++) {
        returned |= 1U << upl_wait_any(&set, UPL_FOREVER);
        upl_wait_any(&set, UPL_FOREVER); /* which would hide every other word, if they took turns */
    }
    assert_int_equal(returned, 0xff);
    upl_free_all(words);
}

TEST(a_timeout_is_never_early)
{
    enum { TIMEOUT = 3 * 1000 * 1000 };
    words = new_words(2);
    const upl_wait_set set = {next(0), 2, UPL_U64, UPL_NE, .value = 0};
    const uint64_t start = upl_now();
    assert_false(upl_timed_wait_u64(own(0), UPL_NE, 0, TIMEOUT));
    assert_false(upl_wait_all(&set, TIMEOUT));
    assert_int_equal(upl_wait_any(&set, TIMEOUT), UPL_NO_INDEX);
    assert_int_equal(upl_wait_some(&set, (size_t[2]){0}, TIMEOUT), 0);
    assert_true(upl_now() - start >= 4 * (uint64_t)TIMEOUT);
    upl_barrier();
    upl_signal(next(0), UPL_SET, 1);
    assert_true(upl_timed_wait_u64(own(0), UPL_NE, 0, UPL_FOREVER - 1));
    upl_free_all(words);
}

/* Signals */

enum { LARGEST = (9 << 20) + 1, ARRIVED = 0, TAKEN = 1, INBOX = 2 };

static char source[LARGEST];

/* The forms take turns. The last is a plain non-blocking put, and then a signal. */
static void send_in_form(unsigned form, upl_ptr to, size_t bytes, upl_ptr word, uint64_t number)
{
    const upl_op op = number % 2 ? UPL_ADD : UPL_SET;
    const uint64_t value = op == UPL_ADD ? 1 : number;
    switch (form) {
    case 0: upl_put_signal(to, source, bytes, word, op, value); break;
    case 1: upl_put_signal_nb(to, source, bytes, word, op, value); break;
    case 2: upl_put_signal_nbi(to, source, bytes, word, op, value); break;
    default: upl_put_nbi(to, source, bytes), upl_signal(word, op, value);
    }
}

TEST(whoever_sees_the_signal_sees_the_data)
{
    static const size_t sizes[] = {0, 1, 8, 13, 16384, 16385, 65537, 131072, 131073, LARGEST};
    const upl_ptr previous = word_of(words = new_words(INBOX + LARGEST / 8 + 1),
                                     (upl_rank() + upl_ranks() - 1) % upl_ranks(), TAKEN);
    const char *inbox = upl_local(own(INBOX));
    for (uint64_t number = 1; number <= 4 * (COUNT_OF(sizes) - (upl_ranks() > 2)); number++) {
        const size_t bytes = sizes[(number - 1) / 4];
        memset(source, (int)number, bytes);
        send_in_form(number % 4, next(INBOX), bytes, next(ARRIVED), number);
        assert_int_equal(upl_wait_u64(own(ARRIVED), UPL_GE, number), number);
        assert_true(bytes == 0 || inbox[bytes - 1] == (char)number);
        assert_true(all_bytes_are(inbox, bytes, (int)number));
        assert_int_equal(inbox[bytes], 0);
        upl_signal(previous, UPL_ADD, 1);
        upl_wait_u64(own(TAKEN), UPL_EQ, number);
        upl_sync_pending();
    }
    upl_free_all(words);
}

TEST(a_signal_does_not_overtake_a_large_one)
{
    enum { BYTES = 2 << 20 };
    words = new_words(INBOX + BYTES / 8);
    memset(source, 7, BYTES);
    upl_put_signal_nbi(next(INBOX), source, BYTES, next(ARRIVED), UPL_SET, 1);
    upl_put_signal_nbi(next(TAKEN), source, 1, next(ARRIVED), UPL_SET, 2);
    upl_wait_u64(own(ARRIVED), UPL_NE, 0);
    assert_true(all_bytes_are(upl_local(own(INBOX)), BYTES, 7));
    upl_barrier();
    assert_int_equal(upl_get_u64(own(ARRIVED), UPL_RELAXED), 2);

    upl_barrier();
    upl_sync(upl_put_signal_nb(next(INBOX), source, BYTES, next(ARRIVED), UPL_SET, 3));
    assert_int_equal(upl_get_u64(next(ARRIVED), UPL_RELAXED), 3);
    upl_free_all(words);
}

TEST(a_signal_does_not_overtake_a_copy_from_another_rank)
{
    enum { BYTES = 200 * 1000, ORIGINAL = INBOX + BYTES / 8 };
    words = new_words(ORIGINAL + BYTES / 8);
    memset(upl_local(own(ORIGINAL)), 5, BYTES);
    upl_barrier();
    for (uint64_t bytes = 8; bytes <= BYTES; bytes *= BYTES / 8) {
        upl_copy_nbi(own(INBOX), next(ORIGINAL), bytes);
        if (bytes == BYTES)
            upl_signal(own(ARRIVED), UPL_SET, bytes);
        else
            upl_put_signal(own(TAKEN), source, 1, own(ARRIVED), UPL_SET, bytes);
        upl_wait_u64(own(ARRIVED), UPL_EQ, bytes);
        assert_true(all_bytes_are(upl_local(own(INBOX)), bytes, 5));
        upl_sync_pending();
    }
    upl_free_all(words);
}

TEST(the_data_may_go_to_a_third_rank)
{
    enum { BYTES = 100 * 1000 };
    static char copy[BYTES];
    words = new_words(INBOX + BYTES / 8);
    memset(source, 9, BYTES);
    if (upl_rank() == 0)
        upl_put_signal_nbi(word_of(words, FAR, INBOX), source, BYTES,
                           word_of(words, FAR - 1, ARRIVED), UPL_SET, 1);
    if (upl_rank() == FAR - 1) {
        upl_wait_u64(own(ARRIVED), UPL_EQ, 1);
        upl_get(copy, word_of(words, FAR, INBOX), BYTES);
        assert_true(all_bytes_are(copy, BYTES, 9));
    }
    upl_free_all(words);
}

/* A barrier of signals: each worker adds to every rank's count, and waits on its own rank's. */
static void count_rounds(int worker)
{
    (void)worker;
    const uint64_t workers = (uint64_t)worker_count();
    for (uint64_t round = 1; round <= 50; round++) {
        for (int rank = 0; rank < upl_ranks(); rank++)
            upl_signal(word_of(words, rank, round % 2), UPL_ADD, 1);
        assert_int_equal(upl_wait_u64(own(round % 2), UPL_GE, (round + 1) / 2 * workers) / workers,
                         (round + 1) / 2);
    }
}

TEST(threads_of_all_ranks_add_to_one_word)
{
    words = new_words(2);
    run_workers(count_rounds);
    assert_int_equal(upl_get_u64(own(1), UPL_RELAXED), 25 * worker_count());
    upl_free_all(words);
}

/* Sleepers */

enum { SET_SIZE = 40 };
typedef enum sleeper_kind { ON_ONE, ON_ANY, ON_ALL, ON_NEXT_RANKS } sleeper_kind;

/* Each is ended by the last word's becoming 1. */
static void sleep_on(int kind)
{
    const upl_ptr last = (kind == ON_NEXT_RANKS ? next : own)(SET_SIZE - 1);
    const uint64_t values[SET_SIZE] = {[SET_SIZE - 1] = 1};
    const upl_wait_set set = {own(0), SET_SIZE, UPL_U64,
                              UPL_EQ, 1,        .values = kind == ON_ALL ? values : NULL};
    if (kind == ON_ANY)
        assert_int_equal(upl_wait_any(&set, UPL_FOREVER), SET_SIZE - 1);
    else if (kind == ON_ALL)
        assert_true(upl_wait_all(&set, UPL_FOREVER));
    else
        assert_int_equal(upl_wait_u64(last, UPL_NE, 0), 1);
    assert_int_equal(prctl(PR_SET_TIMERSLACK, 0UL), 0); /* the default */
    assert_int_equal(upl_get_u64(last, UPL_RELAXED), 1);
}

static atomic_bool has_slackened;

static void slacken_timers(int signal)
{
    (void)signal;
    has_slackened = syscall(SYS_prctl, PR_SET_TIMERSLACK, 3600UL * 1000 * 1000 * 1000) == 0;
}

/* The kernel may then put off that thread's timers for an hour, so its polls hide no lost wake-up.
 * It must be asleep already: on its way there it may nap for the network's lock. */
static void deepen_sleep(const partner *sleeper)
{
    has_slackened = false;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = slacken_timers}, NULL);
    assert_int_equal(pthread_kill(sleeper->handle, SIGUSR1), 0);
    AWAIT(has_slackened);
    await_timed_sleep(sleeper->id);
}

static void write_to_sleepers(bool sleep_deeply, sleeper_kind last, void (*write)(void))
{
    partner sleepers[ON_NEXT_RANKS + 1];
    words = new_words(SET_SIZE);
    for (sleeper_kind kind = 0; kind <= last; kind++) {
        partner_start(&sleepers[kind], sleep_on, (int)kind);
        AWAIT(sleepers[kind].id != 0);
        await_timed_sleep(sleepers[kind].id);
        if (sleep_deeply)
            deepen_sleep(&sleepers[kind]);
    }
    upl_barrier();
    write();
    for (sleeper_kind kind = 0; kind <= last; kind++)
        partner_join(&sleepers[kind]);
    upl_free_all(words);
}

static void signal_next(void)
{
    upl_signal(next(SET_SIZE - 1), UPL_ADD, 1);
}

static void signal_own(void)
{
    upl_signal(own(SET_SIZE - 1), UPL_SET, 1);
}

TEST(a_signal_wakes_a_sleeper)
{
    write_to_sleepers(true, ON_ALL, signal_next);
    write_to_sleepers(true, ON_ALL, signal_own);
}

static void put_to_next(void)
{
    upl_put_u64(next(SET_SIZE - 1), 1, UPL_RELAXED);
}

static void store_to_own(void)
{
    __atomic_store_n((uint64_t *)upl_local(own(SET_SIZE - 1)), 1, __ATOMIC_RELAXED);
}

TEST(a_sleeper_sees_any_other_write)
{
    write_to_sleepers(false, ON_NEXT_RANKS, put_to_next);
    write_to_sleepers(false, ON_NEXT_RANKS, store_to_own);
}

TEST(a_wait_lets_queued_atomics_go)
{
    words = new_words(2);
    const upl_domain_u64 counters = new_counters(UPL_HINT_THROUGHPUT);
    for (uint64_t round = 1; round <= 20; round++) {
        upl_atomic_add_nbi(counters, next(0), 1, NULL, UPL_RELAXED);
        if (round % 2)
            upl_wait_u64(own(0), UPL_GE, round);
        else
            while (!upl_timed_wait_u64(own(0), UPL_GE, round, 0)) {}
    }

    /* A signal follows them too. */
    upl_atomic_add_nbi(counters, next(0), 1, NULL, UPL_RELAXED);
    upl_signal(next(1), UPL_SET, 1);
    upl_wait_u64(own(1), UPL_EQ, 1);
    assert_int_equal(upl_get_u64(own(0), UPL_RELAXED), 21);
    upl_domain_free(counters);
    upl_free_all(words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_compares_as_in_c),
        cmocka_unit_test(sets_agree_with_a_model),
        cmocka_unit_test(any_passes_over_no_word_for_ever),
        cmocka_unit_test(a_timeout_is_never_early),
        cmocka_unit_test(whoever_sees_the_signal_sees_the_data),
        cmocka_unit_test(a_signal_does_not_overtake_a_large_one),
        cmocka_unit_test(a_signal_does_not_overtake_a_copy_from_another_rank),
        cmocka_unit_test(the_data_may_go_to_a_third_rank),
        cmocka_unit_test(threads_of_all_ranks_add_to_one_word),
        cmocka_unit_test(a_signal_wakes_a_sleeper),
        cmocka_unit_test(a_sleeper_sees_any_other_write),
        cmocka_unit_test(a_wait_lets_queued_atomics_go),
    };
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
