/* What goes around a nest:
 *
 *     { FIRST CLAUSE; open the nest;  if (it is open and pipelined) A COPY else THE LOOP;  close it
 * }
 */
#include "optimise/emit/emit.h"

#include "optimise/emit/emitter.h"

void emit_start(void)
{
    ids_reset();
}

static void rewrite_dead_ends(const nest *within)
{
    for (const dead_end *each = within->dead_ends; each; each = each->next) {
        const node *code = each->code;
        writer to = {0};
        if (rewrite_of(code, NULL))
            continue;
        put_place(&to, code->first);
        put(&to, code->kind < NODE_DECLARATION ? "(__upc_abandon_nests(), "
                                               : "{ __upc_abandon_nests(); ");
        put_fragment(&to, (fragment){FRAGMENT_ORIGINAL, .subject = code});
        put(&to, code->kind < NODE_DECLARATION ? ")" : " }");
        rewrite_add(code, (rewrite){REWRITE_TEXT, .text = to.text});
    }
}

static void rewrite_marks(const site *at)
{
    for (const access *each = NULL; (each = next_access(at->nest->nest->root, each));) {
        if (at->nest->accesses[each->number].is_marked)
            rewrite_add(each->update, (rewrite){REWRITE_DEFERRED, .within = at->version});
    }
}

static void put_pointer(writer *to, const expr *pointer)
{
    put(to, pointer->type == SCALAR_GLOBAL ? "$x" : "__upc_private_pointer($x)", pointer);
}

static void put_opening_with_pairs(writer *to, const nest_plan *plan, int id)
{
    int count = 0;
    put(to, "if (__upc_has_other_hosts()) { ");
    for (const pair *each = plan->pairs; each; each = each->next, count++) {
        put(to, "__upc_pairs$i[$i].a = ", id, count);
        put_pointer(to, each->a);
        put(to, "; __upc_pairs$i[$i].b = ", id, count);
        put_pointer(to, each->b);
        put(to, "; ");
    }
    put(to, "__upc_nest$i = __upc_open_nest($i, __upc_pairs$i, $i); } ", id, (int)plan->allows, id,
        count);
}

static void put_opening(writer *to, const site *at)
{
    const nest_plan *plan = at->nest;
    int id = at->first_id, count = 0;
    for (const pair *each = plan->pairs; each; each = each->next)
        count++;
    if (count > 0)
        put(to, "struct __upc_pair __upc_pairs$i[$i]; ", id, count);
    put(to, "unsigned long __upc_nest$i $s= 0; ", id,
        plan->nest->root->effects.jump_out ? "__attribute__((cleanup(__upc_leave_nest))) " : "");
    if (plan->pairs)
        put_opening_with_pairs(to, plan, id);
    else
        put(to, "__upc_nest$i = __upc_enter_nest($i); ", id, (int)plan->allows);
    if (at->inputs)
        put(to, "const int __upc_was_nested$i = __upc_is_nested(); ", id);
}

/* Its shared reads come from the inspector's log. */
static void put_pipelined(writer *to, site at)
{
    const nest_plan *plan = at.nest;
    at.version = NEW(version, at.version);
    at.is_pipelined = true;
    rewrite_marks(&at);
    for (const access *each = NULL; (each = next_access(plan->nest->root, each));) {
        int logged = plan->exact->sites[each->number];
        writer text = {.version = at.version};
        if (logged == 0)
            continue;
        put(&text,
            "__extension__({ $t __upc_value; __upc_replay(&__upc_value, $i, $a, sizeof "
            "__upc_value); __upc_value; })",
            each->at->type, logged - 1, each->at);
        rewrite_add(each->at, (rewrite){REWRITE_VALUE, at.version, .text = text.text});
    }
    const version *outer = to->version;
    to->version = at.version;
    put(to, "$<if (__upc_nest$i) { ", at.first_id);
    put_loop(to, &at, plan->nest->root, true);
    put(to, " } else $>");
    to->version = outer;
}

static void put_open_nest(writer *to, site *at, additions *file)
{
    const nest_plan *plan = at->nest;
    const loop_ir *root = plan->nest->root;
    if (plan->hint || plan->exact)
        at->inputs = define_inspector(at, file);
    put(to, "{ ");
    put_start(to, root->source);
    put(to, "$<{ ");
    put_opening(to, at);
    put(to, "$>");
    if (plan->exact)
        put_pipelined(to, *at);
    else
        rewrite_marks(at);
    put(to, "{ ");
    put_loop(to, at, root, true);
    put(to, " } ");
    if (!root->effects.jump_out)
        put(to, "__upc_leave_nest(&__upc_nest$i); ", at->first_id);
    put(to, "} }");
}

/* For a body that cannot be copied. */
static void put_single_version(writer *to, const site *at, const node *source)
{
    const skipping *skip = &at->nest->loops->skip;
    if (at->nest->is_open)
        put(to,
            "{ $<const unsigned long __upc_nest$i __attribute__((unused, "
            "cleanup(__upc_leave_nest))) = "
            "__upc_enter_nest(0); $>",
            at->first_id);
    if (skip->count)
        put_skipping_forall(to, at, source, NULL, skip, false);
    else
        put_fragment(to, (fragment){FRAGMENT_ORIGINAL, .subject = source});
    put(to, at->nest->is_open ? " }" : "");
}

static bool has_strips(const nest_plan *plan)
{
    bool is_found = false;
    for (int i = 0; i < plan->nest->loop_count; i++)
        is_found |= plan->loops[i].form != LOOP_UNCHANGED && plan->loops[i].scope != SCOPE_NONE;
    return is_found;
}

void emit_nest(const nest_plan *plan, const node *source, additions *file)
{
    site at = {plan, .first_id = new_id()};
    writer to = {0};
    for (int i = 1; i < plan->nest->loop_count; i++)
        new_id();
    put_place(&to, source->first);
    if (plan->nest->obstacle.cause) {
        if (!plan->loops->skip.count && !plan->is_open)
            return;
        put_single_version(&to, &at, source);
    } else if (plan->is_open) {
        put_open_nest(&to, &at, file);
    } else if (source->traits & HAS_UPC) {
        put_loop(&to, &at, plan->nest->root, false);
    } else {
        return;
    }
    if (plan->is_open || (plan->covers_inner_loops && has_strips(plan)))
        rewrite_dead_ends(plan->nest);
    rewrite_add(source, (rewrite){REWRITE_TEXT, .text = to.text});
    file->has_rewrites = true;
}
