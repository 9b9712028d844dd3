/* What a program of random nests includes. For each nest it prints the seed, a checksum of each
 * shared array, and one of each thread's private results. The rest differs between UPC and C. */
#ifndef TESTS_LOOPS_NESTS_HARNESS_H
#define TESTS_LOOPS_NESTS_HARNESS_H

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPAQUE __attribute__((noinline))

enum { MOST_THREADS = 8, MOST_ARRAYS = 40 };
enum schedule { TOGETHER, IN_TURNS };
enum kind { INT, UINT, LONG, ULONG, DOUBLE, FLOAT, SHORT, UCHAR };
static const size_t sizes[] = {4, 4, 8, 8, 8, 4, 2, 1};

enum pattern {
    RANDOM, /* below the limit */
    CONSTANT,
    OUTLIERS,        /* as RANDOM, but a few are far too large for an index */
    ASCENDING,       /* number i is at most (i + 1) * limit, and some runs are equal */
    ASCENDING_RANGES /* likewise, but from 0 in each span */
};

/* Sizes count numbers. */
typedef struct array {
    enum kind kind;
    size_t count, block, span;
    enum pattern pattern;
    int limit;
} array;

static uint64_t results;
static unsigned salt; /* differs for each array of a nest */
static jmp_buf escape;

static uint64_t mix(uint64_t sum, uint64_t value)
{
    sum = (sum ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return sum ^ sum >> 29;
}

/* Weak, so that no optimiser sees through it. */
__attribute__((weak)) void keep(uint64_t value)
{
    results = mix(results, value);
}

__attribute__((weak, const)) int declared_const(int number)
{
    return number ^ 21;
}

__attribute__((weak, pure)) int declared_pure(int number)
{
    return number / (int)sizes[number % 8];
}

static void give_up(void)
{
    fputs("a check failed\n", stderr);
    exit(3);
}

static int first_value(const array *of, size_t i)
{
    if (of->pattern == ASCENDING_RANGES)
        i %= of->span;
    if (of->pattern >= ASCENDING && mix(salt, i / 4) % 4 == 0)
        i -= i % 4;
    int draw = (int)(mix(mix(salt, i), 0) >> 33);
    switch (of->pattern) {
    case RANDOM: return draw % of->limit;
    case CONSTANT: return of->limit;
    case OUTLIERS: return draw / of->limit % 32 ? draw % of->limit : INT_MAX - draw % 100000;
    default: return (int)i * of->limit + draw % (of->limit + 1);
    }
}

/* Numbers from `first` on, which lie side by side at `start`. */
static void fill(void *start, const array *of, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int value = first_value(of, first + i);
        switch (of->kind) {
        case UCHAR: ((unsigned char *)start)[i] = (unsigned char)value; break;
        case SHORT: ((short *)start)[i] = (short)value; break;
        case INT:
        case UINT: ((int *)start)[i] = value; break;
        case LONG:
        case ULONG: ((long *)start)[i] = value; break;
        case FLOAT: ((float *)start)[i] = (float)value; break;
        case DOUBLE: ((double *)start)[i] = value; break;
        }
    }
}

/* Likewise. An array's checksum is the sum of its parts', however it is cut. */
static uint64_t checksum(const char *start, const array *of, size_t first, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, start + i * sizes[of->kind], sizes[of->kind]);
        sum += mix(mix(first + i, 0), bits);
    }
    return sum;
}

static OPAQUE void fill_private(void *start, array of)
{
    salt++;
    fill(start, &of, 0, of.count);
}

static OPAQUE void keep_private(const void *start, array of)
{
    keep(checksum(start, &of, 0, of.count));
}

static uint64_t run_part(int thread, void (*nest)(void), void (*finish)(void))
{
    results = 0;
    salt = 1000 * (thread + 1);
    if (setjmp(escape) == 0)
        nest();
    finish();
    return results;
}

static void print_line(unsigned seed, const uint64_t *sums, int count)
{
    printf("%u", seed);
    for (int i = 0; i < count; i++)
        printf(" %08x", (unsigned)(sums[i] ^ sums[i] >> 32));
    puts("");
    fflush(stdout);
}

#define OPPOSITE (THREADS - 1 - MYTHREAD)

#ifdef __UPC__
#include "loops/nests/parallel.h"
#else
#include "loops/nests/plain.h"
#endif

static int is_mine(size_t index, size_t block)
{
    return (block ? index / block % THREADS : 0) == MYTHREAD;
}

static void run_all(void (*const *tests)(void))
{
    start();
    for (; *tests; tests++)
        (*tests)();
}

#endif
