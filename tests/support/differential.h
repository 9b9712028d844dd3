/* Differential testing: a generator writes one random case for each seed, and a program of them is
 * built twice. For each case, both builds must print the same line, which starts with the seed. */
#ifndef TESTS_SUPPORT_DIFFERENTIAL_H
#define TESTS_SUPPORT_DIFFERENTIAL_H

#include <stdbool.h>

/* No job has more. */
enum { MOST_THREADS = 8 };

typedef struct generator {
    const char *name;       /* of its folder in tests, where harness.h defines run_all */
    const char *purpose;    /* for the help */
    const char *self_check; /* what -c does, for the help */
    const char *checksums;  /* what the numbers after the seed are */
    unsigned batch;         /* the cases in one program */

    /* The C compiler alone builds the reference, which runs as one process, with the job's size in
     * TEST_THREADS. With -c it builds the program under test too. */
    bool has_plain_reference;

    /* Returns text that defines `static void test@(void)`, where @ stands for a suffix that is
     * unique to the case. Its choices come from support/text.h, which has been seeded. */
    const char *(*write_case)(unsigned seed, bool checks_itself);
} generator;

/* The whole of a generator's main. */
int differential_main(const generator *cases, int argc, char **argv);

#endif
