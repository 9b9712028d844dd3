/* Shared lvalues as private ones. */
#include "optimise/emit/emitter.h"
#include "syntax/symbol.h"

static void put_names(writer *to, const node *code)
{
    const symbol *named = code->kind == NODE_NAME ? code->symbol : NULL;
    if (named && named->kind == SYMBOL_OBJECT && !type_is_shared(named->type) &&
        (named->depth > 0 || named->storage == KEYWORD_STATIC))
        put(to, "(void)$s$s, ", named->type->kind == TYPE_FUNCTION ? "" : "sizeof ",
            named->name->text);
    for (const node *child = code->children; child; child = child->next) {
        if (code->kind != NODE_OTHER || code->at->kind != '(')
            put_names(to, child);
    }
}

void put_uses(writer *to, const node *code)
{
    if (!code)
        return;
    put(to, "$<");
    put_names(to, code);
    put(to, "(void)0; $>");
}

/* Subscripts */

static const node *row_of(const node *element)
{
    const node *left = node_bare(element->left);
    return left->kind == NODE_INDEX && left->type->kind == TYPE_ARRAY ? left : NULL;
}

static const node *root_of(const node *element)
{
    while (row_of(element))
        element = row_of(element);
    return element->left;
}

static void put_subscripts(writer *to, const node *element)
{
    const type *of = element->type;
    if (row_of(element)) {
        put_subscripts(to, row_of(element));
        put(to, " + ");
    }
    put(to, "(long)($v)", element->right);
    put(to, of->kind == TYPE_ARRAY ? " * (long)$c" : "", of);
    put(to, type_threads_factors(of) > 0 ? " * __upc_threads()" : "");
}

/* Cells */

static void put_affine_element(writer *to, const site *at, int id, const stream *from)
{
    int number = from->number, depth = 0;
    put(to, "__upc_stream$i_$i[__upc_k$i * ", id, number, id);
    if (from->uses & __upc_has_fixed_stride)
        put(to, "$dL", from->local_stride);
    else
        put(to, "__upc_stride$i_$i", id, number);
    for (const dimension *each = from->dimensions; each; each = each->next, depth++) {
        put(to, " + __upc_at$i * ", id_of(at, each->loop));
        if (poly_is(each->stride, 1) || poly_is(each->stride, -1))
            put(to, "(long)$p", each->stride);
        else
            put(to, "__upc_stride$i_$i_$i", id, number, depth);
    }
    put(to, "]");
}

static void put_pick(writer *to, int id, const stream *view)
{
    put(to, "__upc_$s(&__upc_view$i_$i, $x, $x, ",
        view->uses & __upc_has_one_round ? "pick_in_round" : "pick", id, view->number, view->size,
        view->block);
}

static void put_view_element(writer *to, int id, const loop_plan *plan, const access *any)
{
    const route *way = &plan->routes[any->number];
    bool may_poll = false;
    for (const loop_ir *inner = any->loop; inner != plan->loop; inner = inner->outer)
        may_poll |= may_spin(inner);
    put(to, "(*($s$t *)", may_poll ? "volatile " : "", way->view->cell);
    if (way->is_walk) {
        const node *lvalue = way->view_cell->lvalue;
        bool is_element = lvalue->kind == NODE_INDEX && !way->view_cell->is_pointee;
        put(to,
            is_element ? "__upc_pick_at(&__upc_view$i_$i, $a))"
                       : "__upc_pick_at(&__upc_view$i_$i, $v))",
            id, way->view->number, is_element ? lvalue : lvalue->left);
        return;
    }
    if (way->has_cursor)
        put(to, "__upc_pick_by_cursor(&__upc_cursor$i_$i, &__upc_view$i_$i, $x, $x, ", id,
            any->number, id, way->view->number, way->view->size, way->view->block);
    else
        put_pick(to, id, way->view);
    if (way->round)
        put(to, "(long)($v)", way->round);
    else
        put_subscripts(to, way->view_cell->lvalue);
    put(to, "))");
}

static void put_home_element(writer *to, int id, const route *way, const access *any)
{
    const stream *view = way->view;
    put(to,
        "(*(volatile $t *)__upc_pick_or_read(&__upc_home$i_$i, &__upc_streams$i[$i], "
        "__upc_spare$i_$i, $x, $x, ",
        view->cell, id, any->number, id, view->number, id, any->number, view->size, view->block);
    put_subscripts(to, way->view_cell->lvalue);
    put(to, "))");
}

