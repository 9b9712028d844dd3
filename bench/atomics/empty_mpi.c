/* The least that an MPI job can do. */
#include <mpi.h>

int main(void)
{
    MPI_Init(NULL, NULL);
    return MPI_Finalize();
}
