/* The works in MPI's one-sided calls, in their cheapest correct form: one passive epoch for the
 * whole run, a local flush only where a fetched value is needed, and otherwise one flush at the
 * end. rows.c has the launcher's settings. */
#include "works.h"

#include <mpi.h>

enum { WORD_AT = 0, PART_AT = 16 }; /* displacements in the window, in elements */

static const uint64_t one = 1;
static const double real_one = 1;
static MPI_Win window;

static uint64_t fetch_add(uint64_t n)
{
    uint64_t sum = 0;
    for (uint64_t i = 1; i <= n; i++) {
        uint64_t old;
        MPI_Fetch_and_op(&one, &old, MPI_UINT64_T, WORD_OWNER, WORD_AT, MPI_SUM, window);
        MPI_Win_flush_local(WORD_OWNER, window);
        sum += old;
    }
    return sum;
}

static uint64_t cswap(uint64_t n)
{
    uint64_t sum = 0;
    for (uint64_t i = 1; i <= n; i++) {
        uint64_t old, next = i + 1;
        MPI_Compare_and_swap(&next, &i, &old, MPI_UINT64_T, WORD_OWNER, WORD_AT, window);
        MPI_Win_flush_local(WORD_OWNER, window);
        sum += old;
    }
    return sum;
}

static uint64_t double_add(uint64_t n)
{
    for (uint64_t i = 1; i <= n; i++)
        MPI_Accumulate(&real_one, 1, MPI_DOUBLE, WORD_OWNER, WORD_AT, 1, MPI_DOUBLE, MPI_SUM,
                       window);
    MPI_Win_flush(WORD_OWNER, window);
    return 0;
}

/* Two puts to one place need a flush between them. */
static uint64_t put(uint64_t n)
{
    for (uint64_t i = 1; i <= n; i++) {
        uint64_t next = i + 1;
        MPI_Put(&next, 1, MPI_UINT64_T, WORD_OWNER, WORD_AT, 1, MPI_UINT64_T, window);
        MPI_Win_flush(WORD_OWNER, window);
    }
    return 0;
}

static uint64_t get(uint64_t n)
{
    uint64_t sum = 0;
    for (uint64_t i = 1; i <= n; i++) {
        uint64_t value;
        MPI_Get(&value, 1, MPI_UINT64_T, WORD_OWNER, WORD_AT, 1, MPI_UINT64_T, window);
        MPI_Win_flush_local(WORD_OWNER, window);
        sum += value;
    }
    return sum;
}

static void scatter(uint64_t n, uint64_t seed, const void *amount, MPI_Datatype type)
{
    for (uint64_t i = 0; i < n; i++) {
        int index = (int)next_index(&seed);
        MPI_Accumulate(amount, 1, type, index % PAIR, PART_AT + index / PAIR, 1, type, MPI_SUM,
                       window);
    }
    MPI_Win_flush_all(window);
}

static void table_add(uint64_t n, uint64_t seed)
{
    scatter(n, seed, &one, MPI_UINT64_T);
}

static void table_double_add(uint64_t n, uint64_t seed)
{
    scatter(n, seed, &real_one, MPI_DOUBLE);
}

static void barrier(uint64_t n)
{
    for (uint64_t i = 0; i < n; i++)
        MPI_Barrier(MPI_COMM_WORLD);
}

static uint64_t double_fetch_add(uint64_t n)
{
    double sum = 0, old;
    for (uint64_t i = 1; i <= n; i++) {
        MPI_Fetch_and_op(&real_one, &old, MPI_DOUBLE, WORD_OWNER, WORD_AT, MPI_SUM, window);
        MPI_Win_flush_local(WORD_OWNER, window);
        sum += old;
    }
    return (uint64_t)sum;
}

static uint64_t sum_over_ranks(uint64_t x)
{
    MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return x;
}

static void synchronise(void)
{
    MPI_Win_sync(window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(window);
}

/* The keys promise what the works keep to, which lets a component use the processor's atomics. */
static uint64_t *open_window(MPI_Aint elements)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Info_set(info, "accumulate_ops", "same_op");
    MPI_Info_set(info, "acc_single_intrinsic", "true");
    MPI_Info_set(info, "same_size", "true");
    MPI_Info_set(info, "same_disp_unit", "true");

    uint64_t *base;
    const int unit = sizeof *base;
    MPI_Win_allocate(elements * unit, unit, info, MPI_COMM_WORLD, &base, &window);
    MPI_Info_free(&info);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    return base;
}

int main(void)
{
    static const work_loops loops = {
        .fetch_add = fetch_add,
        .cswap = cswap,
        .double_add = double_add,
        .put = put,
        .get = get,
        .table_add = table_add,
        .table_double_add = table_double_add,
        .barrier = barrier,
        .double_fetch_add = double_fetch_add,
    };
    work_runtime runtime = {.sum = sum_over_ranks, .synchronise = synchronise, .loops = &loops};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &runtime.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &runtime.ranks);
    uint64_t *base = open_window(PART_AT + (runtime.ranks == PAIR ? PART_SIZE : 0));
    runtime.word = base + WORD_AT;
    runtime.part = base + PART_AT;

    works_serve(&runtime);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