void put_cursors(writer *to, const loop_plan *plan, int id)
{
    for (const access *each = NULL; (each = next_access(plan->loop, each));) {
        if (plan->routes[each->number].has_cursor)
            put(to, "struct __upc_cursor __upc_cursor$i_$i = __upc_new_cursor(); ", id,
                each->number);
    }
}

void put_homes(writer *to, const loop_plan *plan, int id)
{
    for (const access *each = NULL; (each = next_access(plan->loop, each));) {
        const stream *view = plan->routes[each->number].view;
        if (plan->routes[each->number].has_home)
            put(to,
                "const struct __upc_home __upc_home$i_$i = __upc_home_of(__upc_streams$i[$i].root, "
                "$x, $x); char __upc_spare$i_$i[8] __attribute__((aligned(8))); ",
                id, each->number, id, view->number, view->size, view->block, id, each->number);
    }
}

/* From the cell down to the access's own lvalue. */
static void put_parts(writer *to, const cell *part, const cell *whole)
{
    if (part == whole)
        return;
    put_parts(to, part->whole, whole);
    if (part->lvalue->kind == NODE_MEMBER)
        put(to, ".$w", part->lvalue->at + 1);
    else
        put(to, "[$v]", part->lvalue->right);
}

/* What the new text leaves out is still evaluated, if that has effects. If there is no general
 * version, its names must still be used. */
static bool put_effects(writer *to, const loop_plan *plan, const cell *whole, bool keeps_subscripts)
{
    const node *dropped = keeps_subscripts    ? root_of(whole->lvalue)
                          : whole->is_pointee ? whole->lvalue->left
                                              : whole->lvalue;
    if (dropped->traits & (HAS_WRITE | HAS_CALL)) {
        put(to, keeps_subscripts || whole->is_pointee ? "(*((void)($v), &" : "(*((void)$a, &",
            dropped);
        return true;
    }
    if (plan->versions & __upc_general)
        return false;
    put(to, "(*($<");
    put_names(to, dropped);
    put(to, "$>&");
    return true;
}

static void rewrite_access(const site *at, const loop_plan *plan, const access *any, bool is_view)
{
    const route *way = &plan->routes[any->number];
    bool is_streamed = !is_view && way->stream;
    const cell *whole = is_streamed ? way->stream_cell : way->view_cell;
    int id = id_of(at, plan->loop);
    bool is_affine = is_streamed && way->stream->kind == __upc_affine;
    writer to = {0}; /* an inner loop may have streams for its subscripts */
    put(&to, " ");
    bool has_effects = !(is_view && way->is_walk) && put_effects(&to, plan, whole, !is_affine);
    if (is_view) {
        put_view_element(&to, id, plan, any);
    } else if (!is_streamed) {
        put_home_element(&to, id, way, any);
    } else if (is_affine) {
        put_affine_element(&to, at, id, way->stream);
    } else {
        put(&to, "__upc_stream$i_$i[", id, way->stream->number);
        put_subscripts(&to, whole->lvalue);
        put(&to, "]");
    }
    put(&to, has_effects ? "))" : "");
    put_parts(&to, any->cell, whole);
    rewrite_add(any->at, (rewrite){REWRITE_TEXT, at->version, .text = to.text});
}

/* An update through a view that may stay closed. */
static void rewrite_update(const site *at, const loop_plan *plan, const access *any)
{
    const route *way = &plan->routes[any->number];
    const node *update = any->update;
    int id = id_of(at, plan->loop);
    writer to = {0};
    put(&to, " (__builtin_expect(__upc_view$i_$i.is_open, 1) ? (void)(", id, way->view->number);
    bool has_effects = put_effects(&to, plan, way->view_cell, true);
    put_view_element(&to, id, plan, any);
    put(&to, has_effects ? ")) $w" : " $w", update->at);
    if (update->kind == NODE_ASSIGN)
        put(&to, " ($v)", update->right);
    put(&to, ") : (void)(");
    put_fragment(&to, (fragment){FRAGMENT_ORIGINAL, .subject = update});
    put(&to, "))");
    rewrite_add(update, (rewrite){REWRITE_TEXT, at->version, to.text,
                                  .is_deferred = at->nest->accesses[any->number].is_marked});
}

