/* A stage has the buffers of one strip of a loop: a range of its iterations that does not
 * synchronise.
 *
 * Buffering moves the strip's reads to its start, where they share one round trip, and its writes
 * to its end. No other thread can tell without a race. The strip itself could tell if a buffered
 * stream overlapped another and either were written. So such streams share one buffer, in which
 * each element has one place; and if they cannot, the stage declines. Declining is always safe: the
 * caller tries a shorter strip, or falls back on general accesses, which report any fault.
 *
 * Each thread has a stack of stages, since a strip may enclose other loops. Only that thread
 * touches them, but for the network, which writes the replies that it waits for. */
#ifndef ACCESS_STAGE_H
#define ACCESS_STAGE_H

#include "access/stream.h"

enum { STAGE_MOST_STREAMS = 64, STAGE_ALIGNMENT = 256 };

enum {
    STREAM_READ = 1 << 0,
    STREAM_FILLED = 1 << 1,  /* every element is written, whole */
    STREAM_CHANGED = 1 << 2, /* some parts of some may be written */
    STREAM_WRITTEN = STREAM_FILLED | STREAM_CHANGED,
    STREAM_BUFFERED = 1 << 3,   /* otherwise it is in place, and here only for its overlaps */
    STREAM_GUESSED = 1 << 4,    /* the program may never touch some of it */
    STREAM_INVARIANT = 1 << 5,  /* its box is the same in all the loop's strips */
    STREAM_CONSECUTIVE = 1 << 6 /* its buffer must have its elements in order, with no gaps */
};

typedef struct staged_stream {
    stream_box box;
    unsigned uses;
    unsigned fixed_axes; /* a bit for each whose local stride is given; the stage sets the others */
    size_t grain;        /* a write covers whole grains of so many bytes */

    /* From stage_begin. */
    char *address;     /* of its first element */
    ptrdiff_t to_twin; /* from there to a copy of the buffer as it was fetched */
    char *retained;    /* the address, if the next strip may find the elements still there */
} staged_stream;

typedef struct strip_stage {
    size_t count;
    staged_stream streams[STAGE_MOST_STREAMS];

    struct workspace *owner;
    struct strip_stage *above;
    char *memory;
    size_t capacity;
    bool has_delayed_writes;
} strip_stage;

/* The thread's lowest stage that is not held, with nothing retained; or NULL if there is no memory.
 * Unless it is held in turn, it is the caller's only until another loop runs. */
strip_stage *stage_acquire(void);
void stage_hold(strip_stage *self);
void stage_release(strip_stage *self);

/* Gives each buffered stream an address, and fetches what the strip needs. It declines if they
 * conflict, if an element is outside the heap, or if the buffers that are not invariant would take
 * more than `budget` bytes. A loop's strips must number their streams alike. */
bool stage_begin(strip_stage *self, size_t budget);

/* Sends the strip's writes. */
void stage_end(strip_stage *self);

/* Ends and releases all the thread's stages, for code that will not return to them. */
void stages_abandon(void);

#endif
