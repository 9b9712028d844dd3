/* A thread's room for the run of iterations that it is in. Such a run calls nothing, so there is
 * only one at a time. */
#ifndef UPC_LOOP_SCRATCH_H
#define UPC_LOOP_SCRATCH_H

#include "base/numbers.h"
#include "upc/face.h"
#include "upc/loop_interface.h"

#include <stdalign.h>

enum {
    LARGEST_ELEMENT = 256, /* that is buffered or foreseen */
    BUFFER_BYTES = 256 * KIB
};

typedef struct forecast {
    uint64_t offset; /* 0 if the slot is free */
    uint32_t rank;
    uint32_t bytes : 12, place : 20; /* in `values` */
} forecast;

typedef struct scratch {
    alignas(LARGEST_ELEMENT) char buffers[BUFFER_BYTES];
    char landing[2 * BUFFER_BYTES]; /* elements on their way, and a byte for each answer */
    forecast forecasts[2 * __upc_most_foreseen];
    char values[BUFFER_BYTES];
} scratch;

/* It lasts until the thread exits. NULL if there is no memory. */
scratch *scratch_of_thread(void);

#endif