/* An inner loop's stream takes the place of such a view, as of any other. */
static void restore_update(const site *at, const access *any)
{
    const stream *view = at->viewing ? at->viewing->routes[any->number].view : NULL;
    if (!view || !(view->uses & __upc_may_stay_closed))
        return;
    writer to = {0};
    put_fragment(&to, (fragment){FRAGMENT_ORIGINAL, .subject = any->update});
    rewrite_add(any->update, (rewrite){REWRITE_TEXT, at->version, .text = to.text});
}

void rewrite_accesses(const site *at, const loop_plan *plan, unsigned which)
{
    for (const access *each = NULL;
         which != __upc_general && (each = next_access(plan->loop, each));) {
        const route *way = &plan->routes[each->number];
        bool is_view = way->view && which == __upc_by_views;
        if (is_view && (way->view->uses & __upc_may_stay_closed))
            rewrite_update(at, plan, each);
        else if (is_view || way->stream || (way->view && way->has_home))
            rewrite_access(at, plan, each, is_view);
        if (!is_view && way->stream)
            restore_update(at, each);
    }
}

static bool put_streamed_load(writer *to, const expr *part)
{
    const site *at = to->context;
    const route *way =
        part->kind == EXPR_LOAD ? &at->streaming->routes[part->load->access->number] : NULL;
    if (!way || !way->stream || way->stream->kind != __upc_affine ||
        way->stream_cell != part->load->access->cell)
        return false;
    put(to, "(($s)", scalar_name(part->type));
    put_affine_element(to, at, id_of(at, at->streaming->loop), way->stream);
    put(to, ")");
    return true;
}

void put_invariant(writer *to, const site *at, const expr *tree)
{
    to->write_leaf = at->streaming ? put_streamed_load : NULL;
    to->context = at;
    put_expr(to, tree);
    to->write_leaf = NULL;
}

/* Looking ahead */

typedef struct lookahead {
    const site *at;
    const loop_plan *plan;
} lookahead;

/* Its index is only a guess. */
static void put_bounded_load(writer *to, const lookahead *self, const expr *part)
{
    const access *from = part->load->access;
    const stream *view = self->plan->routes[from->number].view;
    int id = id_of(self->at, self->plan->loop), serial = (int)part->serial;
    put(to,
        "__extension__({ unsigned long __upc_guess$i = (unsigned long)$x; "
        "__upc_guess$i < __upc_streams$i[$i].readable ? ($s)*(volatile $t *)",
        serial, self->plan->loop->evolution->indices[from->cell->number], serial, id, view->number,
        scalar_name(part->type), view->cell);
    put_pick(to, id, view);
    put(to, "(long)__upc_guess$i) : ($s)0; })", serial, scalar_name(part->type));
}

static bool put_early_load(writer *to, const expr *part)
{
    const lookahead *self = to->context;
    const access *from = part->kind == EXPR_LOAD ? part->load->access : NULL;
    if (!from)
        return false;
    if (self->plan->scope == SCOPE_OUTER && self->plan->routes[from->number].view) {
        put_bounded_load(to, self, part);
    } else if (from->is_shared) {
        put(to, "(($s)", scalar_name(part->type));
        put_affine_element(to, self->at, id_of(self->at, self->plan->loop),
                           self->plan->routes[from->number].stream);
        put(to, ")");
    } else {
        put(to,
            "__extension__({ $s __upc_value; __builtin_memcpy(&__upc_value, (const void *)$x, "
            "sizeof __upc_value); __upc_value; })",
            scalar_name(part->type), part->operands[0]);
    }
    return true;
}

static void put_if_open(writer *to, int id, const stream *view)
{
    if (view->uses & __upc_may_stay_closed)
        put(to, "if (__upc_view$i_$i.is_open) ", id, view->number);
}

bool has_lookahead(const loop_plan *plan)
{
    const access *each = next_access(plan->loop, NULL);
    while (each && !plan->routes[each->number].prefetched)
        each = next_access(plan->loop, each);
    return each != NULL;
}

