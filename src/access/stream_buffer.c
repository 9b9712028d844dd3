#include "access/stream_buffer.h"

#include "access/cache.h"
#include "access/nest.h"
#include "access/remote.h"
#include "access/strided.h"
#include "access/tracer.h"
#include "job/job.h"
#include "memory/window.h"

#include <string.h>

static const char reading[] = "a shared read", writing[] = "a shared write";

/* Whether its first axis is elements side by side, in the heap and in the buffer. */
static bool has_rows(const stream_box *section)
{
    return section->count > 0 && section->axes[0].stride == 1 && section->axes[0].local_stride == 1;
}

static size_t row_bytes(const stream_box *section)
{
    return (has_rows(section) ? section->axes[0].extent : 1) * section->layout.size;
}

static bool is_one_row(const stream_box *section)
{
    return section->count == has_rows(section);
}

static void shape_section(transfer_shape *shape, const stream_box *section, shape_side heap_side)
{
    const ptrdiff_t size = (ptrdiff_t)section->layout.size;
    upl_dimension dimensions[STREAM_MOST_AXES];
    for (size_t a = 0; a < section->count; a++) {
        const stream_axis *axis = &section->axes[a];
        const ptrdiff_t heap = axis->stride * size, local = axis->local_stride * size;
        dimensions[a] = heap_side == SHAPE_TO ? (upl_dimension){axis->extent, heap, local}
                                              : (upl_dimension){axis->extent, local, heap};
    }
    shape_require(heap_side == SHAPE_TO ? writing : reading, shape, section->layout.size,
                  dimensions, section->count);
}

/* `local` is the row's first byte in the buffer, counted from the box's first element. */
typedef bool row_visitor(void *context, upl_ptr at, ptrdiff_t local, size_t bytes);

/* Visits the rows along the first `count` axes, until `visit` returns false. */
static bool visit_axes(const stream_box *section, size_t count, upl_ptr at, ptrdiff_t local,
                       row_visitor *visit, void *context)
{
    if (count == has_rows(section))
        return visit(context, at, local, row_bytes(section));
    const stream_axis *axis = &section->axes[count - 1];
    const ptrdiff_t size = (ptrdiff_t)section->layout.size;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)axis->extent; i++) {
        if (!visit_axes(section, count - 1, upl_ptr_add_bytes(at, i * axis->stride * size),
                        local + i * axis->local_stride * size, visit, context))
            return false;
    }
    return true;
}

static bool visit_rows(const stream_box *section, ptrdiff_t local, row_visitor *visit,
                       void *context)
{
    return visit_axes(section, section->count, section->first,
                      local * (ptrdiff_t)section->layout.size, visit, context);
}

/* Fetching */

/* Of a box that goes through the cache, where a row costs more than in a strided transfer. */
enum { MOST_CACHED_BYTES = 4 * KIB, MOST_CACHED_ROWS = 64 };

typedef struct fetch {
    char *buffer;
    fetch_step step;
    bool is_small;
    unsigned needed;
} fetch;

static bool get_row(void *context, upl_ptr at, ptrdiff_t local, size_t bytes)
{
    fetch *self = context;
    remote_get(self->buffer + local, at, bytes, NET_BUFFER);
    self->needed |= FETCH_AWAIT;
    return true;
}

static bool prefetch_row(void *context, upl_ptr at, ptrdiff_t local, size_t bytes)
{
    (void)local;
    cache_prefetch(at, bytes);
    ((fetch *)context)->needed |= FETCH_COLLECT;
    return true;
}

static bool collect_row(void *context, upl_ptr at, ptrdiff_t local, size_t bytes)
{
    const fetch *self = context;
    return cache_read(self->buffer + local, at, bytes) || get_row(context, at, local, bytes);
}

