/* How many strips and messages the usual loops take, and how a bad one ends. strips.c checks their
 * results. Rank 0 runs each loop, in a job of two ranks. */
#include "access/stage.h"
#include "net/net.h"
#include "net/pair.h"
#include "upc/compiler_support/interface.h"
#include "upc/compiler_support/nest_interface.h"
#include "upc/compiler_support/strip_interface.h"

enum { WORDS = 1 << 18 /* of a rank */, BLOCK = 1000, MOST = 4 };
enum { READ = __upc_is_read, FILL = __upc_is_filled, UPDATE = READ | FILL };
enum {
    UNORDERED = __upc_may_buffer | __upc_may_delay,
    FORALL = UNORDERED | __upc_has_affinity | __upc_has_period
};

static upl_ptr a, b;

/* Written under the network's lock. */
static size_t batches;

static void count_batch(size_t used, size_t capacity)
{
    (void)used, (void)capacity;
    batches++;
}

static void ignore(void)
{
}

static size_t batches_sent(void)
{
    net_lock(this_job.net);
    const size_t sent = batches;
    net_unlock(this_job.net);
    return sent;
}

static bool has_far_rank(void)
{
    return this_job.map.hosts > 1;
}

typedef struct test_loop {
    struct __upc_loop_form form;
    struct __upc_stream_form forms[MOST];
    struct __upc_stream streams[MOST];
    struct __upc_loop state;
} test_loop;

static void describe(test_loop *self, size_t iterations, unsigned allows)
{
    *self = (test_loop){.form.streams = self->forms,
                        .form.versions = __upc_general | __upc_by_streams,
                        .form.allows = (unsigned short)allows,
                        .state.left = iterations};
}

static struct __upc_stream *add_stream(test_loop *self, upl_ptr root, size_t block, long start,
                                       unsigned uses)
{
    const size_t i = self->form.count++;
    self->forms[i] = (struct __upc_stream_form){8, block, .uses = (unsigned short)uses,
                                                .alignment = 3, .grain = 3};
    self->streams[i] = (struct __upc_stream){root, start, .stride = 1};
    return &self->streams[i];
}

static void add_dimensions(test_loop *self, struct __upc_dimension *dimensions, size_t count)
{
    self->forms[self->form.count - 1].dimensions = (unsigned short)count;
    self->forms[self->form.count - 1].uses |= __upc_may_pack;
    self->streams[self->form.count - 1].dimensions = dimensions;
}

static void next_strip(test_loop *self)
{
    __upc_next_strip(&self->state, &self->form, self->streams);
}

typedef struct costs {
    size_t calls, general; /* the second counts iterations */
    size_t batches;
} costs;

/* With an empty body. */
static costs run(test_loop *self)
{
    upl_fence();
    costs spent = {.batches = batches_sent()};
    do {
        next_strip(self);
        spent.calls++;
        spent.general += self->state.version == __upc_general ? self->state.count : 0;
    } while (self->state.left != 0);
    upl_fence();
    spent.batches = batches_sent() - spent.batches;
    return spent;
}

TEST(an_aligned_forall_is_one_call)
{
    static const size_t blocks[] = {1, 4, BLOCK, 10 * BLOCK};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        test_loop loop;
        describe(&loop, 20 * BLOCK, FORALL);
        loop.form.joined_block = blocks[i] > 1 ? blocks[i] : 0;
        add_stream(&loop, a, blocks[i], 0, FILL);
        add_stream(&loop, b, blocks[i], 0, READ);
        assert_int_equal(run(&loop).calls, 1);
        assert_int_equal(loop.state.count, 10 * BLOCK);
        assert_true(loop.state.is_in_place);
    }
}

TEST(neighbours_take_a_strip_at_each_edge_or_share_a_buffer)
{
    enum { BLOCKS = 10 };
    test_loop loop;
    describe(&loop, 2 * BLOCKS * BLOCK, FORALL);
    loop.form.joined_block = BLOCK;
    add_stream(&loop, a, BLOCK, 2 * BLOCK, FILL);
    add_stream(&loop, b, BLOCK, 2 * BLOCK - 1, READ);
    add_stream(&loop, b, BLOCK, 2 * BLOCK + 1, READ);
    const costs spent = run(&loop);
    assert_int_equal(spent.general, 0);
    assert_int_equal(spent.calls, has_far_rank() ? 1 : 3 * BLOCKS);
    assert_in_range(spent.batches, 0, 2);
}

TEST(a_cyclic_range_is_dealt_by_thread_unless_it_depends_on_its_order)
{
    for (long shift = 0; shift <= 1; shift++) {
        test_loop loop;
        describe(&loop, 4 * BLOCK, UNORDERED | __upc_may_reorder | __upc_has_period);
        add_stream(&loop, a, 1, 1, UPDATE);
        add_stream(&loop, a, 1, 1 - shift, READ);
        next_strip(&loop);
        assert_int_equal(loop.state.period, shift == 0 ? 2 : 1);
        assert_int_equal(loop.state.version,
                         shift == 0 || has_far_rank() ? __upc_by_streams : __upc_general);
        assert_in_range(loop.state.left != 0 ? run(&loop).calls : 0, 0, 2);
    }
}

