/* A thread's memory for staging and prefetching one strip of a loop: a range of iterations that
 * neither synchronises nor calls the library. So a thread is in only one strip at a time. */
#ifndef ACCESS_WORKSPACE_H
#define ACCESS_WORKSPACE_H

#include "base/numbers.h"

#include <stdalign.h>
#include <stdint.h>

enum {
    LARGEST_ELEMENT = 256, /* that is buffered or prefetched */
    BUFFER_BYTES = 256 * KIB
};

/* Only its thread touches it, but for the network, which writes the replies that it waits for. */
typedef struct workspace {
    alignas(LARGEST_ELEMENT) char buffers[BUFFER_BYTES];
    char packed[2 * BUFFER_BYTES]; /* elements on their way, and a byte for each reply */
} workspace;

/* It lasts until the thread exits. NULL if there is no memory. */
workspace *workspace_of_thread(void);

#endif
