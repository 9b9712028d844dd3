/* The oracle: UPC's words in plain C. Arrays are private, and one process runs each thread's part
 * in turn. With -DBACKWARDS, threads that would run together do so in reverse, which changes
 * nothing unless they race. */
#ifndef TESTS_LOOPS_NESTS_PLAIN_H
#define TESTS_LOOPS_NESTS_PLAIN_H

static int this_thread, thread_count;

#define MYTHREAD (+this_thread)
#define THREADS (+thread_count)
#define NEIGHBOUR ((MYTHREAD + 1) % THREADS)
#define ALL_THREADS MOST_THREADS
#define SHARED(block)
#define FORALL(start, condition, step, affinity, owner)                                            \
    for (start; condition; step)                                                                   \
        if ((owner) % THREADS == MYTHREAD)

#define upc_fence (void)0
#define upc_memget memcpy
#define upc_memput memcpy

#define UPC_GET(old, a, b) (old)
#define UPC_SET(old, a, b) (*a)
#define UPC_INC(old, a, b) (old + 1)
#define UPC_ADD(old, a, b) (old + *a)
#define UPC_SUB(old, a, b) (old - *a)
#define UPC_XOR(old, a, b) (old ^ *a)
#define UPC_MAX(old, a, b) (old > *a ? old : *a)
#define UPC_MIN(old, a, b) (old < *a ? old : *a)
#define UPC_CSWAP(old, a, b) (old == *a ? *b : old)
#define upc_atomic_strict upc_atomic_relaxed
#define upc_atomic_relaxed(domain, fetch, op, target, a, b)                                        \
    do {                                                                                           \
        __typeof__(*(target)) *word = (target), old = *word, *result = (fetch);                    \
        *word = op(old, a, b);                                                                     \
        if (result)                                                                                \
            *result = old;                                                                         \
    } while (0)

static struct {
    array of;
    void *start, *allocated;
} arrays[MOST_ARRAYS];
static int array_count;

static void start(void)
{
    thread_count = atoi(getenv("TEST_THREADS"));
}

static void use(void *start, array of)
{
    salt = array_count;
    fill(start, &of, 0, of.count);
    arrays[array_count].of = of;
    arrays[array_count].allocated = NULL;
    arrays[array_count++].start = start;
}

static void *allocate(array of)
{
    void *start = malloc(of.count * sizes[of.kind]);
    use(start, of);
    return arrays[array_count - 1].allocated = start;
}

static void run(unsigned seed, void (*nest)(void), void (*finish)(void), enum schedule schedule)
{
    uint64_t sums[MOST_ARRAYS + MOST_THREADS];
    for (int turn = 0; turn < THREADS; turn++) {
        this_thread = turn;
#ifdef BACKWARDS
        if (schedule == TOGETHER)
            this_thread = THREADS - 1 - turn;
#endif
        sums[array_count + MYTHREAD] = run_part(MYTHREAD, nest, finish);
    }
    for (int i = 0; i < array_count; i++) {
        sums[i] = checksum(arrays[i].start, &arrays[i].of, 0, arrays[i].of.count);
        free(arrays[i].allocated);
    }
    print_line(seed, sums, array_count + THREADS);
    array_count = 0;
}

#endif
