/* kmers on the demo's genome, NC_008253.fna.gz from bowtie-examples. The figures are jellyfish's.
 */
#include "examples/kmers.h"

#include <stdio.h>
#include <stdlib.h>

TEST(the_21_mers_of_e_coli)
{
    outcome result = run_shell(UPCRUN " -n 2 " KMERS " \"$TEST_GENOME\"");
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
    assert_mentions(result.out, "total 4938900\ndistinct 4836681\nunique 4789765\nmax 57\n");
}

int main(void)
{
    if (!getenv("TEST_GENOME")) {
        puts("skipped, as TEST_GENOME does not give the genome's path; ./dev test sets it");
        return TEST_SKIPPED;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_21_mers_of_e_coli)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
