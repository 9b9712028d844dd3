/* with_mpi STEPS: uses MPI and Upland in the order given, a letter for each step.
 *
 *     M  MPI_Init      U  upl_init      F  MPI_Finalize      X  MPI_Finalize at exit
 *     m  a sum by MPI  u  a sum by Upland, which reaches every rank    A  upl_abort(7) on one rank
 *     Z  upl_abort(0) on one rank       P  pthread_exit      s  MPI's number of ranks
 *     I  shmem_init    E  shmem_finalize    o  a sum by OpenSHMEM, into a static variable
 *     Y  that sum at exit */
#include <shmem.h>
#include <upland/upland.h>

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void finalize(void)
{
    MPI_Finalize();
}

static void sum_by_mpi(void)
{
    int rank, sum;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("MPI %d\n", sum);
}

static void count_by_mpi(void)
{
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    printf("MPI has %d\n", ranks);
}

static void sum_by_upland(void)
{
    upl_ptr words;
    upl_check(upl_alloc_all((size_t)upl_ranks(), (upl_layout){sizeof(int32_t), 1}, &words));
    upl_put_i32(upl_ptr_part(words, upl_rank()), upl_rank(), UPL_RELAXED);
    upl_barrier();
    int sum = 0;
    for (int rank = 0; rank < upl_ranks(); rank++)
        sum += upl_get_i32(upl_ptr_part(words, rank), UPL_RELAXED);
    if (upl_rank() == 0)
        printf("Upland %d\n", sum);
}

static void sum_by_openshmem(void)
{
    static int sum;
    shmem_int_atomic_add(&sum, shmem_my_pe(), 0);
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        printf("OpenSHMEM %d\n", sum);
}

static void abort_on_one(int code)
{
    upl_barrier();
    if (upl_rank() == 1)
        upl_abort(code, "enough");
    upl_barrier();
}

int main(int argc, char **argv)
{
    for (const char *step = argv[argc - 1]; *step; step++) {
        switch (*step) {
        case 'M': MPI_Init(NULL, NULL); break;
        case 'U': upl_check(upl_init()); break;
        case 'F': finalize(); break;
        case 'X': atexit(finalize); break;
        case 'm': sum_by_mpi(); break;
        case 's': count_by_mpi(); break;
        case 'u': sum_by_upland(); break;
        case 'I': shmem_init(); break;
        case 'E': shmem_finalize(); break;
        case 'o': sum_by_openshmem(); break;
        case 'Y': atexit(sum_by_openshmem); break;
        case 'A': abort_on_one(7); break;
        case 'Z': abort_on_one(0); break;
        case 'P': pthread_exit(NULL);
        default: return 2;
        }
    }
    return 0;
}
