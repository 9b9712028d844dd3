#include "access/stage.h"

#include "access/stage_layout.h"
#include "access/stream_buffer.h"
#include "access/workspace.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Of one stage's buffers, with the invariant ones. */
#define MOST_BYTES (32 * MIB)

/* The stack */

static void retain_nothing(strip_stage *self)
{
    for (size_t i = 0; i < self->count; i++)
        self->streams[i].retained = NULL;
}

strip_stage *stage_acquire(void)
{
    workspace *space = workspace_of_thread();
    if (!space || (!*space->free && !(*space->free = calloc(1, sizeof(strip_stage)))))
        return NULL;
    strip_stage *self = *space->free;
    self->owner = space;
    retain_nothing(self);
    self->count = 0;
    return self;
}

void stage_hold(strip_stage *self)
{
    self->owner->free = &self->above;
}

void stage_release(strip_stage *self)
{
    strip_stage **link = &self->owner->bottom;
    while (*link != self)
        link = &(*link)->above;
    self->owner->free = link;
}

void stages_abandon(void)
{
    workspace *space = own_workspace;
    if (!space)
        return;
    for (strip_stage *each = space->bottom; each; each = each->above)
        stage_end(each);
    space->free = &space->bottom;
}

/* Memory */

static bool grow(strip_stage *self, size_t bytes)
{
    if (bytes <= self->capacity)
        return true;
    retain_nothing(self);
    free(self->memory);
    const size_t capacity = (size_t)2 << floor_log2(larger(bytes, 4 * KIB) - 1);
    self->memory = aligned_alloc(STAGE_ALIGNMENT, capacity);
    self->capacity = self->memory ? capacity : 0;
    return self->memory != NULL;
}

static size_t size_of(const strip_stage *self, const stage_buffer *buffer)
{
    return self->streams[leader_of(buffer)].box.layout.size;
}

/* Not counting its twin. A buffer that is too large counts as just that. */
static size_t bytes_of(const strip_stage *self, const stage_buffer *buffer)
{
    return round_up(smaller(buffer->length, 2 * MOST_BYTES) * size_of(self, buffer),
                    STAGE_ALIGNMENT);
}

static size_t room_for(const strip_stage *self, const stage_buffer *buffer)
{
    return bytes_of(self, buffer) * (buffer->uses & STREAM_CHANGED ? 2 : 1);
}

static bool may_be_retained(const stage_buffer *buffer)
{
    return (buffer->uses & (STREAM_INVARIANT | STREAM_WRITTEN)) == STREAM_INVARIANT;
}

/* Those that may be retained come first, so that their addresses last. */
static bool allot(strip_stage *self, const stage_layout *layout, size_t budget, char **starts)
{
    size_t lasting = 0, passing = 0;
    for (const stage_buffer *each = layout->buffers; each < layout->buffers + layout->count; each++)
        *(may_be_retained(each) ? &lasting : &passing) += room_for(self, each);
    if (passing > budget || lasting + passing > MOST_BYTES || !grow(self, lasting + passing))
        return false;
    char *next_lasting = self->memory, *next_passing = self->memory + lasting;
    for (size_t b = 0; b < layout->count; b++) {
        char **next = may_be_retained(&layout->buffers[b]) ? &next_lasting : &next_passing;
        starts[b] = *next;
        *next += room_for(self, &layout->buffers[b]);
    }
    return true;
}

/* Fetching */

typedef struct heap_check {
    workspace *space;
    bool is_guess;
} heap_check;

static bool is_section_in_heap(void *context, const stream_box *section, ptrdiff_t local)
{
    (void)local;
    const heap_check *check = context;
    const size_t bytes = ((size_t)box_hull(section).high + 1) * section->layout.size;
    return workspace_finds_in_heap(check->space, section->first, bytes, check->is_guess);
}

static bool is_in_heap(const strip_stage *self, const stream_box *box, unsigned uses)
{
    heap_check check = {self->owner, uses & STREAM_GUESSED};
    return box_visit_sections(box, is_section_in_heap, &check);
}

static bool needs_fetch(const staged_stream *stream)
{
    return stream->uses & (STREAM_READ | STREAM_CHANGED);
}

