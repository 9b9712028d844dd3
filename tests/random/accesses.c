/* Random steps that access a lane. */
#include "random/stream.h"

#include <string.h>

/* Gives it `count` elements of an array of any layout, in `room` bytes of each rank. */
static void choose_elements(program *self, step *access, upl_ptr start, size_t room, size_t count)
{
    const size_t each = room / access->size, block = at_most(PICK(self, 0, 1, 1, 3, 8), each);
    const size_t length = block ? each / block * block * (size_t)upl_ranks() : each;
    const size_t spread = one_in(self, 4) ? at_most(length, 4) : length;
    size_t *indices = zeroed(count, sizeof *indices);
    for (size_t i = 0; i < count; i++)
        indices[i] = below(self, spread);
    access->list = (upl_index_list){upl_ptr_part(start, block ? 0 : any_rank(self)),
                                    {access->size, (uint32_t)block},
                                    length,
                                    indices,
                                    count};
    access->pitch = access->size;
}

/* Floating operands are small, so that no NaN arises. Half of the comparands start out right. */
static char *atomic_operands(program *self, const step *access, bool are_comparands)
{
    const upl_index_list list = access->list;
    char *operands = random_bytes(self, list.count * access->size);
    for (size_t i = 0; i < list.count; i++) {
        char *operand = operands + i * access->size;
        if (are_comparands && one_in(self, 2)) {
            const upl_ptr target = upl_ptr_add(list.array, (ptrdiff_t)list.indices[i], list.layout);
            memcpy(operand, model_at(self, target), access->size);
        } else if (access->type >= UPL_FLOAT) {
            const double number = access->op == UPL_MULT ? -1 : (double)below(self, 200) - 100;
            const element value = model_number(access->type, number);
            memcpy(operand, &value, access->size);
        } else if (i > 0 && access->op == UPL_ADD && list.count % 2 == 0) {
            memcpy(operand, operands, access->size); /* a run sends it once */
        }
    }
    return operands;
}

static upl_op any_op(program *self, upl_type type)
{
    upl_op op;
    do
        op = (upl_op)(1 << below(self, 13));
    while (!(model_types[type].ops & op));
    return op;
}

void write_atomics(stream *self, size_t count)
{
    program *p = self->program;
    const bool is_common = one_in(p, 6);
    const upl_type type = (upl_type)(1 + below(p, is_common ? UPL_U64 : UPL_DOUBLE));
    step access = {.kind = (step_kind)PICK(p, STEP_SCALARS, STEP_VIEW, STEP_LIST),
                   .completion = any_completion(self),
                   .size = model_types[type].size,
                   .type = type,
                   .op = is_common || one_in(p, 4) ? UPL_ADD : any_op(p, type),
                   .is_atomic = true};
    access.is_uniform = access.kind == STEP_LIST && one_in(p, 2);
    access.order = access.kind != STEP_LIST && one_in(p, 60) ? UPL_STRICT : UPL_RELAXED;
    const bool fetches = access.op == UPL_GET || (!is_common && one_in(p, 3));
    count = limit_waits(&access, fetches, count);
    choose_elements(p, &access, lane_start(p, 0, is_common ? common_lane() : self->lane, type),
                    ARRAY_SIZE, count);
    if (!(access.op & (UPL_GET | UPL_INC | UPL_DEC)))
        access.a = atomic_operands(p, &access, access.op == UPL_CSWAP);
    if (access.op == UPL_CSWAP)
        access.b = atomic_operands(p, &access, false);
    access.result_bytes = fetches ? count * access.size : 0;
    emit(self, access);
}

static void emit_plain(stream *self, step access)
{
    const size_t bytes = access.list.count * access.pitch;
    if (self->may_be_overtaken)
        complete_all(self);
    if (access.op == UPL_GET)
        access.result_bytes = bytes;
    else
        access.a = random_bytes(self->program, bytes);
    self->may_be_overtaken =
        access.completion != UPL_BLOCKING && access.list.count * access.size > LARGEST_ORDERED;
    emit(self, access);
}

