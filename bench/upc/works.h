/* A program of this group holds one kernel, at one size, in several forms: UPC's and its peer's.
 * works.c times each form and has it checked, in the same way for all. */
#ifndef BENCH_UPC_WORKS_H
#define BENCH_UPC_WORKS_H

#include <stddef.h>
#include <stdint.h>

enum { PAIR = 2 }; /* the threads in a job */

/* In bytes: a thread's share of data that it alone uses, and all of data that every thread reads.
 * Either way, half of a 1 MiB L2 cache, or 256 MiB in the job. */
#ifdef FITS_L2
enum { SHARE = 512 << 10, WHOLE = SHARE };
#else
enum { SHARE = 128 << 20, WHOLE = PAIR * SHARE };
#endif

/* `used` keeps the compiler from building the caller's arguments into the function. */
#define KERNEL static __attribute__((noinline, used))

typedef struct work_form {
    const char *name;
    void (*pass)(void);                 /* one repetition */
    void (*check)(uint64_t count);      /* untimed; also resets the outputs. May be null */
    void (*all_passes)(uint64_t count); /* in the place of `pass` */
} work_form;

/* Each program defines these. The table ends with a null name. */
extern const work_form work_forms[];
void work_prepare(void);

/* Acts as a worker (harness/worker.h). */
void works_serve(int rank, int ranks, void (*job_barrier)(void));

/* Collective, in UPC programs: one plain array that all threads of the host can read. It comes from
 * the shared heap, so that its pages are like a shared array's. */
void *work_plain_array(size_t bytes);

/* In UPC programs: a private array of zeros, which is in the shared heap for the same reason. */
void *work_own_array(size_t bytes);

_Noreturn void work_fail(size_t place, double found, double wanted);

static inline void work_expect(size_t place, double found, double wanted)
{
    if (found != wanted)
        work_fail(place, found, wanted);
}

/* Permutes the numbers below `limit`, which is a power of two. */
static inline uint32_t work_shuffle(uint32_t number, uint32_t limit)
{
    for (int round = 0; round < 3; round++) {
        number = number * 2654435761U % limit;
        number ^= number >> __builtin_ctz(limit) / 2;
    }
    return number;
}

/* The same number for the same place and stream, but otherwise at random. */
static inline uint64_t work_hash(int stream, int place)
{
    uint64_t bits = ((uint64_t)stream << 32 | (uint32_t)place) + 1;
    for (int round = 0; round < 2; round++) {
        bits *= 0x9e3779b97f4a7c15U;
        bits ^= bits >> 32;
    }
    return bits;
}

static inline int work_draw(int stream, int place, int limit)
{
    return (int)(work_hash(stream, place) % (uint64_t)limit);
}

/* An input that differs with its place and its stream. It is a small whole number, so that all
 * results are exact, and positive, so that none is the zero of an output that was not written. */
static inline int work_input(int stream, int place)
{
    return 1 + (int)((uint32_t)place * (2654435761U + 81006718U * (uint32_t)stream) >> 22);
}

#endif
