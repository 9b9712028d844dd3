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
    STAGES = 4     /* a chunk is sorted, then sent, then served, then collected */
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

enum { CHUNKS_BYTES = 6 << 20 };
_Static_assert(STAGES * sizeof(chunk) <= CHUNKS_BYTES, "the chunks fit");

static int rank;
static uint64_t *part;
static chunk *chunks;

#define INLINE static inline __attribute__((always_inline))

INLINE bool has_values(operation op)
{
    return op == GET || op == FETCH_ADD;
}

/* Chooses a chunk's indices, and sorts them by owner. */
typedef struct sorter {
    chunk *into;
    uint64_t seed;
    size_t done, odd;
} sorter;

/* With two owners, both counts stay in registers if each place is written to both buffers. */
INLINE void sort_one(operation op, sorter *self)
{
    const size_t index = next_index(&self->seed);
    self->into->places[0][self->done - self->odd] = (uint32_t)(index / PAIR);
    self->into->places[1][self->odd] = (uint32_t)(index / PAIR);
    if (has_values(op))
        self->into->owners[self->done] = index % PAIR;
    self->odd += index % PAIR;
    self->done++;
}

INLINE void perform_one(operation op, uint64_t table[], const uint32_t *place, uint64_t *value)
{
    __builtin_prefetch(&table[place[AHEAD]], 0, 0); /* non-temporal is the fastest */
    switch (op) {
    case ADD: table[*place]++; break;
    case LOCKED_ADD: __atomic_fetch_add(&table[*place], 1, __ATOMIC_RELAXED); break;
    case GET: *value = table[*place]; break;
    case FETCH_ADD: *value = table[*place]++; break;
    }
}

/* The next chunk is sorted meanwhile, in time that would be spent waiting for memory. */
INLINE void perform(operation op, const uint32_t places[], size_t count, uint64_t values[],
                    sorter *next)
{
    uint64_t *const table = part;
    const size_t unsorted = next->into->size - next->done;
    size_t i = 0;
    for (const size_t both = count < unsorted ? count : unsorted; i < both; i++) {
        sort_one(op, next);
        perform_one(op, table, &places[i], &values[i]);
    }
    for (; i < count; i++)
        perform_one(op, table, &places[i], &values[i]);
}

/* Finishes one chunk, and turns to another of `size` indices. */
INLINE void sort_rest(operation op, sorter *self, chunk *following, size_t size)
{
    while (self->done < self->into->size)
        sort_one(op, self);
    self->into->counts[0] = self->done - self->odd;
    self->into->counts[1] = self->odd;
    following->size = size;
    *self = (sorter){following, self->seed, 0, 0};
}

INLINE void send_chunk(operation op, chunk *self, sorter *next)
{
    const int other = !rank, count = (int)self->counts[other];
    MPI_Irecv(self->their_places, CHUNK, MPI_UINT32_T, other, REQUEST, MPI_COMM_WORLD,
              &self->request_in);
    if (has_values(op))
        MPI_Irecv(self->values[other], count, MPI_UINT64_T, other, REPLY, MPI_COMM_WORLD,
                  &self->reply_in);
    MPI_Isend(self->places[other], count, MPI_UINT32_T, other, REQUEST, MPI_COMM_WORLD,
              &self->request_out);
    perform(op, self->places[rank], self->counts[rank], self->values[rank], next);
}

INLINE void serve_chunk(operation op, chunk *self, sorter *next)
{
    MPI_Status status;
    int count;
    MPI_Wait(&self->request_in, &status);
    MPI_Get_count(&status, MPI_UINT32_T, &count);
    perform(op, self->their_places, (size_t)count, self->their_values, next);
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

static size_t size_of_chunk(uint64_t number, uint64_t n)
{
    const uint64_t before = number * CHUNK;
    return before >= n ? 0 : n - before < CHUNK ? n - before : CHUNK;
}

INLINE digest by_hand(operation op, uint64_t n, uint64_t seed)
{
    const uint64_t count = (n + CHUNK - 1) / CHUNK;
    digest read = {0};
    sorter next = {chunks, seed, 0, 0};
    chunks->size = size_of_chunk(0, n);
    for (uint64_t step = 0; step < count + 2; step++) {
        sort_rest(op, &next, &chunks[(step + 1) % STAGES], size_of_chunk(step + 1, n));
        if (step < count)
            send_chunk(op, &chunks[step % STAGES], &next);
        if (step >= 1 && step - 1 < count)
            serve_chunk(op, &chunks[(step - 1) % STAGES], &next);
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
