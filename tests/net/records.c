/* Decoding batches. The records go straight to this rank's own handlers. */
#include "access/run.h"
#include "memory/heap.h"
#include "net/net.h"
#include "support/run.h"

#include <string.h>

enum { UNTOUCHED = 0x55 };

static upl_ptr letters;
static char results[NET_LARGEST_RECORD + 1];

static upl_status peek_at(upl_ptr at, uint64_t size, uint64_t count, uint64_t stride, size_t words,
                          size_t result_bytes)
{
    const uint64_t peek[] = {record_head(RECORD_PEEK, at), size, count, stride};
    memset(results, UNTOUCHED, sizeof results);
    return records_handle(this_job.net, 0, peek, words, results, result_bytes);
}

static void assert_answer(upl_ptr at, uint64_t stride, const char expected[5])
{
    assert_ok(peek_at(at, 2, 2, stride, 4, 5));
    assert_memory_equal(results, expected, 5);
    assert_int_equal(results[5], UNTOUCHED);
}

/* Its address is only a guess, so a bad one is no fault. A bad shape is. */
TEST(a_peek_says_whether_its_elements_are_there)
{
    static const char absent[5];
    uint64_t extent = heap_extent(this_job.memory, 0, zone_of(letters));
    upl_ptr end = pointer_to(0, zone_of(letters), extent);
    assert_answer(letters, 3, "abde\1");
    memcpy(window_find(upl_ptr_add_bytes(end, -4), 4), "wxyz", 4);
    assert_answer(upl_ptr_add_bytes(end, -4), 2, "wxyz\1");
    assert_answer(upl_ptr_add_bytes(end, -3), 2, absent);
    assert_answer(end, 2, absent);
    assert_answer(pointer_to(0, zone_of(letters), (UINT64_C(1) << RECORD_ZONE_AT) - 1), 2, absent);
    assert_answer(letters, extent, absent);
    assert_answer(letters, UINT64_MAX, absent); /* its length would wrap to 1 */
}

static void assert_refused(upl_status status, const char *fault)
{
    assert_int_equal(status, UPL_ERR_ARGUMENT);
    assert_mentions(upl_error_message(), "malformed", fault);
    assert_int_equal(results[0], UNTOUCHED);
}

/* On the first letter. */
static upl_status run_plainly(upl_op op, bool fetches)
{
    const uint64_t words[] = {record_head(RECORD_RUN, letters) | run_flags(UPL_U8, op, fetches),
                              UINT64_C(1) << 32 | 1, ' ', 0};
    memset(results, UNTOUCHED, sizeof results);
    return records_handle(this_job.net, 0, words, COUNT_OF(words), results, fetches);
}

TEST(a_plain_run_neither_fetches_nor_compares)
{
    assert_refused(run_plainly(UPL_XOR, true), "cannot be plain");
    assert_refused(run_plainly(UPL_MIN, false), "cannot be plain");
    assert_ok(run_plainly(UPL_XOR, false));
    assert_string_equal(upl_local(letters), "Abcdefg");
    assert_ok(run_plainly(UPL_XOR, false));
}

TEST(a_malformed_peek_is_refused)
{
    const uint64_t wraps = (UINT64_C(1) << 63) + 1; /* twice this is 2 */
    const uint64_t shapes[][2] = {
        {0, 1}, {1, 0}, {wraps, 2}, {2, wraps}, {2, NET_LARGEST_RECORD / 2}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        uint64_t size = shapes[i][0], count = shapes[i][1];
        assert_refused(peek_at(letters, size, count, 0, 4, size * count + 1), "empty or too long");
    }
    for (size_t words = 1; words < 4; words++)
        assert_refused(peek_at(letters, 2, 2, 2, words, 5), "cut short");
    assert_refused(peek_at(letters, 2, 2, 2, 4, 4), "too little room");
    assert_ok(peek_at(letters, 1, NET_LARGEST_RECORD - 1, 0, 4, NET_LARGEST_RECORD));
}

/* Asks for two values. */
static upl_status peek_list(upl_ptr at, uint64_t size, uint64_t count, uint64_t first,
                            uint64_t second)
{
    const uint64_t list[] = {record_head(RECORD_PEEK_LIST, at), size, count, true,
                             second << 32 | first};
    memset(results, UNTOUCHED, sizeof results);
    return records_handle(this_job.net, 0, list, COUNT_OF(list), results, 2 * size + 8);
}

TEST(a_list_of_peeks_says_how_far_the_heap_reaches)
{
    const uint64_t extent = heap_extent(this_job.memory, 0, zone_of(letters));
    const uint64_t reach = extent - position_of(letters);
    for (uint64_t size = 8; size <= 64; size *= 8) {
        static const char zeros[2 * 64 + 8];
        assert_ok(peek_list(letters, size, 2, reach / size, 0));
        assert_memory_equal(results, zeros, size);
        assert_string_equal(results + size, "abcdefg");
        assert_memory_equal(results + 2 * size, &reach, sizeof reach);
        assert_ok(peek_list(pointer_to(0, zone_of(letters), extent), size, 2, 0, UINT32_MAX));
        assert_memory_equal(results, zeros, 2 * size + 8);
        assert_refused(peek_list(upl_ptr_add_bytes(letters, 4), size, 2, 0, 0), "misaligned");
        assert_refused(peek_list(letters, size, 0, 0, 0), "empty or too long");
        assert_refused(peek_list(letters, size, UINT64_C(1) << 61, 0, 0), "empty or too long");
        assert_refused(peek_list(letters, size, 3, 0, 0), "cut short");
    }
    assert_refused(peek_list(letters, 16, 2, 0, 0), "empty or too long");
}

