/* Random updates of a cyclic table of 1 GB, as in HPC Challenge's RandomAccess. Each thread has its
 * own half of the indices, which spans both hosts, so no race excuses a lost update. A repetition
 * is one update by each thread. */
#include "works.h"

#include <assert.h>
#include <upc.h>

enum { PART_BITS = 26, PART = 1 << PART_BITS };

static shared uint64_t table[PART * THREADS];
static int sample; /* each has new streams, which no cache holds */

static inline uint64_t next_random(uint64_t r)
{
    return r * 6364136223846793005U + 1442695040888963407U;
}

static inline uint64_t slot(int thread, uint64_t r)
{
    return (uint64_t)thread * PART + (r >> (64 - PART_BITS));
}

KERNEL void update(uint64_t n)
{
    uint64_t r = work_hash(MYTHREAD, sample);
    for (uint64_t i = 0; i < n; i++) {
        r = next_random(r);
        assert(slot(MYTHREAD, r) < (uint64_t)PART * PAIR);
        table[slot(MYTHREAD, r)] ^= r;
    }
}

/* Each owner repeats the updates of its own elements, which must leave zeros. */
static void check(uint64_t n)
{
    uint64_t *part = (uint64_t *)&table[MYTHREAD], left_over = 0;
    for (int thread = 0; thread < THREADS; thread++) {
        uint64_t r = work_hash(thread, sample);
        for (uint64_t i = 0; i < n; i++) {
            r = next_random(r);
            if (slot(thread, r) % PAIR == (uint64_t)MYTHREAD)
                part[slot(thread, r) / PAIR] ^= r;
        }
    }
    for (size_t i = 0; i < PART; i++)
        left_over |= part[i];
    work_expect(0, (double)left_over, 0);
    sample++;
}

/* Touches every page. */
void work_prepare(void)
{
    upc_memset(&table[MYTHREAD], 0, sizeof(uint64_t[PART]));
}

const work_form work_forms[] = {{"xor", .all_passes = update, .check = check}, {0}};
