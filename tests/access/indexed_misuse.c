/* Misuse of index lists that ends the job, and the message that it must leave. */
#include <stdio.h>
#include <stdlib.h>

#include "support/fixtures.h"
#include "support/run.h"

static size_t indices[] = {0, 9, 3};
static int64_t values[COUNT_OF(indices)];
static upl_index_list list = {.layout = {sizeof *values, 2}, 10, indices, COUNT_OF(indices)};
static upl_domain_i64 counters;

/* 0 in the process that watches. Otherwise this is a job of two ranks, which plays one line. */
static long line_to_play;

static bool plays(int line, const char *const *parts)
{
    if (line_to_play == 0) {
        char text[16];
        snprintf(text, sizeof text, "%d", line);
        assert_ended_with(run_scenario(2, text), 1, parts);
    }
    if (line != line_to_play)
        return false;
    upl_check(upl_init());
    upl_check(upl_domain_create(UPL_GET | UPL_ADD, UPL_HINT_DEFAULT, &counters));
    upl_check(upl_alloc_all(list.length, list.layout, &list.array));
    return upl_rank() == 1;
}

/* Rank 1 makes a change to a good list, and then the call. */
#define assert_fatal(change, call, ...)                                                            \
    (plays(__LINE__, (const char *[]){"rank 1: ", __VA_ARGS__, NULL})                              \
         ? ((void)(change), (void)(call))                                                          \
         : (void)0)

TEST(bad_indices)
{
    assert_fatal(indices[2] = 10, upl_get_indexed(values, list),
                 "upl_get_indexed: indices[2] is 10, but the array's length is 10");
    assert_fatal(indices[1] = (size_t)-4, upl_put_indexed_nbi(list, values),
                 "upl_put_indexed_nbi: indices[1] is -4,");
    assert_fatal(list.length = 0,
                 upl_atomic_indexed_uniform_nb(counters, UPL_ADD, list, values, NULL, NULL),
                 "upl_atomic_indexed_uniform_nb: indices[0] is 0,");
    assert_fatal(list.indices = NULL, upl_put_indexed(list, values), "3 indices at NULL");
}

TEST(bad_arrays)
{
    assert_fatal(list.array = UPL_NULL, upl_get_indexed_nb(values, list),
                 "upl_get_indexed_nb: the pointer is null");
    assert_fatal(list.length = 1 << 26, upl_put_indexed(list, values),
                 "upl_put_indexed: 67108864 elements of 8 bytes", "outside the heap");
    assert_fatal(list.length = SIZE_MAX, upl_put_indexed(list, values), "outside the heap");
    assert_fatal(list.layout.size = 0, upl_put_indexed(list, values), "cannot be of 0 bytes");
    assert_fatal(list.array.phase = 2, upl_put_indexed(list, values), "a phase of 2");
    assert_fatal(upl_check(upl_alloc(80, &list.array)), upl_put_indexed(list, values), "own heap",
                 "needs a block of 0, not 2");
    assert_fatal(list.array.offset += 4,
                 upl_atomic_indexed(counters, UPL_GET, list, NULL, NULL, values),
                 "upl_atomic_indexed: ", "misaligned");
}

TEST(bad_buffers_and_operations)
{
    assert_fatal(0, upl_get_indexed(NULL, list), "upl_get_indexed: ", "3 elements is at NULL");
    assert_fatal(0, upl_atomic_indexed_nbi(counters, UPL_ADD, list, NULL, NULL, NULL),
                 "upl_atomic_indexed_nbi: UPL_ADD takes 1 operands");
    assert_fatal(0, upl_atomic_indexed(counters, UPL_XOR, list, values, NULL, NULL),
                 "upl_atomic_indexed: the domain does not allow UPL_XOR");
    assert_fatal(list.layout.size = 4,
                 upl_atomic_indexed_any(counters.any, UPL_GET, list, NULL, NULL, values, false,
                                        UPL_BLOCKING),
                 "upl_atomic_indexed_any: the layout's elements have 4 bytes");
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        line_to_play = strtol(argv[1], NULL, 10);
        bad_indices(NULL);
        bad_arrays(NULL);
        bad_buffers_and_operations(NULL);
        return 0;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(bad_indices), cmocka_unit_test(bad_arrays),
                                       cmocka_unit_test(bad_buffers_and_operations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