TEST(a_range_that_is_reread_is_copied_once)
{
    struct __upc_dimension matrix[] = {{40, 40, 0}, {1, 40, 0}};
    test_loop loop;
    describe(&loop, 3 * __upc_longest_strip, UNORDERED);
    add_stream(&loop, b, 1, 0, READ)->stride = 0;
    add_dimensions(&loop, matrix, 2);
    const costs spent = run(&loop);
    assert_int_equal(spent.calls, 3);
    assert_int_equal(spent.general, 0);
    assert_int_equal(spent.batches, has_far_rank());
}

TEST(a_far_range_of_several_strips_moves_at_once)
{
    enum { STRIPS = 3, LENGTH = (STRIPS - 1) * __upc_longest_strip + 5 };
    static long copy[LENGTH];
    for (long i = 0; i < LENGTH; i++)
        copy[i] = i;
    upl_put(word_of(b, 1, 0), copy, sizeof copy);
    test_loop loop;
    describe(&loop, LENGTH, UNORDERED);
    const struct __upc_stream *to = add_stream(&loop, word_of(a, 1, 0), 0, 0, FILL);
    struct __upc_stream *from = add_stream(&loop, word_of(b, 1, 0), 0, LENGTH - 1, READ);
    from->stride = -1;
    const char *origin = NULL;
    do {
        next_strip(&loop);
        origin = origin ? origin : to->address;
        assert_in_range(loop.state.count, 0, __upc_longest_strip);
        assert_true(loop.state.count == 0 || to->address == origin + 8 * loop.state.first);
        for (long k = 0; k < (long)loop.state.count; k++)
            ((long *)to->address)[k] = ((long *)from->address)[k * from->local_stride];
    } while (loop.state.left != 0);
    upl_get(copy, word_of(a, 1, 0), sizeof copy);
    for (long i = 0; i < LENGTH; i++)
        assert_int_equal(copy[i], LENGTH - 1 - i);
}

TEST(each_face_of_a_far_block_is_one_message)
{
    enum { EDGE = 32 };
    static const long strides[][2] = {{EDGE, 1}, {EDGE * EDGE, 1}, {EDGE * EDGE, EDGE}};
    for (size_t face = 0; face < 2 * COUNT_OF(strides); face++) {
        struct __upc_dimension rows[] = {{strides[face / 2][0], EDGE - 2, 0},
                                         {strides[face / 2][1], EDGE - 2, 0}};
        test_loop loop;
        describe(&loop, 1, UNORDERED);
        add_stream(&loop, word_of(a, 1, 0), 0, 0, face % 2 ? READ : FILL);
        add_dimensions(&loop, rows, 2);
        const costs spent = run(&loop);
        assert_int_equal(spent.general, 0);
        assert_int_equal(spent.batches, has_far_rank());
    }
}

TEST(a_far_recurrence_moves_in_bulk)
{
    test_loop loop;
    describe(&loop, BLOCK, UNORDERED);
    const struct __upc_stream *now = add_stream(&loop, word_of(a, 1, 0), 0, 1, UPDATE);
    const struct __upc_stream *before = add_stream(&loop, word_of(a, 1, 0), 0, 0, READ);
    const costs spent = run(&loop);
    assert_ptr_equal(now->address, before->address + 8);
    assert_int_equal(spent.general, 0);
    assert_int_equal(spent.batches, 2 * has_far_rank());
}

TEST(a_loop_that_may_leave_reads_ever_further_ahead)
{
    if (!has_far_rank())
        skip();
    test_loop loop;
    describe(&loop, WORDS, __upc_may_buffer | __upc_may_leave);
    add_stream(&loop, word_of(a, 1, 0), 0, 0, READ);
    for (size_t length = 32; length <= 4096; length *= 2) {
        next_strip(&loop);
        assert_int_equal(loop.state.version, __upc_by_streams);
        assert_in_range(loop.state.count, length, length + 1);
    }
}

/* The cache's lines expire by the clock, so it has many tries. */
TEST(a_window_on_a_prefetched_row_takes_no_message)
{
    if (!has_far_rank())
        skip();
    size_t fewest = SIZE_MAX;
    for (int tries = 0; tries < 100 && fewest > 0; tries++) {
        const upl_ptr row = word_of(a, 1, 64);
        const unsigned long nest = __upc_open_nest(0, NULL, 0);
        uint64_t words[4];
        __upc_try_read(words, row.offset, row.rank, sizeof words);
        test_loop loop;
        describe(&loop, __upc_longest_strip, __upc_may_buffer | __upc_may_leave);
        const struct __upc_stream *window = add_stream(&loop, row, 0, 0, READ);
        loop.forms[0].kind = __upc_window;
        loop.forms[0].width = 1;
        const size_t before = batches_sent();
        next_strip(&loop);
        fewest = smaller(fewest, batches_sent() - before);
        assert_int_equal(loop.state.version, __upc_by_streams);
        assert_true(window->length >= COUNT_OF(words));
        __upc_close_nest(nest);
    }
    assert_int_equal(fewest, 0);
}