static bool fetch_section(void *context, const stream_box *section, ptrdiff_t local)
{
    fetch *self = context;
    const size_t bytes = box_volume(section) * section->layout.size;
    const bool is_far = map_is_remote(&this_job.map, section->first.rank);
    const bool is_cached =
        is_far && self->is_small && bytes <= MOST_CACHED_ROWS * row_bytes(section);
    if (self->step == FETCH_COLLECT)
        return !is_cached || visit_rows(section, local, collect_row, self);
    if (is_cached || (is_far && is_one_row(section))) {
        trace_transfer(TRACE_READ, section->first.rank, bytes);
        return visit_rows(section, local, is_cached ? prefetch_row : get_row, self);
    }
    transfer_shape shape;
    shape_section(&shape, section, SHAPE_FROM);
    strided_get(reading, self->buffer + local * (ptrdiff_t)section->layout.size, section->first,
                &shape, NET_BUFFER);
    self->needed |= is_far ? FETCH_AWAIT : 0;
    return true;
}

unsigned stream_buffer_fetch(const stream_box *box, char *buffer, fetch_step step)
{
    fetch made = {.step = step};
    made.buffer = buffer;
    made.is_small = nest_is_open() && box_volume(box) * box->layout.size <= MOST_CACHED_BYTES;
    box_visit_sections(box, fetch_section, &made);
    return made.needed;
}

void stream_buffer_await(void)
{
    net_complete(this_job.net, net_latest(this_job.net));
}

/* Writing back */

typedef struct write_back {
    const char *buffer;
    ptrdiff_t to_twin;
    size_t grain;
} write_back;

static void put(upl_ptr to, const char *from, size_t bytes)
{
    char *here = window_require(writing, to, bytes, 1);
    if (here)
        stride_copy(here, 0, from, 0, bytes, 1);
    else
        remote_put(to, from, bytes);
}

static bool write_section(void *context, const stream_box *section, ptrdiff_t local)
{
    const write_back *self = context;
    const char *from = self->buffer + local * (ptrdiff_t)section->layout.size;
    if (is_one_row(section)) {
        trace_transfer(TRACE_WRITE, section->first.rank, row_bytes(section));
        put(section->first, from, row_bytes(section));
        return true;
    }
    transfer_shape shape;
    shape_section(&shape, section, SHAPE_TO);
    strided_put(writing, section->first, from, &shape, NET_BUFFER);
    return true;
}

void stream_buffer_write(const stream_box *box, const char *buffer)
{
    write_back how = {.buffer = buffer};
    box_visit_sections(box, write_section, &how);
}

ALWAYS_INLINE size_t count_grains(const char *a, const char *b, size_t bytes, size_t grain,
                                  bool differ)
{
    size_t done = 0;
    while (done < bytes && (memcmp(a + done, b + done, grain) != 0) == differ)
        done += grain;
    return done;
}

/* How many of `bytes` at `from` are in leading grains that have changed, or that have not. */
static size_t leading(const write_back *how, const char *from, size_t bytes, bool changed)
{
    const char *twin = from + how->to_twin;
    switch (how->grain) {
    case 1: return count_grains(from, twin, bytes, 1, changed);
    case 2: return count_grains(from, twin, bytes, 2, changed);
    case 4: return count_grains(from, twin, bytes, 4, changed);
    case 8: return count_grains(from, twin, bytes, 8, changed);
    default: return count_grains(from, twin, bytes, how->grain, changed);
    }
}

static bool has_all_changed(void *context, upl_ptr at, ptrdiff_t local, size_t bytes)
{
    (void)at;
    const write_back *how = context;
    return leading(how, how->buffer + local, bytes, true) == bytes;
}

static bool put_changes(void *context, upl_ptr at, ptrdiff_t local, size_t bytes)
{
    const write_back *how = context;
    const char *from = how->buffer + local;
    for (size_t done = 0; (done += leading(how, from + done, bytes - done, false)) < bytes;) {
        const size_t changed = leading(how, from + done, bytes - done, true);
        put(upl_ptr_add_bytes(at, (ptrdiff_t)done), from + done, changed);
        done += changed;
    }
    return true;
}

static bool write_section_changes(void *context, const stream_box *section, ptrdiff_t local)
{
    if (!is_one_row(section) && visit_rows(section, local, has_all_changed, context))
        return write_section(context, section, local);
    trace_transfer(TRACE_WRITE, section->first.rank, box_volume(section) * section->layout.size);
    return visit_rows(section, local, put_changes, context);
}

void stream_buffer_write_changes(const stream_box *box, const char *buffer, const char *twin,
                                 size_t grain)
{
    write_back how = {buffer, twin - buffer, grain};
    box_visit_sections(box, write_section_changes, &how);
}
