/* A strided put and then a signal, as <upland/strided.h> has them. */
#include "access/strided.h"
#include "sync/signal.h"

#include <upland/atomic.h>

/* The data is all records or stores, so a signal to the same rank follows it with no wait. */
static upl_handle put_signal(const char *call, upl_ptr to, const void *from, size_t size,
                             const upl_dimension *dimensions, size_t count, word_signal signal)
{
    transfer_shape shape;
    shape_require(call, &shape, size, dimensions, count);
    signal_require(call, signal);
    const bool is_together = to.rank == signal.word.rank;
    upl_handle data = strided_put(call, to, from, &shape, is_together ? NET_CONTINUE : NET_BUFFER);
    if (!is_together)
        upl_sync(data);
    return signal_send(call, signal);
}

void upl_put_strided_signal(upl_ptr to, const void *from, size_t size,
                            const upl_dimension *dimensions, size_t count, upl_ptr word, upl_op op,
                            uint64_t value)
{
    put_signal(__func__, to, from, size, dimensions, count, (word_signal){word, op, value});
}

upl_handle upl_put_strided_signal_nb(upl_ptr to, const void *from, size_t size,
                                     const upl_dimension *dimensions, size_t count, upl_ptr word,
                                     upl_op op, uint64_t value)
{
    return put_signal(__func__, to, from, size, dimensions, count, (word_signal){word, op, value});
}

void upl_put_strided_signal_nbi(upl_ptr to, const void *from, size_t size,
                                const upl_dimension *dimensions, size_t count, upl_ptr word,
                                upl_op op, uint64_t value)
{
    put_signal(__func__, to, from, size, dimensions, count, (word_signal){word, op, value});
}
