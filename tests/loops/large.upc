/* Paths that the random loops' arrays are too small for: prefetching, and replicas at their limit.
 */
#include "check.h"

#include <upc.h>

enum { PART = 1 << 19, PICKS = 1003, BLOCK = 5, FITS = 32768, TIMES = 5 };

typedef struct pair {
    int key;
    short halves[2];
} pair;

static shared long table[PART * THREADS];
static int picks[PICKS];

/* They leap about, and no two of any threads are the same. */
static void draw_picks(void)
{
    for (long i = 0; i < PICKS; i++)
        picks[i] = (int)(i * 200003 % PART * THREADS + (i * 200003 % PART + MYTHREAD) % THREADS);
}

static void gather(int count)
{
    long found[PICKS] = {0};
    shared long *middle = &table[PART / 2 + 1];
    int i;
    for (i = 0; i < count; i++) {
        long value = middle[picks[i] - PART / 2 - 1];
        if (i % 3 == 0)
            continue;
        found[i] = value;
    }
    CHECK(i == count);
    for (i = 0; i < PICKS; i++)
        CHECK(found[i] == (i % 3 == 0 || i >= count ? 0 : picks[i]));
}

/* The heap has grown since the loops above mapped it. */
static void scatter(void)
{
    shared[BLOCK] pair *pairs = upc_all_alloc((PART / BLOCK + 1) * THREADS, BLOCK * sizeof(pair));
    for (int i = PICKS - 1; i >= 0; i--) {
        pairs[picks[i] + 2].key = i;
        (pairs + 2)[picks[i]].halves[i % 2] = (short)-i;
    }
    upc_barrier;
    for (int i = 0; i < PICKS; i++) {
        pair copy;
        upc_memget(&copy, &pairs[picks[i] + 2], sizeof copy);
        CHECK(copy.key == i && copy.halves[i % 2] == -i);
    }
    upc_barrier;
    upc_all_free(pairs);
}

static void reread(long length, long more)
{
    long sum = 0;
    for (int time = 0; time < TIMES; time++) {
        for (long i = 0; i < length; i++)
            sum += table[i];
        for (long i = more; i > 0; i--)
            sum += table[PART - i] - PART;
    }
    CHECK(sum == TIMES * (length * (length - 1) - more * (more + 1)) / 2);
}

int main(void)
{
    upc_forall (int i = 0; i < PART * THREADS; i++; i)
        table[i] = i;
    draw_picks();
    upc_barrier;
    for (int count = 180; count < 210; count++)
        gather(count);
    gather(PICKS);
    scatter();
    for (long length = FITS - 65; length <= FITS + 1; length += 33) {
        reread(length, 1);
        reread(length, 64);
    }
}
