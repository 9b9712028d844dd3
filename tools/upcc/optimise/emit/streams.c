/* Describing a loop's streams to the library, and taking their pointers from it. */
#include "optimise/emit/emitter.h"

static int count_dimensions(const stream *any)
{
    int count = 0;
    for (const dimension *each = any->dimensions; each; each = each->next)
        count++;
    return count;
}

static bool has_extents(const loop_plan *plan)
{
    bool is_found = false;
    for (int i = 0; i < plan->loop->evolution->nest->loop_count; i++)
        is_found |= plan->extents[i] != NULL;
    return is_found;
}

/* Forms */

/* Whether its form has its root, and its stride if it has one. */
static bool is_in_form(const loop_plan *plan, const stream *any, int64_t *stride)
{
    *stride = 0;
    return plan->is_whole && any->root && any->root->kind == EXPR_OBJECT &&
           any->root->type == SCALAR_GLOBAL &&
           (any->kind == __upc_viewed || poly_is_number(any->stride, stride));
}

static void put_stream_form(writer *to, const loop_plan *plan, const stream *any)
{
    bool is_integer = any == plan->affinity && (plan->allows & __upc_is_integer_affinity);
    put(to, "{$x, $x, $d, $d, $i, $i, $i, ", any->size, is_integer ? expr_word(1) : any->block,
        any->local_stride,
        any->kind == __upc_window ? any->range->highest - any->range->lowest + 1 : 0,
        (int)any->uses, (int)any->kind, count_dimensions(any));
    if (any->cell)
        put(to, "__builtin_ctzl(__alignof__($t)), __builtin_ctzl(__alignof__($t) | $dL), ",
            any->cell, any->cell, any->grain);
    else
        put(to, "0, 0, ");
    int64_t stride;
    if (is_in_form(plan, any, &stride))
        put(to, "(const __upc_ptr *)&$s, $x}, ", name_in(any->root),
            expr_constant(SCALAR_I64, (uint64_t)stride));
    else
        put(to, "0, 0}, ");
}

/* A box whose inner loops may be empty has a second, with only its affinity and the general
 * version.
 */
static void put_forms(writer *to, const loop_plan *plan, int id)
{
    const stream *owner = plan->affinity;
    put(to, "static const struct __upc_stream_form __upc_forms$i[] = {", id);
    for (const stream *each = plan->streams; each; each = each->next)
        put_stream_form(to, plan, each);
    if (has_extents(plan) && owner)
        put_stream_form(to, plan,
                        &(stream){.root = owner->root,
                                  .stride = owner->stride,
                                  .size = owner->size,
                                  .block = plan->allows & __upc_is_integer_affinity
                                               ? expr_word(1)
                                               : owner->block});
    put(to,
        "}; static const struct __upc_loop_form __upc_form$i[] = {{__upc_forms$i, $i, $i, $i, 0, "
        "$d}",
        id, id, plan->stream_count, (int)plan->versions, (int)plan->allows, plan->joined_block);
    if (has_extents(plan))
        put(to, ", {__upc_forms$i + $i, $i, __upc_general, $i, 0, $d}", id, plan->stream_count,
            owner != NULL, (int)plan->allows, plan->joined_block);
    put(to, "}; ");
}

/* Variables */

static void put_variables(writer *to, const stream *any, int id)
{
    int number = any->number, depth = 0;
    if (any->kind == __upc_viewed)
        put(to, "struct __upc_view __upc_view$i_$i; ", id, number);
    if (any->kind == __upc_viewed || !any->cell)
        return;
    put(to, "$t *__upc_stream$i_$i; ", any->cell, id, number);
    if (any->kind == __upc_affine && !(any->uses & __upc_has_fixed_stride))
        put(to, "long __upc_stride$i_$i; ", id, number);
    for (const dimension *each = any->dimensions; each; each = each->next, depth++)
        put(to, "long __upc_stride$i_$i_$i = $p; ", id, number, depth, each->stride);
    if (depth > 0)
        put(to, "struct __upc_dimension __upc_dimensions$i_$i[$i]; ", id, number, depth);
}

void put_declarations(writer *to, const loop_plan *plan, int id, const site *at)
{
    put_forms(to, plan, id);
    put(to, "struct __upc_loop __upc_loop$i; struct __upc_stream __upc_streams$i[$i]; ", id, id,
        plan->stream_count);
    put(to, "int __upc_k$i, __upc_count$i; unsigned __upc_version$i; ", id, id, id);
    if (plan->loop->inner && (plan->versions & __upc_by_views))
        put(to, "unsigned __upc_spins$i = 0; ", id);
    for (int i = 0; i < at->nest->nest->loop_count; i++) {
        if (plan->extents[i])
            put(to, "long __upc_extent$i = $x; ", at->first_id + i, plan->extents[i]);
    }
    if (has_extents(plan)) {
        put(to, "int __upc_is_empty$i = 0", id);
        for (int i = 0; i < at->nest->nest->loop_count; i++)
            put(to, plan->extents[i] ? " | __upc_is_odd_extent(__upc_extent$i)" : "",
                at->first_id + i);
        put(to, "; ");
    }
    for (const stream *each = plan->streams; each; each = each->next)
        put_variables(to, each, id);
}