void write_elements(stream *self, size_t count)
{
    program *p = self->program;
    step access = {.kind = (step_kind)PICK(p, STEP_SCALARS, STEP_VIEW, STEP_BULK, STEP_LIST)};
    access.op = one_in(p, 3) ? UPL_GET : UPL_SET;
    if (access.kind <= STEP_VIEW) {
        access.type = (upl_type)(1 + below(p, UPL_U64));
        access.size = model_types[access.type].size;
        access.order = one_in(p, 60) ? UPL_STRICT : UPL_RELAXED;
    } else {
        access.completion = any_completion(self);
        access.size = one_in(p, 30) ? 2500 : PICK(p, 1, 2, 3, 4, 8, 8, 16, 40);
    }
    count = at_most(limit_waits(&access, access.op == UPL_GET, count), p->plain_size / access.size);
    const size_t room = access.size > HOT_SIZE || one_in(p, 8) ? p->plain_size : HOT_SIZE;
    choose_elements(p, &access, lane_start(p, 0, self->lane, 0), room, count);
    emit_plain(self, access);
}

/* Returns the bytes that the section spans. Its strides nest, so no element overlaps another. */
static size_t choose_dimensions(program *self, step *access, size_t room, ptrdiff_t strides[])
{
    size_t span = access->size;
    access->dimension_count = below(self, MOST_DIMENSIONS + 1);
    for (size_t d = 0; d < access->dimension_count; d++) {
        const size_t stride = span + PICK(self, 0, 0, 1, 8);
        const size_t extent =
            1 + at_most(below(self, room > HOT_SIZE ? 100 : 6), (room - span) / stride);
        const size_t other = below(self, d + 1); /* they are listed in any order */
        access->dimensions[d] = access->dimensions[other];
        strides[d] = strides[other];
        access->dimensions[other].extent = extent;
        strides[other] = one_in(self, 4) ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
        span += (extent - 1) * stride;
    }
    return span;
}

/* Lists its elements by their distance in bytes from `start`, the first dimension fastest. */
static void choose_section(program *self, step *access, upl_ptr start, size_t room)
{
    ptrdiff_t strides[MOST_DIMENSIONS] = {0};
    ptrdiff_t first =
        (ptrdiff_t)below(self, room - choose_dimensions(self, access, room, strides) + 1);
    size_t count = 1;
    for (size_t d = 0; d < access->dimension_count; d++) {
        upl_dimension *dimension = &access->dimensions[d];
        const ptrdiff_t local = (ptrdiff_t)(count * access->pitch);
        dimension->to_stride = access->op == UPL_GET ? local : strides[d];
        dimension->from_stride = access->op == UPL_GET ? strides[d] : local;
        first -= strides[d] < 0 ? strides[d] * (ptrdiff_t)(dimension->extent - 1) : 0;
        count *= dimension->extent;
    }
    size_t *offsets = zeroed(count, sizeof *offsets);
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t offset = first;
        for (size_t d = 0, rest = i; d < access->dimension_count; d++) {
            offset += (ptrdiff_t)(rest % access->dimensions[d].extent) * strides[d];
            rest /= access->dimensions[d].extent;
        }
        offsets[i] = (size_t)offset;
    }
    access->list = (upl_index_list){start, {1, 0}, room, offsets, count};
}

upl_index_list one_range(upl_ptr start, size_t offset)
{
    size_t *index = zeroed(1, sizeof *index);
    *index = offset;
    return (upl_index_list){start, {1, 0}, offset + 1, index, 1};
}

void write_transfer(stream *self, int rank, upl_op op, bool is_large, step_signal signal)
{
    program *p = self->program;
    const size_t room = is_large ? p->plain_size : HOT_SIZE;
    const upl_ptr start = lane_start(p, rank, self->lane, 0);
    step access = {.completion = any_completion(self), .op = op, .signal = signal};
    if (one_in(p, 2)) {
        access.kind = STEP_BULK;
        access.pitch = access.size = 1 + below(p, room);
        access.list = one_range(start, one_in(p, 2) ? 0 : below(p, room - access.size + 1));
    } else {
        access.kind = STEP_STRIDED;
        access.size = is_large ? PICK(p, 8, 24, 100) : PICK(p, 1, 2, 3, 4, 8, 16);
        access.pitch = access.size + PICK(p, 0, 0, 5);
        choose_section(p, &access, start, room);
    }
    emit_plain(self, access);
}
