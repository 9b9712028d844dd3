/* Random accesses to a table of 1 GB that two ranks share. A runtime supplies its part of the table
 * and a loop for each work; table.c times the loop and checks what it did, in the same way for all.
 *
 * An element holds its index in its high half, and counts the adds to it in its low half. */
#ifndef BENCH_UPDATES_TABLE_H
#define BENCH_UPDATES_TABLE_H

#include <stddef.h>
#include <stdint.h>

enum {
    PAIR = 2,
    TABLE_BITS = 27,
    TABLE_SIZE = 1 << TABLE_BITS,
    PART_SIZE = TABLE_SIZE / PAIR /* element i is number i / PAIR on rank i % PAIR */
};

/* Knuth's linear congruential generator, of which only the top bits are good. */
static inline size_t next_index(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> (64 - TABLE_BITS);
}

/* Of the values that a loop has read. It starts as zero. */
typedef struct digest {
    uint64_t indices; /* depends on their order */
    uint64_t counts;
} digest;

static inline digest digest_add(digest so_far, const uint64_t values[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        so_far.indices = so_far.indices * 3 + (values[i] >> 32);
        so_far.counts += (uint32_t)values[i];
    }
    return so_far;
}

/* Both ranks run a work's loop at once, each on n elements chosen by next_index(&seed). A work has
 * one of the three loops. The last two return the digest of the old values, in the order chosen. */
typedef struct table_work {
    const char *name;
    void (*add)(uint64_t n, uint64_t seed); /* adds 1 */
    digest (*gather)(uint64_t n, uint64_t seed);
    digest (*fetch_add)(uint64_t n, uint64_t seed);
} table_work;

typedef struct table_runtime {
    int rank;
    uint64_t *part;              /* this rank's own */
    uint64_t (*sum)(uint64_t x); /* over both ranks */
    void (*barrier)(void);       /* completes all accesses */
    const table_work *works;     /* ends with a null name */
} table_runtime;

/* Acts as a worker (harness/worker.h). */
void table_serve(const table_runtime *given);

#endif
