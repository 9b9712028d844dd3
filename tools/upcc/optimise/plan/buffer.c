/* Streams on other hosts, moved in bulk.
 *
 * The library gives such a stream a buffer, which it fills before a strip and writes back after it.
 * Reading early is legal if nothing in the loop synchronises. Writing late is legal if the strip is
 * also sure to end, without waiting for another thread; code that never returns sends the writes
 * first. Nothing else in the strip may touch a buffered element, if either of them writes. The
 * library checks that between streams. Against the other accesses it is decided here: a shared one
 * might reach any element, and a private pointer any on this host. */
#include "optimise/analyse/alias.h"
#include "optimise/plan/planner.h"
#include "syntax/layout.h"

#include <stdlib.h>

/* Whether all that the subscript can be, over the inner loops, is within its array. */
static bool stays_in_bounds(const loop_plan *self, const access *any, const cell *element)
{
    const evolution *at = self->loop->evolution;
    const cell *array = element->whole;
    while (array->root)
        array = array->whole;
    lineariser context = {.of = at};
    const polynomial *index = linearise(&context, at->indices[element->number]);
    int64_t lowest = 0, highest = 0, stride;
    for (const loop_ir *each = any->loop; each != self->loop; each = each->outer) {
        const expr *trips = self->extents[each->number];
        if (!poly_is_number(poly_coefficient(index, iteration_of(each)), &stride) ||
            llabs(stride) > INT32_MAX ||
            (stride != 0 &&
             (!trips || trips->kind != EXPR_CONSTANT || trips->number - 1 > INT32_MAX)))
            return false;
        *(stride < 0 ? &lowest : &highest) +=
            stride == 0 ? 0 : stride * ((int64_t)trips->number - 1);
        index = poly_without(index, iteration_of(each));
    }
    int64_t start;
    return poly_is_number(index, &start) && !context.obligations && start >= -lowest &&
           start < type_count(array->type) - highest;
}

/* A buffer is smaller than the heap, so a subscript within a cell must be known to stay inside it.
 */
static bool may_leave_cell(const loop_plan *self, const access *any, const cell *whole)
{
    for (const cell *part = any->cell; part != whole; part = part->whole) {
        if (part->root && part->type->kind != TYPE_ARRAY && !stays_in_bounds(self, any, part))
            return true;
    }
    return false;
}

/* What only the C compiler knows counts as 1. */
static int64_t grain_of(const access *any, const cell *whole)
{
    int64_t bits = any->cell == whole ? 0 : layout_size(any->type);
    for (const cell *part = any->cell; part != whole; part = part->whole) {
        const expr *offset = part->root ? part->size : part->address->operands[1];
        bits |= offset->kind == EXPR_CONSTANT ? (int64_t)offset->number : 1;
    }
    return bits;
}

static unsigned use_by(const loop_plan *self, const access *any, const cell *whole)
{
    const loop_ir *within = self->loop;
    bool is_filled = any->cell == whole && !within->evolution->is_conditional[any->number] &&
                     !has_real_exit(within) && !within->effects.noreturn_exits;
    return (any->reads ? __upc_is_read : 0) | (!any->writes ? 0
                                               : is_filled  ? __upc_is_filled
                                                            : __upc_is_changed);
}

static bool are_all_own(const loop_plan *self)
{
    const stream *each = self->streams;
    while (each && (each->is_own || each->kind != __upc_affine))
        each = each->next;
    return !each && self->affinity;
}

/* If a private access stays within one object, any pointer into that tells whether it is the
 * heap's.
 */
static void note_private(loop_plan *self, stream *touched, const access *other)
{
    const evolution *at = self->loop->evolution;
    const expr *origin = are_all_own(self) ? NULL : hoisted_origin(at, other);
    stream model = {.kind = __upc_private,
                    .root = origin,
                    .size = expr_word(1),
                    .block = expr_word(0),
                    .start = poly_number(0),
                    .stride = poly_number(0)};
    if (!origin || !is_cheap(at, origin) || !add_stream(self, model))
        touched->uses |= __upc_has_alias_here;
}

static bool is_placed_with(const route *other, const stream *one)
{
    return other->stream && (!other->view || (one->uses & __upc_is_optional));
}

static void note_conflicts(loop_plan *self, const access *any, route *way)
{
    for (const access *other = NULL; (other = next_access(self->loop, other));) {
        if (is_placed_with(&self->routes[other->number], way->stream) || !may_conflict(any, other))
            continue;
        if (!other->is_shared) {
            note_private(self, way->stream, other);
            continue;
        }
        way->stream->uses |= __upc_stays_put;
        way->why_unbuffered =
            (reason){arena_printf("%s may touch the same elements", describe_access(other)),
                     any->object && other->object ? NULL : "declare the pointers restrict"};
    }
}

/* Each far write of mirrored bytes is costly. */
static bool is_visibly_written(const loop_ir *root, const access *any)
{
    const access *each = next_access(root, NULL);
    while (each && !(each->writes && each->object && each->object == any->object))
        each = next_access(root, each);
    return each != NULL;
}

void find_uses(loop_plan *self)
{
    const evolution *at = self->loop->evolution;
    for (stream *each = self->streams; each; each = each->next)
        each->uses |= each->cell ? __upc_is_conditional : 0;
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        route *way = &self->routes[each->number];
        if (way->view)
            way->view->uses |=
                (each->reads ? __upc_is_read : 0) |
                (each->writes || is_visibly_written(at->nest->root, each) ? __upc_is_changed : 0);
        if (!way->stream)
            continue;
        way->stream->uses |= use_by(self, each, way->stream_cell);
        way->stream->grain |= each->writes ? grain_of(each, way->stream_cell) : 0;
        if (!at->is_conditional[each->number] && way->stream->kind == __upc_affine)
            way->stream->uses &= ~(unsigned)__upc_is_conditional;
        if (!(self->allows & __upc_may_buffer))
            continue;
        note_conflicts(self, each, way);
        if (may_leave_cell(self, each, way->stream_cell)) {
            way->stream->uses |= __upc_stays_put;
            way->why_unbuffered.cause = "a subscript may leave its record";
        }
    }
}

static bool may_overlap_in_part(const loop_plan *self, const access *any)
{
    const stream *mine = self->routes[any->number].stream;
    for (const access *other = NULL; (other = next_access(self->loop, other));) {
        const stream *its = self->routes[other->number].stream;
        if (its && may_alias(any, other) &&
            type_compatible_unqualified(mine->cell, its->cell) != VERDICT_YES)
            return true;
    }
    return false;
}

bool is_always_served(const loop_plan *self)
{
    for (const access *each = NULL; (each = next_access(self->loop, each));) {
        const stream *its = self->routes[each->number].stream;
        if (its &&
            (its->kind != __upc_affine || its->dimensions ||
             (its->uses & (__upc_stays_put | __upc_is_optional)) ||
             its->size->kind != EXPR_CONSTANT || its->size->number - 1 >= __upc_largest_buffered ||
             may_overlap_in_part(self, each)))
            return false;
    }
    return (self->allows & __upc_may_delay) != 0;
}