/* Descriptions */

static void put_stream(writer *to, const loop_plan *plan, const stream *any, int id)
{
    const int first_id = id - plan->loop->number;
    int64_t stride;
    const bool is_given = is_in_form(plan, any, &stride);
    const char *it = arena_printf("__upc_streams%d[%d]", id, any->number);
    if (any->kind == __upc_private)
        put(to, "$s.root.offset = $x; ", it, any->root);
    else if (!is_given)
        put(to, "$s.root = $x; ", it, any->root);
    if (any->kind == __upc_affine || any->kind == __upc_window) {
        put(to, "$s.start = $p; ", it,
            poly_add(any->start,
                     poly_number(any->kind == __upc_window ? (uint64_t)any->range->lowest : 0)));
        put(to, is_given ? "" : "$s.stride = $p; ", it, any->stride);
    }
    if (any->uses & __upc_has_predicate)
        put(to, "$s.margin = $p; $s.margin_stride = $p; ", it, any->margin, it, any->margin_stride);
    int depth = 0;
    for (const dimension *each = any->dimensions; each; each = each->next, depth++)
        put(to, "__upc_measure(&__upc_dimensions$i_$i[$i], __upc_stride$i_$i_$i, __upc_extent$i); ",
            id, any->number, depth, id, any->number, depth, first_id + each->loop->number);
    if (depth > 0)
        put(to, "$s.dimensions = __upc_dimensions$i_$i; ", it, id, any->number);
}

static void put_arguments(writer *to, const loop_plan *plan, int id)
{
    put(to, "&__upc_loop$i, __upc_form$i", id, id);
    put(to, has_extents(plan) ? " + __upc_is_empty$i" : "", id);
    put(to, ", __upc_streams$i", id);
}

void put_description(writer *to, const loop_plan *plan, int id)
{
    if (!plan->is_whole)
        put(to, "__upc_loop$i.left = __upc_left$i; __upc_loop$i.state = 0; ", id, id, id);
    if (plan->affinity && !plan->is_whole)
        put(to, "__upc_loop$i.is_nested = __upc_nested$i; ", id, id);
    if (plan->affinity && (plan->allows & __upc_is_integer_affinity))
        put(to, "__upc_loop$i.divisor = $x; ", id, plan->affinity->block);
    if (plan->allows & __upc_may_leave)
        put(to,
            plan->form == LOOP_COUNTED ? "__upc_loop$i.turn = 0; "
                                       : "__upc_loop$i.turn = __upc_turn$i - 1; ",
            id, id);
    for (const stream *each = plan->streams; each; each = each->next)
        put_stream(to, plan, each, id);
    if (plan->is_whole) {
        put(to, "__upc_begin_loop(");
        put_arguments(to, plan, id);
        put(to, ", __upc_left$i); ", id);
    }
}

/* Strips */

static void put_pointer(writer *to, const stream *any, int id)
{
    int number = any->number, depth = 0;
    const char *it = arena_printf("__upc_streams%d[%d]", id, number);
    if (any->kind == __upc_viewed)
        put(to, "__upc_view$i_$i = __upc_view_of(&$s); ", id, number, it);
    else if (any->kind == __upc_window)
        put(to, "__upc_stream$i_$i = __upc_origin_of(&$s, $x); ", id, number, it, any->size);
    else
        put(to, "__upc_stream$i_$i = (void *)$s.address; ", id, number, it);
    if (any->kind == __upc_affine && !(any->uses & __upc_has_fixed_stride))
        put(to, "__upc_stride$i_$i = $s.local_stride; ", id, number, it);
    for (const dimension *each = any->dimensions; each && (any->uses & __upc_may_pack);
         each = each->next, depth++)
        put(to, "__upc_stride$i_$i_$i = __upc_dimensions$i_$i[$i].local_stride; ", id, number,
            depth, id, number, depth);
}

void put_next_strip(writer *to, const loop_plan *plan, int id)
{
    if (!plan->is_whole) {
        put(to, "__upc_next_strip(");
        put_arguments(to, plan, id);
        put(to, "); __upc_count$i = __upc_loop$i.count; ", id, id);
    }
    put(to, "__upc_version$i = __upc_loop$i.version; ", id, id);
    for (const stream *each = plan->streams; each; each = each->next) {
        if (each->cell)
            put_pointer(to, each, id);
    }
    put_new_ranges(to, plan, id);
}

/* The empty asm lets each escape, or its stores would seem to be dead. */
void put_unaliasing(writer *to, const loop_plan *plan, int id)
{
    for (const stream *leader = plan->streams; leader; leader = leader->next) {
        if (!leader->cell || leader->kind == __upc_viewed || leader->alias_leader != leader)
            continue;
        const char *first = arena_printf("__upc_stream%d_%d", id, leader->number);
        put(to, "{ char *__upc_new = __upc_unaliased($s); __upc_let_escape(__upc_new); ", first);
        for (const stream *each = leader->next; each; each = each->next) {
            if (each->alias_leader == leader)
                put(to, "__upc_stream$i_$i = __upc_rebase(__upc_stream$i_$i, $s, __upc_new); ", id,
                    each->number, id, each->number, first);
        }
        put(to, "$s = (void *)__upc_new; } ", first);
    }
}
