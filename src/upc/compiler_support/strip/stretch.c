#include "upc/compiler_support/strip/stretch.h"

#include "access/stream.h"

static void widen(element_margins *margins, ptrdiff_t stride, size_t reach)
{
    *(stride < 0 ? &margins->below : &margins->above) += reach;
}

bool measure_dimensions(const stream_form *form, const loop_stream *stream, size_t phase,
                        stream_margins *margins)
{
    const size_t block = block_of(form), round = block * (size_t)upl_impl_job.ranks;
    const bool may_span_rounds = block != 0 && (form->uses & __upc_may_pack);
    element_margins *in_memory = &margins->in_memory, *in_block = &margins->in_block;
    *in_memory = *in_block = (element_margins){0, 0};
    for (size_t d = 0; d < form->dimensions; d++) {
        struct __upc_dimension *dimension = &stream->dimensions[d];
        const size_t speed = stride_magnitude(dimension->stride);
        const bool keeps_phase = may_span_rounds && speed >= round && speed % round == 0;
        dimension->local_stride =
            keeps_phase ? dimension->stride / upl_impl_job.ranks : dimension->stride;
        size_t reach, bytes;
        if (__builtin_mul_overflow(dimension->extent - 1, stride_magnitude(dimension->local_stride),
                                   &reach) ||
            __builtin_mul_overflow(reach, larger(form->size, 1), &bytes) || bytes > STREAM_WIDEST)
            return false;
        widen(in_memory, dimension->stride, reach);
        if (!keeps_phase)
            widen(in_block, dimension->stride, reach);
    }
    return block == 0 || (in_block->below <= phase && phase + in_block->above < block);
}
