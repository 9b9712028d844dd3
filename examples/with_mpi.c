/* with_mpi: counts the primes below a million. An MPI program takes its tasks from one counter in
 * Upland's global memory, so no rank has to hand them out.
 *
 *     mpicc with_mpi.c $(pkg-config --cflags --libs upland) -o with_mpi
 *     mpirun -n 4 ./with_mpi
 */
#include <upland/upland.h>

#include <mpi.h>
#include <stdio.h>

enum { LIMIT = 1000000, TASK_SIZE = 10000 };

static int primes_from(int first)
{
    int count = 0;
    for (int n = first; n < first + TASK_SIZE; n++) {
        int divisor = 2;
        while (divisor * divisor <= n && n % divisor != 0)
            divisor++;
        count += n > 1 && divisor * divisor > n;
    }
    return count;
}

/* Both take their ranks from the launcher, so they agree, unless only one of them knows it. */
static void check_ranks(void)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank != upl_rank() || ranks != upl_ranks())
        upl_abort(1, "to MPI this is rank %d of %d; start the job with mpirun", rank, ranks);
}

int main(int argc, char **argv)
{
    /* In either order. Upland has threads of its own, which make no MPI call. */
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    upl_check(upl_init());
    check_ranks();

    upl_ptr next;
    upl_domain_i32 tasks;
    upl_check(upl_alloc_all(1, (upl_layout){sizeof(int32_t), 0}, &next));
    upl_check(upl_domain_create(UPL_ADD, UPL_HINT_DEFAULT, &tasks));
    int mine = 0, total;
    for (int first; (first = upl_atomic_fetch_add(tasks, next, TASK_SIZE, UPL_RELAXED)) < LIMIT;)
        mine += primes_from(first);

    /* A rank that waits here still serves the counter to the others. */
    MPI_Reduce(&mine, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (upl_rank() == 0)
        printf("%d ranks found %d primes\n", upl_ranks(), total);
    MPI_Finalize();
    return 0;
}
