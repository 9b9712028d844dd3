/* Loops that are described whole. This is the code that upcc would otherwise put around
 * __upc_next_strip, where each of its loops and stores would cost the back end time. */
#include "upc/compiler_support/strip/run.h"
#include "upc/face.h"

/* What is kept in a loop's `whole`. */
typedef struct __attribute__((may_alias)) whole_loop {
    const loop_form *form;
    loop_stream *streams;
    size_t before, present, after; /* iterations, by the part that is described */
    size_t k, first;               /* of __upc_take_iteration's strip */
} whole_loop;

static_assert(sizeof(whole_loop) <= sizeof((struct __upc_loop *)0)->whole, "it must fit");

static whole_loop *whole_of(struct __upc_loop *loop)
{
    return (whole_loop *)loop->whole;
}

static void describe_part(struct __upc_loop *loop, size_t iterations)
{
    whole_loop *self = whole_of(loop);
    self->present = loop->left = smaller(iterations, __upc_longest_part);
    self->after = iterations - self->present;
    loop->state = 0;
}

void __upc_begin_loop(struct __upc_loop *loop, const struct __upc_loop_form *form,
                      struct __upc_stream *streams, unsigned long iterations)
{
    for (size_t i = 0; i < form->count; i++) {
        if (form->streams[i].object) {
            streams[i].root = (upl_ptr){.offset = form->streams[i].object->offset};
            streams[i].stride = form->streams[i].stride;
        }
    }
    *whole_of(loop) = (whole_loop){.form = form, .streams = streams};
    loop->is_nested = __upc_in_body;
    loop->count = 0;
    describe_part(loop, iterations);
}

static void describe_next_part(struct __upc_loop *loop)
{
    whole_loop *self = whole_of(loop);
    for (size_t i = 0; i < self->form->count; i++) {
        if (self->form->streams[i].kind == __upc_affine)
            self->streams[i].start = (long)index_at(&self->streams[i], self->present);
        if (self->form->streams[i].uses & __upc_has_predicate)
            self->streams[i].margin = margin_at(&self->streams[i], self->present);
    }
    self->before += self->present;
    describe_part(loop, self->after);
}

int __upc_take_strip(struct __upc_loop *loop)
{
    const whole_loop *self = whole_of(loop);
    do {
        if (loop->left == 0 && self->after == 0)
            return 0;
        if (loop->left == 0)
            describe_next_part(loop);
        __upc_next_strip(loop, self->form, self->streams);
    } while (loop->count == 0);
    loop->first += self->before;
    return (int)loop->count;
}

static void move_streams(const whole_loop *self, ptrdiff_t iterations)
{
    for (size_t i = 0; i < self->form->count; i++) {
        const stream_form *form = &self->form->streams[i];
        loop_stream *stream = &self->streams[i];
        if (form->kind == __upc_affine && (form->uses & USES_ANY)) {
            const ptrdiff_t stride =
                form->uses & __upc_has_fixed_stride ? form->local_stride : stream->local_stride;
            stream->address += iterations * stride * (ptrdiff_t)form->size;
        }
    }
}

/* A strip's addresses are put back before the next is asked for. */
int __upc_take_iteration(struct __upc_loop *loop)
{
    whole_loop *self = whole_of(loop);
    if (self->k + 1 < loop->count) {
        const size_t k = ++self->k;
        const size_t jumps = loop->jump ? (loop->phase + k) / self->form->joined_block : 0;
        loop->first = self->first + k * loop->period + jumps * loop->jump;
        move_streams(self, 1);
        return 1;
    }
    if (self->k > 0)
        move_streams(self, -(ptrdiff_t)self->k);
    self->k = 0;
    const int count = __upc_take_strip(loop);
    self->first = loop->first;
    return count;
}
