#include "harness/pages.h"
#include "harness/serve.h"
#include "ping_pong.h"

#include <mpi.h>

static int rank;
static uint64_t *source, *inbox;

static void send_message(int partner, const uint64_t *from, size_t bytes)
{
    MPI_Send(from, (int)bytes, MPI_BYTE, partner, 0, MPI_COMM_WORLD);
}

static const uint64_t *receive(int partner, size_t bytes)
{
    MPI_Recv(inbox, (int)bytes, MPI_BYTE, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return inbox;
}

static double slowest(double seconds)
{
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static double answer(const char *work, uint64_t trips)
{
    return ping_pong((messenger){rank, source, send_message, receive, slowest}, work, trips);
}

int main(void)
{
    int ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    serve_pin(rank);
    source = huge_pages_allocate(LARGEST_MESSAGE);
    inbox = huge_pages_allocate(LARGEST_MESSAGE);
    serve(rank, ranks, answer);
    return MPI_Finalize();
}
