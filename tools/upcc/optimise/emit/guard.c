/* The tests by which a loop does without the library: guards, and windows. Each range is kept as
 * its first index and its length, which is 0 until a strip has given one. */
#include "optimise/emit/emitter.h"

static const char *range_name(int id, const range *any)
{
    return arena_printf("__upc_range%d_%d", id, any->number);
}

void put_ranges(writer *to, const loop_plan *plan, int id)
{
    for (const range *each = plan->ranges; each; each = each->next) {
        if (!each->bounds)
            put(to, "struct __upc_range $s = {0, 0}; ", range_name(id, each));
    }
    for (const stream *each = plan->streams; each; each = each->next) {
        if (each->guard == GUARD_BY_RANGE)
            put(to, "$t *__upc_origin$i_$i = 0; ", each->cell, id, each->number);
    }
    if (followed_stream(plan))
        put(to, "struct __upc_rows __upc_rows$i = {0, 0, 0}; ", id);
    if (plan->form == LOOP_UNCOUNTED)
        put(to, "int __upc_is_kept$i = 0; ", id);
}

void put_new_ranges(writer *to, const loop_plan *plan, int id)
{
    for (const range *each = plan->ranges; each; each = each->next) {
        const char *it = range_name(id, each);
        for (const stream *one = plan->streams; one; one = one->next) {
            if (one->range == each)
                put(to,
                    one == each->model ? "$s = __upc_range_of(&__upc_streams$i[$i]); "
                                       : "__upc_intersect(&$s, &__upc_streams$i[$i]); ",
                    it, id, one->number);
        }
        if (each->model && plan->form == LOOP_COUNTED)
            put(to,
                "if (!__upc_loop$i.is_in_place || __upc_version$i != __upc_by_streams) $s.length = "
                "0; ",
                id, id, it);
        else if (each->model)
            put(to, "__upc_narrow(&$s, $d); ", it, each->highest - each->lowest);
    }
    for (const stream *each = plan->streams; each; each = each->next) {
        if (each->guard == GUARD_BY_RANGE)
            put(to, "__upc_origin$i_$i = __upc_origin_of(&__upc_streams$i[$i], $x); ", id,
                each->number, id, each->number, each->size);
    }
    if (plan->form == LOOP_UNCOUNTED && plan->is_guarded)
        put(to, "__upc_is_kept$i = __upc_loop$i.is_in_place; ", id, id);
}

/* Windows */

void put_window_tests(writer *to, const loop_plan *plan, int id)
{
    put(to, "1");
    for (const range *each = plan->ranges; each; each = each->next) {
        const char *it = range_name(id, each);
        put(to, " && $p + (__upc_fixed$i_$i - ", each->moving, id, each->number);
        if (each->bounds)
            put(to, "$dL) <= $dUL", each->bounds->lowest,
                each->bounds->highest - each->bounds->lowest - (each->highest - each->lowest));
        else
            put(to, "$s.first) < $s.length", it, it);
    }
}

/* Guards */

static void put_travel(writer *to, const polynomial *stride, const char *count, const char *side)
{
    int64_t known;
    bool is_known = poly_is_number(stride, &known);
    if (!is_known || (known != 0 && (known < 0) == (*side == 'b')))
        put(to, " + __upc_travel_$s($p, $s)", side, stride, count);
}

/* Whether the lowest index, or the highest, is in the range. */
static void put_corner(writer *to, const loop_plan *plan, int id, const range *any,
                       const char *side)
{
    const stream *model = any->model;
    put(to, " && __upc_is_in($s, $p", range_name(id, any), model->start);
    put_travel(to, model->stride, arena_printf("__upc_left%d", id), side);
    for (const dimension *each = model->dimensions; each; each = each->next)
        put_travel(to, each->stride,
                   arena_printf("__upc_extent%d", id - plan->loop->number + each->loop->number),
                   side);
    put(to, ")");
}

static const polynomial *natural_stride(const stream *any)
{
    const polynomial *rounds =
        any->block->kind == EXPR_CONSTANT ? poly_rounds(any->stride, any->block->number) : NULL;
    return rounds ? rounds : any->stride;
}

void put_guard(writer *to, const loop_plan *plan, int id)
{
    if (plan->form == LOOP_UNCOUNTED) {
        put(to, "__upc_is_kept$i && ", id);
        put_window_tests(to, plan, id);
        return;
    }
    put(to, plan->scope == SCOPE_BOX ? "!__upc_is_empty$i" : "1", id);
    for (const range *each = plan->ranges; each; each = each->next) {
        put_corner(to, plan, id, each, "back");
        put_corner(to, plan, id, each, "forth");
    }
    for (const stream *each = plan->streams; each; each = each->next) {
        if (each->guard == GUARD_BY_BLOCK)
            put(to, " && __upc_stays_in_block($x, $p, __upc_left$i, $p, $x)", each->root,
                each->start, id, each->stride, each->block);
        if (each->guard == GUARD_DIRECT || each->guard == GUARD_BY_BLOCK)
            put(to,
                " && (__upc_stream$i_$i = __upc_span(__upc_add($x, $p, $x, $x), __upc_left$i, $p, "
                "$x, __alignof__($t)))",
                id, each->number, each->root, each->start, each->size, each->block, id,
                natural_stride(each), each->size, each->cell);
    }
}

void put_guarded_pointers(writer *to, const loop_plan *plan, int id)
{
    for (const stream *each = plan->streams; each; each = each->next) {
        int number = each->number;
        if (each->guard == GUARD_BY_RANGE)
            put(to, "__upc_stream$i_$i = __upc_origin$i_$i + (long)$p; ", id, number, id, number,
                each->kind == __upc_window ? poly_number(0) : each->start);
        if (each->guard != GUARD_NONE && each->kind == __upc_affine &&
            !(each->uses & __upc_has_fixed_stride))
            put(to, "__upc_stride$i_$i = $p; ", id, number, natural_stride(each));
    }
}
