#include "access/stream_buffer.h"

#include "access/remote.h"
#include "access/strided.h"
#include "access/tracer.h"
#include "job/job.h"
#include "memory/window.h"

#include <string.h>

enum { RECORD_BYTES = 16 * KIB };

/* A section's elements in the buffer, or in its twin. */
typedef struct slots {
    char *first;
    ptrdiff_t byte_stride;
} slots;

static slots slots_of(const stream *self, const section *part, void *buffer)
{
    ptrdiff_t byte_stride = self->local_stride * (ptrdiff_t)self->size;
    return (slots){(char *)buffer + part->first * byte_stride, part->step * byte_stride};
}

static size_t extent_of(const stream *self, const section *part)
{
    return (part->count - 1) * part->byte_stride + self->size;
}

/* Fetching. Both phases visit the same sections, so they agree on where each reply lands. */

typedef enum phase { REQUESTING, UNPACKING } phase;

static bool fetch_remote(const stream *self, section part, phase now, char **packed)
{
    size_t size = self->size;
    for (size_t count; part.count > 0; part.count -= count) {
        count = smaller(part.count, RECORD_BYTES / size);
        slots to = slots_of(self, &part, self->address);
        if (!window_is_remote(part.at, 1) || (now == UNPACKING && !(*packed)[count * size]))
            return false;
        if (now == REQUESTING)
            remote_peek(*packed, part.at, size, count, part.byte_stride);
        else
            stride_copy(to.first, to.byte_stride, *packed, (ptrdiff_t)size, size, count);
        *packed += count * size + 1;
        part.at.offset += count * part.byte_stride;
        part.first += (ptrdiff_t)count * part.step;
    }
    return true;
}

static bool fetch_here(const stream *self, const section *part)
{
    const char *from = window_find(part->at, extent_of(self, part));
    slots to = slots_of(self, part, self->address);
    if (from)
        stride_copy(to.first, to.byte_stride, from, (ptrdiff_t)part->byte_stride, self->size,
                    part->count);
    return from != NULL;
}

static bool fetch(const stream *streams, int number, size_t count, phase now, char **packed)
{
    for (const stream *each = streams; each < streams + number; each++) {
        if (!each->is_buffer || !(each->twin || (each->uses & STREAM_READ)))
            continue;
        section part;
        for (section_iterator sections = sections_of(each, count);
             sections_next(&sections, &part);) {
            if (now == REQUESTING)
                trace_transfer(TRACE_READ, part.at.rank, part.count * each->size);
            if (map_is_remote(&this_job.map, part.at.rank)
                    ? !fetch_remote(each, part, now, packed)
                    : now == REQUESTING && !fetch_here(each, &part))
                return false;
        }
    }
    return true;
}

bool stream_buffers_fetch(const stream *streams, int number, size_t count, workspace *space)
{
    char *packed = space->packed;
    bool is_sound = fetch(streams, number, count, REQUESTING, &packed);
    if (packed == space->packed)
        return is_sound;
    net_complete(this_job.net, net_latest(this_job.net));
    packed = space->packed;
    return is_sound && fetch(streams, number, count, UNPACKING, &packed);
}

/* Writing back */

static void put(upl_ptr to, const char *from, size_t bytes)
{
    char *here = window_require("a shared write", to, bytes, 1);
    if (here) {
        stride_copy(here, 0, from, 0, bytes, 1);
        return;
    }
    for (size_t done = 0; done < bytes; done += RECORD_BYTES)
        remote_put(upl_ptr_add_bytes(to, (ptrdiff_t)done), from + done,
                   smaller(bytes - done, RECORD_BYTES));
}

/* Other threads may own the rest. A write of the value that was fetched counts as made then. */
static void put_changes(upl_ptr to, const char *now, const char *before, size_t bytes, size_t grain)
{
    for (size_t first = 0, end = 0; first < bytes; first = end += grain) {
        while (end < bytes && memcmp(now + end, before + end, grain) != 0)
            end += grain;
        if (end > first)
            put(upl_ptr_add_bytes(to, (ptrdiff_t)first), now + first, end - first);
    }
}

static void write_changes(const stream *self, const section *part, workspace *space)
{
    size_t size = self->size, bytes = part->count * size;
    slots from = slots_of(self, part, self->address);
    trace_transfer(TRACE_WRITE, part->at.rank, bytes);
    char *now = space->packed, *before = now + bytes;
    stride_copy(now, (ptrdiff_t)size, from.first, from.byte_stride, size, part->count);
    stride_copy(before, (ptrdiff_t)size, slots_of(self, part, self->twin).first, from.byte_stride,
                size, part->count);
    size_t piece = part->byte_stride == size ? bytes : size;
    upl_ptr to = part->at;
    for (size_t done = 0; done < bytes; done += piece, to.offset += part->byte_stride)
        put_changes(to, now + done, before + done, piece, (size_t)1 << self->grain);
}

static void write_whole(const stream *self, const section *part)
{
    slots from = slots_of(self, part, self->address);
    const upl_dimension elements = {part->count, (ptrdiff_t)part->byte_stride, from.byte_stride};
    transfer_shape shape;
    shape_require("a shared write", &shape, self->size, &elements, 1);
    strided_put("a shared write", part->at, from.first, &shape, NET_BUFFER);
}

void stream_buffer_write_back(const stream *self, size_t count, workspace *space)
{
    section part;
    for (section_iterator sections = sections_of(self, count); sections_next(&sections, &part);) {
        if (self->twin)
            write_changes(self, &part, space);
        else
            write_whole(self, &part);
    }
}
