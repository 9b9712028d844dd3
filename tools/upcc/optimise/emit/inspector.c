/* A nest's inspector: functions at the end of the file, to which the nest hands its state.
 *
 *     struct state { the variables that the slices need; what else only the nest's function knows
 * }; static void inspect(bit, anchor, state) { while (another pass) run a slice from that anchor; }
 */
#include "optimise/emit/emitter.h"
#include "syntax/symbol.h"

bool is_anchor(const nest_plan *plan, const loop_ir *any)
{
    const access *each = next_access(any, NULL);
    while (each && plan->accesses[each->number].anchor != any)
        each = next_access(any, each);
    return each != NULL;
}

bool is_passed(const nest *within, const variable *any, const loop_ir *top)
{
    return any->object && (any->type != SCALAR_NONE || any->bytes > 0) &&
           !is_at_file_scope(any->object) && is_visible_at(within, any->object, top);
}

static bool is_needed(const nest_plan *plan, const variable *any)
{
    return (plan->hint && plan->hint->is_needed[any->number]) ||
           (plan->exact && plan->exact->is_needed[any->number]);
}

static void put_function(writer *to, const site *at, const slice *cut, inputs *needed)
{
    put(to,
        "static void __upc_$s$i(struct __upc_pass *__upc_pass, int __upc_anchor, const struct "
        "__upc_state$i *__upc_state) { ",
        cut->is_exact ? "commit" : "guess", at->first_id, at->first_id);
    put_slice(to, at, cut, needed);
    put(to, "} ");
}

static void put_state(writer *to, const site *at, const inputs *needed)
{
    put(to, "struct __upc_state$i { char __upc_any; ", at->first_id);
    for (const variable *each = at->nest->nest->variables; each; each = each->next) {
        if (each->object && is_needed(at->nest, each))
            put(to, "$s __upc_v$i; ", each->bytes > 0 ? "const void *" : scalar_name(each->type),
                each->number);
    }
    for (const input *each = needed->first; each; each = each->next)
        put(to, "$s __upc_input$i; ", scalar_name(each->value->type), each->number);
    put(to, "}; ");
}

const inputs *define_inspector(const site *at, additions *file)
{
    static const char heading[] =
        "static __attribute__((noinline, unused)) void __upc_inspect$i(unsigned long "
        "__upc_nest, int __upc_anchor, const struct __upc_state$i *__upc_state)";
    const nest_plan *plan = at->nest;
    int id = at->first_id;
    inputs *needed = NEW(inputs, .first = NULL);
    writer after = {.text = file->after}, before = {.text = file->before};
    put_place(&after, plan->nest->root->source->first);
    put(&after, "$<");
    if (plan->hint)
        put_function(&after, at, plan->hint, needed);
    if (plan->exact)
        put_function(&after, at, plan->exact, needed);
    put(&after, heading, id, id);
    put(&after, " { struct __upc_pass __upc_pass = {0}; while (__upc_next_pass(&__upc_pass, "
                "__upc_nest)) { ");
    put(&after,
        plan->exact
            ? "if (__upc_pass.commits) __upc_commit$i(&__upc_pass, __upc_anchor, __upc_state); "
            : "",
        id);
    put(&after,
        plan->hint
            ? "if (!__upc_pass.commits) __upc_guess$i(&__upc_pass, __upc_anchor, __upc_state); "
            : "",
        id);
    put(&after, "} } $>");

    put(&before, "$<");
    put_state(&before, at, needed);
    put(&before, heading, id, id);
    put(&before, "; $>");
    file->before = before.text;
    file->after = after.text;
    return needed;
}

/* An access that a view serves never misses. */
static bool may_miss(const site *at, const loop_ir *top)
{
    for (const access *each = NULL; (each = next_access(top, each));) {
        const access_plan *its = &at->nest->accesses[each->number];
        bool is_here = its->transport == TRANSPORT_PIPELINED ? at->is_pipelined
                                                             : at->is_pipelined || !at->nest->exact;
        if (its->anchor == top && is_here &&
            !(at->viewing && at->viewing->routes[each->number].view))
            return true;
    }
    return false;
}

void put_inspection(writer *to, const site *at, const loop_ir *top)
{
    const nest *within = at->nest->nest;
    int id = at->first_id;
    if (!at->inputs || !may_miss(at, top))
        return;
    put(to, "$<if (__upc_is_due(__upc_nest$i)) { struct __upc_state$i __upc_state; ", id, id);
    for (variable *each = within->variables; each; each = each->next) {
        if (!is_needed(at->nest, each) || !is_passed(within, each, top))
            continue;
        if (each->bytes > 0)
            put(to, "__upc_state.__upc_v$i = &$s; ", each->number, each->object->name->text);
        else
            put(to, "__upc_state.__upc_v$i = $x; ", each->number, expr_variable(each, each->type));
    }
    for (const input *each = at->inputs->first; each; each = each->next) {
        if (each->value->kind == EXPR_NESTED)
            put(to, "__upc_state.__upc_input$i = __upc_was_nested$i; ", each->number, id);
        else
            put(to, "__upc_state.__upc_input$i = $x; ", each->number, each->value);
    }
    put(to, "__upc_inspect$i(__upc_nest$i, $i, &__upc_state); } $>", id, id, top->number);
}
