#include "upc/compiler_support/strip/short_row.h"

#include "access/cache.h"
#include "upc/compiler_support/strip/stretch.h"

enum { LONGEST_SHORT_ROW = 256 };

/* Of the far elements, the one that is nearest to the first iteration or to the last; or true. */
static bool holds_end(const stream_form *form, const loop_stream *stream, size_t count,
                      bool is_last)
{
    for (size_t n = 0; n < count; n++) {
        const upl_ptr at = element_at(stream->root, index_at(stream, is_last ? count - 1 - n : n),
                                      form->size, form->block);
        char byte;
        if (window_is_remote(at, 1))
            return cache_try_read(&byte, at, 1);
    }
    return true;
}

/* A row is fetched whole, so its ends stand for it. */
static bool holds_row(const stream_form *form, const loop_stream *stream, size_t count)
{
    return holds_end(form, stream, count, true) && holds_end(form, stream, count, false);
}

bool short_row_is_at_hand(const loop_call *call, unsigned version, const iteration_run *run)
{
    const size_t count = progress_of(call->loop)->total;
    if (this_job.map.hosts == 1 || !(call->form->versions & __upc_general) || run->count != count ||
        count > smaller((size_t)this_job.ranks * SHORTEST_STRETCH, LONGEST_SHORT_ROW))
        return false;
    bool has_small_blocks = false;
    for (size_t i = 0; i < call->form->count; i++) {
        const stream_form *form = &call->form->streams[i];
        const loop_stream *stream = &call->streams[i];
        if (!needs_place(form, version))
            continue;
        if (form->kind != __upc_affine || form->dimensions != 0 ||
            ((form->uses & __upc_is_read) && !holds_row(form, stream, count)))
            return false;
        has_small_blocks |=
            form->block != 0 && form->block < SHORTEST_STRETCH && stream->stride != 0;
    }
    return has_small_blocks;
}