TEST(abandoning_a_strip_sends_what_it_has_written)
{
    const upl_ptr row = word_of(b, 1, 0);
    test_loop loop;
    describe(&loop, BLOCK, UNORDERED | __upc_encloses);
    const struct __upc_stream *stream = add_stream(&loop, row, 0, 0, __upc_is_changed);
    next_strip(&loop);
    ((uint64_t *)stream->address)[3] = 7;
    upl_put_u64(word_of(b, 1, 4), 8, UPL_RELAXED); /* as another thread might */
    const strip_stage *above = stage_acquire();
    __upc_abandon_nests();
    assert_int_equal(upl_get_u64(word_of(b, 1, 3), UPL_RELAXED), 7);
    assert_int_equal(upl_get_u64(word_of(b, 1, 4), UPL_RELAXED), 8);
    assert_int_equal(stage_acquire() != above, has_far_rank());
}

/* As in `if (i >= n) ... a[i - n]`, at the start of the heap. */
TEST(unused_elements_outside_the_heap_take_few_strips)
{
    static const size_t blocks[] = {0, 1, BLOCK};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        test_loop loop;
        describe(&loop, 20 * BLOCK, UNORDERED);
        loop.form.versions = __upc_by_streams;
        add_stream(&loop, a, blocks[i], -10 * BLOCK, READ | __upc_is_conditional);
        next_strip(&loop);
        assert_null(loop.streams[0].address);
        assert_in_range(run(&loop).calls, 1, 100);
        assert_non_null(loop.streams[0].address);
    }
}

TEST(nothing_is_fetched_for_iterations_that_a_predicate_rules_out)
{
    test_loop loop;
    describe(&loop, BLOCK, UNORDERED);
    struct __upc_stream *stream = add_stream(&loop, a, BLOCK, 2 * BLOCK - 100,
                                             READ | __upc_is_conditional | __upc_has_predicate);
    stream->margin = -100;
    stream->margin_stride = 1;
    const costs spent = run(&loop);
    assert_int_equal(spent.calls, 2);
    assert_int_equal(spent.general + spent.batches, 0);
}

/* Bad loops */

static void divide_by_zero(void)
{
    test_loop loop;
    upl_check(upl_init());
    describe(&loop, 5, FORALL | __upc_is_integer_affinity);
    add_stream(&loop, UPL_NULL, 0, 0, 0);
    next_strip(&loop);
}

static void read_past_the_heap(void)
{
    test_loop loop;
    upl_check(upl_init());
    describe(&loop, 1 << 30, UNORDERED);
    loop.form.versions = __upc_by_streams;
    add_stream(&loop, new_words(1), 0, 0, READ);
    run(&loop);
}

TEST(a_bad_loop_ends_the_job)
{
    if (has_far_rank())
        skip();
    assert_ended(run_scenario(0, "divide_by_zero"), 1, "upc_forall: the affinity divides by zero");
    assert_ended(run_scenario(0, "read_past_the_heap"), 1, "a shared read", "outside the heap");
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {SCENARIO(divide_by_zero), SCENARIO(read_past_the_heap)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_aligned_forall_is_one_call),
        cmocka_unit_test(neighbours_take_a_strip_at_each_edge_or_share_a_buffer),
        cmocka_unit_test(a_cyclic_range_is_dealt_by_thread_unless_it_depends_on_its_order),
        cmocka_unit_test(a_range_that_is_reread_is_copied_once),
        cmocka_unit_test(a_far_range_of_several_strips_moves_at_once),
        cmocka_unit_test(each_face_of_a_far_block_is_one_message),
        cmocka_unit_test(a_far_recurrence_moves_in_bulk),
        cmocka_unit_test(a_loop_that_may_leave_reads_ever_further_ahead),
        cmocka_unit_test(a_window_on_a_prefetched_row_takes_no_message),
        cmocka_unit_test(abandoning_a_strip_sends_what_it_has_written),
        cmocka_unit_test(unused_elements_outside_the_heap_take_few_strips),
        cmocka_unit_test(nothing_is_fetched_for_iterations_that_a_predicate_rules_out),
        cmocka_unit_test(a_bad_loop_ends_the_job),
    };
    static const net_tracer tracer = {count_batch, ignore};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    ranks_join();
    a = new_words(WORDS);
    b = new_words(WORDS);
    net_lock(this_job.net);
    net_set_tracer(this_job.net, &tracer);
    net_unlock(this_job.net);
    const int failures = upl_rank() == 0 ? cmocka_run_group_tests(tests, NULL, NULL) : 0;
    upl_barrier();
    return failures;
}
