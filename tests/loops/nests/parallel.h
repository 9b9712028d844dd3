/* Runs random nests as UPC. It fills and sums the arrays through private pointers, so that part
 * does not depend on the optimiser. */
#ifndef TESTS_LOOPS_NESTS_PARALLEL_H
#define TESTS_LOOPS_NESTS_PARALLEL_H

#include "upc/check.h"

#include <unistd.h>
#include <upc.h>
#include <upc_atomic.h>

#define ALL_THREADS THREADS
#define SHARED(block) shared[block]
#define FORALL(start, condition, step, affinity, owner)                                            \
    upc_forall (start; condition; step; affinity)

enum { SECONDS_FOR_A_NEST = 100 };

/* By kind. The second are only for adding. */
static upc_atomicdomain_t *domains[DOUBLE + 1], *adders[DOUBLE + 1];

static struct {
    array of;
    char *part;
    shared void *allocated;
} arrays[MOST_ARRAYS];
static int array_count;

static shared struct sums {
    uint64_t of[MOST_ARRAYS + MOST_THREADS];
} parts_of_sums[THREADS];

static void start(void)
{
    static const upc_type_t types[] = {UPC_INT, UPC_UINT, UPC_LONG, UPC_ULONG, UPC_DOUBLE};
    upc_op_t all = UPC_GET | UPC_SET | UPC_CSWAP | UPC_ADD | UPC_SUB | UPC_INC | UPC_MAX | UPC_MIN;
    for (int kind = 0; kind <= DOUBLE; kind++) {
        domains[kind] =
            upc_all_atomicdomain_alloc(types[kind], all | (kind == DOUBLE ? 0 : UPC_XOR), 0);
        adders[kind] =
            upc_all_atomicdomain_alloc(types[kind], UPC_ADD | UPC_INC, UPC_ATOMIC_HINT_THROUGHPUT);
    }
}

/* Fills this thread's blocks of an array, or sums them. */
static uint64_t visit_blocks(char *part, const array *of, int fills)
{
    uint64_t sum = 0;
    for (size_t first = MYTHREAD * of->block; first < of->count; first += THREADS * of->block) {
        size_t count = of->count - first < of->block ? of->count - first : of->block;
        if (fills)
            fill(part, of, first, count);
        else
            sum += checksum(part, of, first, count);
        part += count * sizes[of->kind];
    }
    return sum;
}

static OPAQUE void use(shared void *start, array of)
{
    if (of.block == 0)
        of.block = of.count;
    char *part = MYTHREAD * of.block < of.count ? (char *)((shared char *)start + MYTHREAD) : NULL;
    salt = array_count;
    visit_blocks(part, &of, 1);
    arrays[array_count].of = of;
    arrays[array_count].allocated = NULL;
    arrays[array_count++].part = part;
}

static OPAQUE shared void *allocate(array of)
{
    size_t block = of.block ? of.block : of.count;
    shared void *start = upc_all_alloc((of.count + block - 1) / block, block * sizes[of.kind]);
    use(start, of);
    return arrays[array_count - 1].allocated = start;
}

static void print_sums(unsigned seed)
{
    struct sums whole = {{0}};
    for (int thread = 0; thread < THREADS; thread++) {
        struct sums part;
        upc_memget(&part, &parts_of_sums[thread], sizeof part);
        for (int i = 0; i < array_count + THREADS; i++)
            whole.of[i] += part.of[i];
    }
    print_line(seed, whole.of, array_count + THREADS);
}

/* No thread starts a nest before the line of the one before is out, so the first missing line names
 * a nest that crashed or did not end. */
static OPAQUE void run(unsigned seed, void (*nest)(void), void (*finish)(void),
                       enum schedule schedule)
{
    struct sums mine = {{0}};
    alarm(SECONDS_FOR_A_NEST);
    upc_barrier;
    for (int turn = 0; turn < (schedule == IN_TURNS ? THREADS : 1); turn++) {
        if (schedule == TOGETHER || turn == MYTHREAD)
            mine.of[array_count + MYTHREAD] = run_part(MYTHREAD, nest, finish);
        upc_barrier;
    }
    for (int i = 0; i < array_count; i++)
        mine.of[i] = visit_blocks(arrays[i].part, &arrays[i].of, 0);
    parts_of_sums[MYTHREAD] = mine;
    upc_barrier;
    if (MYTHREAD == 0)
        print_sums(seed);
    for (int i = 0; i < array_count; i++)
        upc_all_free(arrays[i].allocated);
    array_count = 0;
}

#endif
