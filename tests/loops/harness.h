/* What a program of random loops includes. It is UPC. For each loop, thread 0 prints the seed and
 * then two checksums for each thread: of its parts of the arrays, and of its private results.
 *
 * These macros test the tests:
 *   ORDER=1, ORDER=-1  threads that would run together take turns, upwards or downwards. The output
 *                      of a loop with no race stays the same.
 *   SPOIL_ARRAY=SEED, SPOIL_RESULT=SEED, CRASH=SEED  that loop goes wrong on the last thread */
#ifndef TESTS_LOOPS_HARNESS_H
#define TESTS_LOOPS_HARNESS_H

#include "upc/check.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>
#include <upc.h>

#ifndef ORDER
#define ORDER 0
#endif

/* A function whose callers the back end does not know. */
#define OPAQUE __attribute__((noinline))

#define USE(array, kind)                                                                           \
    use((shared void *)(array), sizeof(array), upc_blocksizeof(array) * upc_elemsizeof(array), kind)

/* The lvalue, once it is known to lie within the array. */
#define IN_ARRAY(array, lvalue)                                                                    \
    (*(check_shared((shared void *)(array), (shared void *)&(lvalue)), &(lvalue)))
#define IN_PART(array, lvalue) (*(check_local((shared void *)(array), &(lvalue)), &(lvalue)))

enum { MOST_ARRAYS = 64, INPUT_LIMIT = 100, SECONDS_FOR_A_LOOP = 100 };
enum kind { INT8, INT16, INT32, INT64, FLOAT, DOUBLE, OUTLIERS };
enum schedule { TOGETHER, IN_TURNS, ALONE, NESTED };

static struct part {
    size_t address; /* as upc_addrfield gives it */
    size_t bytes_where_held;
    char *start; /* on this thread */
    size_t bytes;
} parts[MOST_ARRAYS];
static int part_count;
static uint64_t results;
static shared[2] uint64_t checksums[THREADS][2];

static uint64_t mix(uint64_t sum, uint64_t value)
{
    sum = (sum ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return sum ^ sum >> 29;
}

OPAQUE void keep(uint64_t value)
{
    results = mix(results, value);
}

OPAQUE void keep_all(unsigned long sum, double real, long last)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    keep(sum);
    keep(bits);
    keep((uint64_t)last);
}

OPAQUE void *hide(void *pointer)
{
    void *volatile hidden = pointer;
    return hidden;
}

/* The order of two calls in an expression does not matter. */
OPAQUE int opaque(int value)
{
    results += (uint64_t)value;
    return value;
}

/* 9 within a controlling upc_forall. */
OPAQUE int count_iterations(void)
{
    int count = 0;
    upc_forall (int i = 0; i < 9; i++; i)
        count++;
    return count;
}

static void fill(void *start, size_t bytes, enum kind kind, uint64_t state)
{
    static const size_t sizes[] = {1, 2, 4, 8, 4, 8, 4};
    for (size_t i = 0, count = bytes / sizes[kind]; i < count; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        int value = (int)(state >> 33) % INPUT_LIMIT;
        switch (kind) {
        case INT8: ((char *)start)[i] = (char)value; break;
        case INT16: ((short *)start)[i] = (short)value; break;
        case INT32: ((int *)start)[i] = value; break;
        case INT64: ((long *)start)[i] = value; break;
        case FLOAT: ((float *)start)[i] = (float)value; break;
        case DOUBLE: ((double *)start)[i] = value; break;
        case OUTLIERS: ((int *)start)[i] = state >> 63 ? value : INT_MAX / 10 - value; break;
        }
    }
}

/* Fills this thread's part, and notes it for the checksum. */
OPAQUE void use(shared void *array, size_t bytes, size_t block_bytes, enum kind kind)
{
    struct part *part = &parts[part_count++];
    *part = (struct part){upc_addrfield(array), upc_affinitysize(bytes, block_bytes, 0), NULL,
                          upc_affinitysize(bytes, block_bytes, MYTHREAD)};
    if (part->bytes > 0)
        part->start = (char *)((shared char *)array + MYTHREAD);
    fill(part->start, part->bytes, kind, mix(mix(bytes, part_count), MYTHREAD));
}

static const struct part *part_of(shared void *array)
{
    const struct part *part = parts;
    while (part->address != upc_addrfield(array))
        part++;
    return part;
}

void check_shared(shared void *array, shared void *element)
{
    CHECK(upc_addrfield(element) - upc_addrfield(array) < part_of(array)->bytes_where_held);
}

void check_local(shared void *array, const volatile void *element)
{
    CHECK((uintptr_t)element - (uintptr_t)part_of(array)->start < part_of(array)->bytes);
}

static uint64_t sum_parts(void)
{
    uint64_t sum = 0;
    for (const struct part *part = parts; part < parts + part_count; part++) {
        for (size_t at = 0; at < part->bytes; at += sizeof sum) {
            uint64_t word = 0;
            memcpy(&word, part->start + at, part->bytes - at < 8 ? part->bytes - at : 8);
            sum = mix(sum, word);
        }
    }
    return sum;
}

static void take_turns(void (*call)(void), int is_upwards)
{
    for (int turn = 0; turn < THREADS; turn++) {
        if (MYTHREAD == (is_upwards ? turn : THREADS - 1 - turn))
            call();
        upc_barrier;
    }
}

static void spoil(unsigned seed)
{
    (void)seed;
#ifdef SPOIL_ARRAY
    if (seed == SPOIL_ARRAY)
        parts[0].start[parts[0].bytes - 1] ^= 1;
#endif
#ifdef SPOIL_RESULT
    if (seed == SPOIL_RESULT)
        keep(0);
#endif
#ifdef CRASH
    if (seed == CRASH)
        _exit(1);
#endif
}

/* No thread starts a loop before the line of the one before is out, so the first missing line
 * names a loop that crashed or did not end. */
OPAQUE void run(unsigned seed, void (*call)(void), enum schedule schedule)
{
    alarm(SECONDS_FOR_A_LOOP);
    upc_barrier;
    if (schedule == IN_TURNS || (schedule == TOGETHER && ORDER != 0)) {
        take_turns(call, schedule == IN_TURNS || ORDER > 0);
    } else {
        if (schedule == NESTED) {
            upc_forall (unsigned i = seed; i == seed; i++; i)
                call();
        } else if (schedule == TOGETHER || IS_LAST) {
            call();
        }
        upc_barrier;
    }
    keep(count_iterations()); /* the loop has not left a mark of nesting behind */
    if (IS_LAST)
        spoil(seed);
    checksums[MYTHREAD][0] = sum_parts();
    checksums[MYTHREAD][1] = results;
    part_count = 0;
    results = 0;
    upc_barrier;
    if (MYTHREAD != 0)
        return;
    char line[512];
    int length = sprintf(line, "%u", seed);
    for (int thread = 0; thread < THREADS; thread++)
        length +=
            sprintf(line + length, " %016lx/%016lx", checksums[thread][0], checksums[thread][1]);
    puts(line);
    fflush(stdout);
}

static void run_all(void (*const *tests)(void))
{
    for (; *tests; tests++)
        (*tests)();
}

#endif
