#include "table.h"

#include "harness/clock.h"
#include "harness/serve.h"

#include <err.h>
#include <inttypes.h>
#include <string.h>

/* Sums over the whole table, which follow from the adds so far. */
typedef struct totals {
    uint64_t weights; /* each add gives its element's, so that a misplaced one shows too */
    uint64_t fetched; /* each add gives the count that it found: 0 + 1 + ... for each element */
} totals;

static const table_runtime *runtime;
static totals so_far;

static void expect(const table_work *work, const char *what, uint64_t found, uint64_t wanted)
{
    if (found != wanted)
        errx(1, "%s: %s is %" PRIu64 ", not %" PRIu64, work->name, what, found, wanted);
}

static uint64_t index_of(size_t place)
{
    return place * PAIR + (size_t)runtime->rank;
}

static uint64_t weight(uint64_t index)
{
    return (index + 1) * (index + 1);
}

static totals scan_table(void)
{
    const uint64_t *part = runtime->part;
    uint64_t weights = 0, twice_fetched = 0;
    for (size_t i = 0; i < PART_SIZE; i++) {
        uint64_t index = index_of(i), count = part[i] - (index << 32);
        weights += count * weight(index);
        twice_fetched += count * (count - 1);
    }
    return (totals){runtime->sum(weights), runtime->sum(twice_fetched) / 2};
}

static void check(const table_work *work, uint64_t n, uint64_t seed, digest read)
{
    digest wanted = {0};
    uint64_t weights = 0;
    for (uint64_t i = 0; i < n; i++) {
        const uint64_t index = next_index(&seed), element = index << 32;
        wanted = digest_add(wanted, &element, 1);
        weights += weight(index);
    }
    if (!work->add)
        expect(work, "the digest of the values", read.indices, wanted.indices);
    if (work->gather)
        return;
    const totals now = scan_table();
    expect(work, "the table's checksum", now.weights - so_far.weights, runtime->sum(weights));
    if (work->fetch_add)
        expect(work, "the sum fetched", runtime->sum(read.counts), now.fetched - so_far.fetched);
    so_far = now;
}

static double answer(const char *name, uint64_t n)
{
    const table_work *work = runtime->works;
    while (work->name && strcmp(work->name, name) != 0)
        work++;
    if (!work->name)
        errx(1, "there is no work '%s'", name);

    static uint64_t samples; /* a new stream each time, which no cache holds */
    const uint64_t seed = ++samples * PAIR + (uint64_t)runtime->rank;
    digest read = {0};
    runtime->barrier();

    uint64_t start = clock_now();
    if (work->add)
        work->add(n, seed);
    else
        read = work->gather ? work->gather(n, seed) : work->fetch_add(n, seed);
    runtime->barrier();
    double seconds = clock_seconds_since(start);

    check(work, n, seed, read);
    return seconds;
}

void table_serve(const table_runtime *given)
{
    runtime = given;
    for (size_t i = 0; i < PART_SIZE; i++)
        runtime->part[i] = index_of(i) << 32;
    serve(runtime->rank, PAIR, answer);
}