TEST(a_record_for_no_rank_of_this_host_is_refused)
{
    this_job.map.largest_host = 2;
    assert_answer(letters, 3, "abde\1");
    upl_ptr elsewhere = letters;
    elsewhere.rank = 1;
    assert_refused(peek_at(elsewhere, 2, 2, 3, 4, 5), "no rank of this host");
    this_job.map.largest_host = 1;
}

/* The zones of a host take at most 2^46 bytes. */
TEST(a_head_has_room_for_every_position_and_local_rank)
{
    for (uint64_t size = 1; size <= UPL_IMPL_WINDOW_RANKS; size++) {
        const unsigned rank_at = record_rank_at(&(job_map){.largest_host = (int)size});
        const uint64_t zone_size = (UINT64_C(1) << 46) / (ZONES_PER_RANK * size);
        assert_int_equal((zone_size - 1) >> rank_at, 0);
        assert_int_equal((size - 1) << rank_at >> RECORD_ZONE_AT, 0);
    }
}

/* Asks for some of the bytes of a section of one dimension, whose elements are of one byte. */
static upl_status get_piece(upl_ptr at, uint64_t start, uint64_t bytes, uint64_t extent,
                            int64_t stride)
{
    const uint64_t get[] = {
        record_head(RECORD_GET_STRIDED, at), start, bytes, 1, 1, extent, (uint64_t)stride};
    memset(results, UNTOUCHED, sizeof results);
    return records_handle(this_job.net, 0, get, COUNT_OF(get), results, bytes);
}

TEST(the_owner_checks_a_whole_section)
{
    assert_ok(get_piece(upl_ptr_add_bytes(letters, 6), 1, 3, 4, -2));
    assert_memory_equal(results, "eca", 3);
    assert_refused(get_piece(letters, 0, 0, 4, 2), "empty or too long");
    assert_refused(get_piece(letters, 0, 1, 0, 2), "impossible section");
    assert_refused(get_piece(letters, 2, 3, 4, 2), "impossible section");
    assert_refused(get_piece(letters, UINT64_MAX, 2, 4, 2), "impossible section");
    assert_refused(get_piece(letters, 0, 2, 3, INT64_MIN), "impossible section");
    for (int64_t sign = -1; sign <= 1; sign += 2) {
        assert_int_equal(get_piece(letters, 0, 1, 2, sign * (INT64_C(1) << 40)), UPL_ERR_ARGUMENT);
        assert_mentions(upl_error_message(), "its strided transfer", "outside the heap");
        assert_int_equal(results[0], UNTOUCHED);
    }
}

/* A kind that only a checked program handles. With flags of n, it has n words, and answers with
 * their sum. */
#define RECORD_SUM RECORD_CHECK_USE

static upl_status measure_sum(net_record *request)
{
    request->shape.words = request->head >> RECORD_FLAGS_AT & 3;
    return UPL_OK;
}

static upl_status handle_sum(void *calls, const net_record *request)
{
    assert_int_equal(request->source, 7);
    assert_true(upl_ptr_equal(request->at, upl_ptr_add_bytes(letters, (*(int *)calls)++)));
    uint64_t sum = 0;
    for (size_t i = 0; i < request->shape.words; i++)
        sum += request->arguments[i];
    record_answer(request, sum);
    return UPL_OK;
}

/* Runs of one shape, which also straddle the decoder's read-ahead. */
TEST(each_record_reaches_its_handler_with_its_own_shape)
{
    enum { RECORDS = 300, RUN = 7 };
    uint64_t words[4 * RECORDS], sums[RECORDS];
    size_t count = 0;
    for (uint64_t i = 0; i < RECORDS; i++) {
        uint64_t length = (i / RUN + 1) % 4;
        words[count++] = record_head(RECORD_SUM, upl_ptr_add_bytes(letters, (ptrdiff_t)i)) |
                         length << RECORD_FLAGS_AT;
        for (uint64_t j = 0; j < length; j++)
            words[count++] = i;
    }
    network *net = this_job.net;
    assert_int_equal(records_handle(net, 7, words, count, (char *)sums, sizeof sums),
                     UPL_ERR_ARGUMENT);
    assert_mentions(upl_error_message(), "malformed", "unknown kind");

    static int calls;
    net_register_record(
        net, RECORD_SUM,
        (record_handler){handle_sum, &calls, {0, sizeof *sums}, .measure = measure_sum});
    assert_ok(records_handle(net, 7, words, count, (char *)sums, sizeof sums));
    for (uint64_t i = 0; i < RECORDS; i++)
        assert_int_equal(sums[i], (i / RUN + 1) % 4 * i);

    calls = 0;
    assert_int_equal(records_handle(net, 7, words, count - 1, (char *)sums, sizeof sums),
                     UPL_ERR_ARGUMENT);
    assert_mentions(upl_error_message(), "malformed", "cut short");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_peek_says_whether_its_elements_are_there),
        cmocka_unit_test(a_plain_run_neither_fetches_nor_compares),
        cmocka_unit_test(a_malformed_peek_is_refused),
        cmocka_unit_test(a_list_of_peeks_says_how_far_the_heap_reaches),
        cmocka_unit_test(a_record_for_no_rank_of_this_host_is_refused),
        cmocka_unit_test(a_head_has_room_for_every_position_and_local_rank),
        cmocka_unit_test(the_owner_checks_a_whole_section),
        cmocka_unit_test(each_record_reaches_its_handler_with_its_own_shape),
    };
    upl_check(upl_init());
    upl_check(upl_alloc(8, &letters));
    upl_put(letters, "abcdefg", 8);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
