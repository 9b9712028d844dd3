/* The works by hand, in MPI. A rank sorts a chunk of indices by owner, as 32-bit places, and sends
 * each owner one message. The owner prefetches its way through that, and replies with the values if
 * they are wanted. Chunks are pipelined, so a rank waits only for what was sent a step earlier.
 * rows.c has the launcher's settings. */
#include "harness/pages.h"
#include "table.h"

#include <mpi.h>
#include <stdbool.h>
#include <string.h>

enum {
    CHUNK = 32768, /* of 8,192 to 262,144, the fastest */
    AHEAD = 32,    /* places between a prefetch and its use */
    STAGES = 3     /* a chunk is sent, then served, then collected */
};

enum { REQUEST, REPLY }; /* tags */

typedef enum operation { ADD, LOCKED_ADD, GET, FETCH_ADD } operation;

typedef struct chunk {
    size_t size, counts[PAIR];
    uint32_t places[PAIR][CHUNK + AHEAD], their_places[CHUNK + AHEAD];
    uint8_t owners[CHUNK]; /* in the order chosen */
    uint64_t values[PAIR][CHUNK], their_values[CHUNK];
    MPI_Request request_out, request_in, reply_out, reply_in;
} chunk;

enum { CHUNKS_BYTES = 4 << 20 };
_Static_assert(STAGES * sizeof(chunk) <= CHUNKS_BYTES, "the chunks fit");

static int rank;
static uint64_t *part;
static chunk *chunks;

#define INLINE static inline __attribute__((always_inline))

INLINE bool has_values(operation op)
{
    return op == GET || op == FETCH_ADD;
}

INLINE void perform(operation op, const uint32_t places[], size_t count, uint64_t values[])
{
    uint64_t *const table = part;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&table[places[i + AHEAD]], 0, 0); /* non-temporal gains a fifth */
        uint64_t *element = &table[places[i]];
        switch (op) {
        case ADD: ++*element; break;
        case LOCKED_ADD: __atomic_fetch_add(element, 1, __ATOMIC_RELAXED); break;
        case GET: values[i] = *element; break;
        case FETCH_ADD: values[i] = (*element)++; break;
        }
    }
}

/* With two owners, both counts stay in registers if each place is written to both buffers. */
INLINE void sort_by_owner(operation op, chunk *self, uint64_t *seed)
{
    uint64_t state = *seed;
    size_t odd = 0;
    for (size_t i = 0, size = self->size; i < size; i++) {
        size_t index = next_index(&state);
        self->places[0][i - odd] = self->places[1][odd] = (uint32_t)(index / PAIR);
        odd += index % PAIR;
        if (has_values(op))
            self->owners[i] = index % PAIR;
    }
    self->counts[0] = self->size - odd;
    self->counts[1] = odd;
    *seed = state;
}

INLINE void send_chunk(operation op, chunk *self, size_t size, uint64_t *seed)
{
    const int other = !rank;
    self->size = size;
    sort_by_owner(op, self, seed);
    const int count = (int)self->counts[other];
    MPI_Irecv(self->their_places, CHUNK, MPI_UINT32_T, other, REQUEST, MPI_COMM_WORLD,
              &self->request_in);
    if (has_values(op))
        MPI_Irecv(self->values[other], count, MPI_UINT64_T, other, REPLY, MPI_COMM_WORLD,
                  &self->reply_in);
    MPI_Isend(self->places[other], count, MPI_UINT32_T, other, REQUEST, MPI_COMM_WORLD,
              &self->request_out);
    perform(op, self->places[rank], self->counts[rank], self->values[rank]);
}

INLINE void serve_chunk(operation op, chunk *self)
{
    MPI_Status status;
    int count;
    MPI_Wait(&self->request_in, &status);
    MPI_Get_count(&status, MPI_UINT32_T, &count);
    perform(op, self->their_places, (size_t)count, self->their_values);
    if (has_values(op))
        MPI_Isend(self->their_values, count, MPI_UINT64_T, !rank, REPLY, MPI_COMM_WORLD,
                  &self->reply_out);
}

INLINE digest collect_chunk(operation op, chunk *self, digest read)
{
    MPI_Wait(&self->request_out, MPI_STATUS_IGNORE);
    if (!has_values(op))
        return read;
    MPI_Wait(&self->reply_in, MPI_STATUS_IGNORE);
    MPI_Wait(&self->reply_out, MPI_STATUS_IGNORE);
    for (size_t i = 0, odd = 0; i < self->size; i++) {
        const size_t owner = self->owners[i];
        read = digest_add(read, &self->values[owner][owner ? odd : i - odd], 1);
        odd += owner;
    }
    return read;
}

INLINE digest by_hand(operation op, uint64_t n, uint64_t seed)
{
    const uint64_t count = (n + CHUNK - 1) / CHUNK;
    digest read = {0};
    for (uint64_t step = 0; step < count + STAGES - 1; step++) {
        if (step < count)
            send_chunk(op, &chunks[step % STAGES], step + 1 < count ? CHUNK : n - step * CHUNK,
                       &seed);
        if (step >= 1 && step - 1 < count)
            serve_chunk(op, &chunks[(step - 1) % STAGES]);
        if (step >= 2)
            read = collect_chunk(op, &chunks[(step - 2) % STAGES], read);
    }
    return read;
}

static void add(uint64_t n, uint64_t seed)
{
    by_hand(ADD, n, seed);
}

static void locked_add(uint64_t n, uint64_t seed)
{
    by_hand(LOCKED_ADD, n, seed);
}

static digest gather(uint64_t n, uint64_t seed)
{
    return by_hand(GET, n, seed);
}

static digest fetch_add(uint64_t n, uint64_t seed)
{
    return by_hand(FETCH_ADD, n, seed);
}

static uint64_t sum_over_ranks(uint64_t x)
{
    MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return x;
}

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    static const table_work works[] = {{"add", .add = add},
                                       {"locked-add", .add = locked_add},
                                       {"gather", .gather = gather},
                                       {"fetch-add", .fetch_add = fetch_add},
                                       {0}};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    part = huge_pages_allocate(PART_SIZE * sizeof *part);
    chunks = memset(huge_pages_allocate(CHUNKS_BYTES), 0, CHUNKS_BYTES);
    table_serve(&(table_runtime){rank, part, sum_over_ranks, barrier, works});
    return MPI_Finalize();
}
