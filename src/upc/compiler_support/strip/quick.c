#include "upc/compiler_support/strip/quick.h"

#include "access/cache.h"
#include "access/workspace.h"
#include "upc/compiler_support/strip/placement.h"

/* Borrowing from the cache */

enum { FIRST_BORROWED = 256 }; /* bytes, by a loop that may leave */

/* Copies `count` far elements of a stream that is only read, or fewer if the loop may leave, and
 * returns how many.
 *
 * No stream can write them meanwhile: none has a buffer, and those in place are on other ranks. */
ALWAYS_INLINE size_t borrow(const loop_call *call, size_t i, upl_ptr first, size_t count)
{
    const stream_form *form = &call->form->streams[i];
    const unsigned allows = call->form->allows;
    const size_t wanted = count * form->size;
    const bool may_stop_short = allows & __upc_may_leave;
    if (!own_cache.has_copies || this_job.tracer ||
        (allows & (__upc_may_buffer | __upc_encloses)) != __upc_may_buffer ||
        (form->uses & (USES_WRITE | __upc_stays_put)) || form->size - 1 >= __upc_largest_buffered ||
        (!may_stop_short && wanted > SCRATCH_SLOT) || !workspace_of_thread())
        return 0;
    char *to = call->streams[i].address = own_workspace->scratch[i];
    const size_t most = may_stop_short && guesses_of(call) == 0 ? FIRST_BORROWED : SCRATCH_SLOT;
    const size_t held = cache_read_held(to, first, smaller(wanted, most));
    return held == wanted ? count : may_stop_short ? elements_in(held, form->size) : 0;
}

quick_outcome borrow_stretch(const loop_call *call, size_t i, upl_ptr first, ptrdiff_t stride,
                             iteration_run *run)
{
    const bool moves = run->count > 1 && stride != 0;
    const size_t count = moves && stride != 1 ? 0 : borrow(call, i, first, moves ? run->count : 1);
    if (count == 0)
        return NOT_QUICK;
    call->streams[i].local_stride = stride;
    run->count = moves ? count : run->count;
    return SOME_BORROWED;
}

/* Placing */

quick_outcome place_window_quickly(const loop_call *call, size_t i)
{
    const stream_form *form = &call->form->streams[i];
    loop_stream *stream = &call->streams[i];
    const size_t block = block_of(form);
    const upl_ptr first = element_at(stream->root, (uint64_t)stream->start, form->size, block);
    if ((block != 0 && block < SHORTEST_STRETCH) || !window_fits_block(form, first))
        return NOT_QUICK;
    if (place_window_in_heap(upl_impl_windows->end, form, stream, first))
        return ALL_IN_PLACE;
    if (stream->stride < 0)
        return NOT_QUICK;
    stream->low = stream->start;
    stream->length = borrow(call, i, first, block != 0 ? block - first.phase : SCRATCH_SLOT);
    return stream->length >= form->width ? SOME_BORROWED : NOT_QUICK;
}

/* Whether to end the strip with a stretch, rather than look for something better: between hosts,
 * many might share a round trip. */
static bool is_worth_a_strip(const loop_call *call, const stream_stretch *stretch, size_t count)
{
    const size_t shortest = call->loop->state & MAY_REORDER ? LONG_STRETCH : SHORTEST_STRETCH;
    return stretch->count != 0 && stretch->usual_count >= shortest &&
           (this_job.map.hosts == 1 || count <= stretch->count + stretch->usual_count);
}

quick_outcome place_stretch_quickly(const loop_call *call, size_t i, iteration_run *run)
{
    const stream_form *form = &call->form->streams[i];
    stream_stretch stretch;
    find_stretch(call->form, form, &call->streams[i], run, &stretch);
    if (stretch.count < run->count) {
        if (!is_worth_a_strip(call, &stretch, run->count))
            return NOT_QUICK;
        run->count = stretch.count;
    }
    const size_t count = place_stretch_in_heap(upl_impl_windows->end, call, i, &stretch, run);
    if (count != 0) {
        run->count = count;
        return ALL_IN_PLACE;
    }
    return form->dimensions == 0 ? borrow_stretch(call, i, stretch.first, stretch.local_stride, run)
                                 : NOT_QUICK;
}
