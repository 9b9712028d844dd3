/* The program as a whole. bfs_parts.c tests what it is made of. */
#include "support/run.h"

#include <stdlib.h>
#include <string.h>

#define BFS TEST_EMULATOR " '" TEST_BFS "'"

/* Its output without the times. */
static char *report(int ranks, const char *arguments)
{
    const outcome result = run_shell("out=$(" UPCRUN " -n %d " BFS " %s) && echo \"$out\" | "
                                     "sed -E 's/;.*//; s/^[0-9.e+]+ edges a/RATE edges a/'",
                                     ranks, arguments);
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
    return strdup(result.out);
}

TEST(the_searches_are_the_same_for_any_number_of_ranks)
{
    char *alone = report(1, "10 4"), *together = report(3, "10 4");
    assert_mentions(alone, "graph of 1024 vertices and 16384 edges\n",
                    "RATE edges a second, the harmonic mean of 4 searches\n");
    assert_int_equal(occurrences(alone, " levels, valid\n"), 4);
    assert_string_equal(together, alone);
    free(alone);
    free(together);
}

TEST(ranks_and_roots_may_outnumber_the_vertices)
{
    char *out = report(3, "1 5");
    assert_int_equal(occurrences(out, ": 2 vertices, 32 edges, 2 levels, valid\n"), 2);
    assert_mentions(out, "root 0:", "root 1:", "of 2 searches");
    free(out);
}

TEST(bad_arguments_get_the_usage)
{
    assert_ended(run_shell(BFS " 32"), 2, "usage: bfs", "\"32\" is not a number from 1 to 31");
    assert_ended(run_shell(BFS " 4 x"), 2, "usage: bfs", "\"x\"");
    assert_ended(run_shell(BFS " 4 1 1"), 2, "usage: bfs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_searches_are_the_same_for_any_number_of_ranks),
        cmocka_unit_test(ranks_and_roots_may_outnumber_the_vertices),
        cmocka_unit_test(bad_arguments_get_the_usage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