/* The whole of an image, if that is about as little as its members would fetch by themselves. */
static bool find_hull(const strip_stage *self, const stage_buffer *buffer, stream_box *hull)
{
    size_t wanted = 0;
    for (uint64_t rest = buffer->members; rest != 0;) {
        const staged_stream *member = &self->streams[take_member(&rest)];
        wanted += needs_fetch(member) ? box_volume(&member->box) : 0;
    }
    if (buffer->unit == 0 || buffer->length > wanted + wanted / 4)
        return false;
    const stream_box *leader = &self->streams[leader_of(buffer)].box;
    hull->first = upl_ptr_add(leader->first, buffer->lowest, leader->layout);
    hull->layout = leader->layout;
    hull->count = 1;
    hull->axes[0] = (stream_axis){buffer->length, buffer->unit, 1};
    /* Its ends are in the heap, but those of its other owners' parts may not be. */
    return hull->layout.block == 0 || is_in_heap(self, hull, STREAM_GUESSED & buffer->uses);
}

/* Gives the members their addresses. Returns whether they still have their elements.
 *
 * Those are as good as new ones: the loop does not synchronise, and any stream that may have
 * written them would have had to share the buffer. */
static bool assign(strip_stage *self, const stage_buffer *buffer, char *start,
                   const ptrdiff_t *places)
{
    bool is_retained = may_be_retained(buffer);
    for (uint64_t rest = buffer->members; rest != 0;) {
        const unsigned i = take_member(&rest);
        staged_stream *member = &self->streams[i];
        member->address = start + places[i] * (ptrdiff_t)member->box.layout.size;
        member->to_twin = (ptrdiff_t)bytes_of(self, buffer);
        is_retained &= member->retained == member->address;
        member->retained = may_be_retained(buffer) ? member->address : NULL;
    }
    return is_retained;
}

static unsigned fetch(const strip_stage *self, const stage_buffer *buffer, char *start,
                      fetch_step step)
{
    stream_box hull;
    if (find_hull(self, buffer, &hull))
        return stream_buffer_fetch(&hull, start, step);
    unsigned needed = 0;
    for (uint64_t rest = buffer->members; rest != 0;) {
        const staged_stream *member = &self->streams[take_member(&rest)];
        if (needs_fetch(member))
            needed |= stream_buffer_fetch(&member->box, member->address, step);
    }
    return needed;
}

static void fetch_all(strip_stage *self, const stage_layout *layout, char *const *starts)
{
    unsigned needed[STAGE_MOST_STREAMS], any = 0;
    for (size_t b = 0; b < layout->count; b++) {
        const stage_buffer *buffer = &layout->buffers[b];
        const bool is_retained = assign(self, buffer, starts[b], layout->places);
        any |= needed[b] = is_retained ? 0 : fetch(self, buffer, starts[b], FETCH_REQUEST);
    }
    for (size_t b = 0; b < layout->count; b++) {
        if (needed[b] & FETCH_COLLECT)
            any |= fetch(self, &layout->buffers[b], starts[b], FETCH_COLLECT);
    }
    if (any & FETCH_AWAIT)
        stream_buffer_await();
}

bool stage_begin(strip_stage *self, size_t budget)
{
    stage_layout layout;
    char *starts[STAGE_MOST_STREAMS];
    if (!stage_lay_out(self, &layout) || !allot(self, &layout, budget, starts))
        return false;
    for (staged_stream *each = self->streams; each < self->streams + self->count; each++) {
        if (!(each->uses & STREAM_BUFFERED))
            each->retained = NULL;
        else if (!each->retained && !is_in_heap(self, &each->box, each->uses))
            return false;
    }
    fetch_all(self, &layout, starts);
    for (size_t b = 0; b < layout.count; b++) {
        const stage_buffer *buffer = &layout.buffers[b];
        if (buffer->uses & STREAM_CHANGED)
            memcpy(starts[b] + bytes_of(self, buffer), starts[b], bytes_of(self, buffer));
        self->has_delayed_writes |= (buffer->uses & STREAM_WRITTEN) != 0;
    }
    return true;
}

/* Streams that share a buffer may each send an element, but it has its last value both times. */
void stage_end(strip_stage *self)
{
    if (!self->has_delayed_writes)
        return;
    self->has_delayed_writes = false;
    for (const staged_stream *each = self->streams; each < self->streams + self->count; each++) {
        if (!(each->uses & STREAM_BUFFERED))
            continue;
        if (each->uses & STREAM_FILLED)
            stream_buffer_write(&each->box, each->address);
        else if (each->uses & STREAM_CHANGED)
            stream_buffer_write_changes(&each->box, each->address, each->address + each->to_twin,
                                        each->grain);
    }
}
