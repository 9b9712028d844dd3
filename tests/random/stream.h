/* What writing a random program takes: random choices, places in its memory, and streams of steps.
 */
#ifndef TESTS_RANDOM_STREAM_H
#define TESTS_RANDOM_STREAM_H

#include "random/program.h"

/* A rank's part is the signal words and then the lanes. A lane is its arrays and then its bytes. */
enum {
    SIGNALS_SIZE = sizeof(uint64_t) * ROUNDS * MOST_THREADS * 2,
    ARRAY_SIZE = 256,
    ARRAYS_SIZE = UPL_DOUBLE * ARRAY_SIZE,
    HOT_SIZE = 512, /* most plain accesses keep to these bytes, so that they meet */
    LARGEST_PLAIN = 320 * 1024,
    MODEL_SIZE = 16 << 20, /* of all lanes' bytes, at most */
    BURSTS = 10            /* of one thread in a round */
};

/* One thread's stream of steps, as it is being written. */
typedef struct stream {
    program *program;
    phase *phase;
    int rank, thread, lane;
    bool only_blocks;      /* in this round */
    bool may_be_overtaken; /* a large transfer is incomplete */
    step **end;            /* NULL for another rank's */
} stream;

static inline size_t below(program *self, size_t bound)
{
    return random_below(&self->random, bound);
}

static inline bool one_in(program *self, size_t odds)
{
    return below(self, odds) == 0;
}

#define PICK(self, ...)                                                                            \
    ((const size_t[]){__VA_ARGS__}[below(self, COUNT_OF(((const size_t[]){__VA_ARGS__})))])

static inline size_t at_most(size_t value, size_t most)
{
    return value < most ? value : most;
}

static inline int any_rank(program *self)
{
    return (int)below(self, (size_t)upl_ranks());
}

/* Both are from malloc. */
void *zeroed(size_t count, size_t size);
char *random_bytes(program *self, size_t bytes);

/* It is the last. */
int common_lane(void);

/* A type's array, or for type 0 the bytes. */
upl_ptr lane_start(const program *self, int rank, int lane, upl_type type);
upl_ptr signal_word(const stream *self, int rank, int round, bool is_answer);

/* Runs the step on the model, and keeps it if the stream is this rank's. */
void emit(stream *self, step draft);
void free_step(step *self);

upl_completion any_completion(stream *self);
void complete_all(stream *self);

/* `count`, or a few if each would be a round trip. */
size_t limit_waits(const step *access, bool fetches, size_t count);

/* accesses.c. The first two write one step of up to `count` elements. */
void write_atomics(stream *self, size_t count);
void write_elements(stream *self, size_t count);

/* A range or a section of one rank's bytes. */
void write_transfer(stream *self, int rank, upl_op op, bool is_large, step_signal signal);
upl_index_list one_range(upl_ptr start, size_t offset);

#endif