void put_lookahead(writer *to, const site *at, const loop_plan *plan, lookahead_step step)
{
    const lookahead self = {at, plan};
    int id = id_of(at, plan->loop);
    to->write_leaf = put_early_load;
    to->context = &self;
    for (const access *each = NULL; (each = next_access(plan->loop, each));) {
        const route *way = &plan->routes[each->number];
        const expr *index = way->prefetched;
        bool is_row = plan->scope == SCOPE_OUTER && each->loop != plan->loop;
        if (!index || is_row != (step == LOOKAHEAD_ROWS))
            continue;
        if (step == LOOKAHEAD_SAMPLE) {
            put(to, "__upc_leaps$i += __upc_leaps(&__upc_view$i_$i, $x, $x); ", id, id,
                way->view->number, way->view->size, index);
        } else {
            put_if_open(to, id, way->view);
            put(to, is_row ? "__upc_prefetch_head(" : "__builtin_prefetch(");
            put_pick(to, id, way->view);
            put(to, "$x)); ", index);
        }
    }
    to->write_leaf = NULL;
}

const stream *followed_stream(const loop_plan *plan)
{
    const access *each = next_access(plan->loop, NULL);
    while (each && !plan->routes[each->number].followed)
        each = next_access(plan->loop, each);
    return each ? plan->routes[each->number].followed : NULL;
}

static void put_row_accesses(writer *to, const site *at, const loop_plan *plan, bool is_sample)
{
    const lookahead self = {at, plan};
    int id = id_of(at, plan->loop), outer_id = id_of(at, at->viewing->loop);
    to->write_leaf = put_early_load;
    to->context = &self;
    for (const access *each = NULL; (each = next_access(plan->loop, each));) {
        if (!plan->routes[each->number].followed)
            continue;
        const route *way = &at->viewing->routes[each->number];
        const stream *view = way->view;
        const expr *index = plan->loop->evolution->indices[way->view_cell->number];
        put_if_open(to, outer_id, view);
        if (is_sample)
            put(to, "__upc_leaps$i += __upc_leaps(&__upc_view$i_$i, $x, $x); ", id, outer_id,
                view->number, view->size, index);
        else
            put(to, "__builtin_prefetch(__upc_$s(&__upc_view$i_$i, $x, $x, $x), 0, 2); ",
                view->uses & __upc_has_one_round ? "guess_in_round" : "pick", outer_id,
                view->number, view->size, view->block, index);
    }
    to->write_leaf = NULL;
}

void put_row_lookahead(writer *to, const site *at, const loop_plan *plan)
{
    const stream *followed = followed_stream(plan);
    if (!followed || !at->viewing)
        return;
    int id = id_of(at, plan->loop);
    const char *k = arena_printf("__upc_k%d", id);
    const char *row = arena_printf("&__upc_rows%d, __upc_range%d_%d, __upc_start%d", id, id,
                                   followed->range->number, id);
    put(to,
        "if (__builtin_expect(--__upc_rows$i.idle < 0, 0)) { unsigned long __upc_start$i = "
        "(unsigned long)(((long)__upc_stream$i_$i - (long)__upc_origin$i_$i) / (long)$x); "
        "int __upc_leaps$i = 0, __upc_from$i; if (__upc_wants_sample($s)) { "
        "for ($s = 0; $s < __upc_sample; $s++) { ",
        id, id, id, followed->number, id, followed->number, followed->size, id, id, row, k, k, k);
    put_row_accesses(to, at, plan, true);
    put(to,
        "} __upc_judge_sample(&__upc_rows$i, __upc_leaps$i); } "
        "while ((__upc_from$i = __upc_next_burst($s, __upc_count$i)) >= 0) { ",
        id, id, id, row, id);
    for (const stream *each = plan->streams; each; each = each->next) {
        if (each->range == followed->range)
            put(to, "__upc_prefetch_stream((unsigned long)__upc_stream$i_$i, __upc_from$i, $x); ",
                id, each->number, id, each->size);
    }
    put(to, "for ($s = __upc_from$i; $s < __upc_from$i + __upc_burst; $s++) { ", k, id, k, id, k);
    put_row_accesses(to, at, plan, false);
    put(to, "} } } ");
}
