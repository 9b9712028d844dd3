/* with_openmp: finds the commonest length of the Collatz chains that start below a million. Ranks
 * divide the starts, and OpenMP divides a rank's share. All threads count in one global table.
 *
 *     cc -O2 -fopenmp with_openmp.c $(pkg-config --cflags --libs upland) -o with_openmp
 *     upcrun -n 2 ./with_openmp
 */
#include <upland/upland.h>

#include <stdio.h>

enum { LIMIT = 1000000, LENGTHS = 525 /* the longest of these chains has 524 steps */ };

static const upl_layout cyclic = {sizeof(int32_t), 1};

static int steps_from(int64_t n)
{
    int steps = 0;
    for (; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

static void print_commonest(upl_ptr table)
{
    int commonest = 0, most = 0, total = 0;
    for (int length = 0; length < LENGTHS; length++) {
        int count = upl_get_i32(upl_ptr_add(table, length, cyclic), UPL_RELAXED);
        total += count;
        if (count > most) {
            most = count;
            commonest = length;
        }
    }
    printf("%d of %d chains have %d steps\n", most, total, commonest);
}

int main(void)
{
    upl_check(upl_init());

    /* A collective is one call for each rank, so these stay outside the parallel region. */
    upl_ptr table;
    upl_domain_i32 counting;
    upl_check(upl_alloc_all(LENGTHS, cyclic, &table));
    upl_check(upl_domain_create(UPL_INC, UPL_HINT_DEFAULT, &counting));

    int rank = upl_rank(), ranks = upl_ranks();
#pragma omp parallel for schedule(dynamic, 1000)
    for (int start = 1 + rank; start < LIMIT; start += ranks)
        upl_atomic_inc(counting, upl_ptr_add(table, steps_from(start), cyclic), UPL_RELAXED);
    upl_barrier(); /* completes the updates of all this rank's threads */

    if (rank == 0)
        print_commonest(table);
    return 0;
}
