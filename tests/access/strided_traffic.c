/* How many messages a strided transfer takes, and how much memory. */
#include "net/network.h"
#include "net/pair.h"

#include <malloc.h>

enum { EDGE = 256, ROW = EDGE * sizeof(double), HUGE_ROWS = 16 * 1024 };

/* Written under the network's lock. */
static size_t batches, most_memory;

static size_t memory_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void count_batch(size_t used, size_t capacity)
{
    (void)used, (void)capacity;
    batches++;
    size_t now = memory_in_use();
    most_memory = now > most_memory ? now : most_memory;
}

static void ignore(void)
{
}

static upl_ptr words;
static double face[EDGE][EDGE];

typedef enum way { PUT, PUT_WITH_SIGNAL, GET, WAYS } way;

/* To or from every other cell. While the lock is held, the timer cannot send a batch early. */
static size_t batches_for(way how, size_t rows)
{
    const upl_ptr far = word_of(words, FAR, 1), flag = word_of(words, FAR, 0);
    const upl_dimension out[] = {{EDGE, 16, 8}, {rows, 2 * ROW + 8, ROW}};
    const upl_dimension in[] = {{EDGE, 8, 16}, {rows, ROW, 2 * ROW + 8}};
    net_lock(this_job.net);
    size_t before = batches;
    if (how == PUT)
        upl_put_strided(far, face, 8, out, 2);
    else if (how == PUT_WITH_SIGNAL)
        upl_put_strided_signal(far, face, 8, out, 2, flag, UPL_ADD, 1);
    else
        upl_get_strided_nbi(face, far, 8, in, 2);
    net_unlock(this_job.net);
    upl_fence();
    return batches - before;
}

TEST(a_section_takes_one_message_unless_it_is_very_long)
{
    for (way how = 0; upl_rank() == 0 && how < WAYS; how++) {
        assert_int_equal(batches_for(how, 32), 1);
        assert_int_equal(batches_for(how, 126), how == GET ? 4 : 1);
        assert_int_equal(batches_for(how, EDGE), how == GET ? 8 : 3);
    }
}

static uint64_t packets_sent(void)
{
    net_lock(this_job.net);
    uint64_t sent = peer_of(&this_job.net->peers, FAR - upl_rank())->sent;
    net_unlock(this_job.net);
    return sent;
}

/* Each step sends two faces each way. */
static uint64_t packets_of_exchange(size_t rows, uint64_t steps)
{
    upl_ptr flags = new_words(1);
    const upl_dimension shape[] = {{EDGE, 16, 8}, {rows, 2 * ROW + 8, ROW}};
    uint64_t before = packets_sent();
    for (uint64_t step = 1; step <= steps; step++) {
        for (int i = 0; i < 2; i++)
            upl_put_strided_signal(word_of(words, FAR - upl_rank(), 0), face, 8, shape, 2,
                                   word_of(flags, FAR - upl_rank(), 0), UPL_ADD, 1);
        upl_wait_u64(word_of(flags, upl_rank(), 0), UPL_GE, 2 * step);
    }
    upl_fence();
    const uint64_t sent = packets_sent() - before;
    upl_free_all(flags);
    return sent;
}

/* The first few may be answered at once, and so may the last, which the fence asks about. */
TEST(an_exchange_carries_its_own_answers)
{
    assert_in_range(packets_of_exchange(1, 500), 1000, 1500);
    assert_in_range(packets_of_exchange(100, 200), 400, 600);
}

/* Many batches come in one read, while those before each have yet to be handled. */
TEST(a_section_that_is_read_in_place_overtakes_nothing)
{
    enum { PAIRS = 500, APART = 2 * EDGE };
    const upl_dimension column = {EDGE, 16, 8};
    const double stale = -1;
    for (size_t i = 0; upl_rank() == 0 && i < PAIRS; i++) {
        const upl_ptr first = word_of(words, FAR, 1 + i * APART), flag = word_of(words, FAR, 0);
        face[0][0] = (double)i;
        upl_put_signal(first, &stale, sizeof stale, flag, UPL_ADD, 1);
        upl_put_strided_signal(first, face, 8, &column, 1, flag, UPL_ADD, 1);
    }
    upl_barrier();
    for (size_t i = 0; upl_rank() == FAR && i < PAIRS; i++)
        assert_true(upl_get_double(word_of(words, FAR, 1 + i * APART), UPL_RELAXED) == (double)i);
    upl_barrier();
}

TEST(a_huge_section_takes_little_memory)
{
    const upl_dimension out[] = {{EDGE, 8, 8}, {HUGE_ROWS, ROW + 8, 0}};
    if (upl_rank() != 0)
        return;
    size_t before = memory_in_use();
    face[0][EDGE - 1] = 7;
    upl_put_strided_nbi(word_of(words, FAR, 0), face, 8, out, 2);
    upl_fence();
    assert_true(upl_get_double(word_of(words, FAR, HUGE_ROWS * (EDGE + 1) - 2), UPL_RELAXED) == 7);
    assert_in_range(most_memory, before, before + HUGE_ROWS * ROW / 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exchange_carries_its_own_answers),
        cmocka_unit_test(a_section_that_is_read_in_place_overtakes_nothing),
        cmocka_unit_test(a_section_takes_one_message_unless_it_is_very_long),
        cmocka_unit_test(a_huge_section_takes_little_memory),
    };
    static const net_tracer tracer = {count_batch, ignore};
    ranks_join();
    words = new_words(HUGE_ROWS * (EDGE + 1));
    net_lock(this_job.net);
    net_set_tracer(this_job.net, &tracer);
    net_unlock(this_job.net);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
