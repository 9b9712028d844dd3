#include "align.h"

#include "distance.h"
#include "harness/clock.h"
#include "harness/process.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

static char a[DISTANCE_LONGEST], b[DISTANCE_LONGEST];

static void write_sequence(const char *path, char *letters, uint32_t seed)
{
    distance_letters(letters, DISTANCE_LONGEST, seed);
    FILE *file = fopen(path, "w");
    if (!file || fprintf(file, ">%s\n%.*s\n", path, DISTANCE_LONGEST, letters) < 0 ||
        fclose(file) != 0)
        err(1, "cannot write %s", path);
}

/* Makes sure that the inputs exist, and returns their distance. */
static uint32_t prepare(void)
{
    static uint32_t distance;
    if (distance == 0) {
        write_sequence("a.fa", a, 1);
        write_sequence("b.fa", b, 2);
        distance = distance_by_loop(a, b, DISTANCE_LONGEST);
    }
    return distance;
}

double align_seconds(const char *threads)
{
    char expected[32];
    snprintf(expected, sizeof expected, "distance %u\n", prepare());
    setenv("UPLAND_POOL_SIZE", threads, 1);
    uint64_t start = clock_now();
    process_output output = process_run("align a.fa b.fa");
    double seconds = clock_seconds_since(start);
    unsetenv("UPLAND_POOL_SIZE");
    if (strcmp(output.text, expected) != 0)
        errx(1, "align should print %sbut printed: %s", expected, output.text);
    return seconds;
}

double loop_seconds(const char *unused)
{
    (void)unused;
    uint32_t expected = prepare();
    uint64_t start = clock_now();
    if (distance_by_loop(a, b, DISTANCE_LONGEST) != expected)
        errx(1, "the plain loop's distance changed");
    return clock_seconds_since(start);
}
