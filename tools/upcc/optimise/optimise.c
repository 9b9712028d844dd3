/* Finding a file's loop nests, and passing each through the three stages. */
#include "optimise/optimise.h"

#include "optimise/analyse/function.h"
#include "optimise/emit/emit.h"
#include "optimise/inline/inline.h"
#include "syntax/directive.h"
#include "syntax/unit.h"

typedef struct search {
    surroundings where;
    bool is_in_fixed_nest;
    additions *file;
} search;

static reason reason_to_leave(const node *source, const search *around)
{
    if (unit.optimising.is_off)
        return (reason){"optimisation is off", "build with -O2"};
    bool has_pragma = source->first->follows_directive || around->is_in_fixed_nest;
    return (reason){.cause = has_pragma ? "a #pragma applies to it" : NULL};
}

/* Returns whether that has dealt with its inner loops too. */
static bool optimise_loop(const node *source, const search *around)
{
    reason why_not = reason_to_leave(source, around);
    if (why_not.cause) {
        report_unplanned(source, why_not);
        return false;
    }
    nest_plan plan = plan_nest(source, around->where);
    report_nest(&plan, source);
    emit_nest(&plan, source, around->file);
    return plan.covers_inner_loops;
}

static void find_nests(const node *any, search around)
{
    bool is_loop = any->kind == NODE_LOOP || node_is_while(any);
    if (!(any->traits & (HAS_UPC | HAS_CALL)) && any->kind != NODE_DECLARATION)
        return;
    if (any->kind == NODE_DECLARATION && any->right)
        around.where = (surroundings){any, .is_in_directive = around.where.is_in_directive};
    if (node_is_directive(any)) /* another thread may run its statement */
        around.where = (surroundings){around.where.function, .is_in_directive = true};
    if (is_loop && around.where.function && ((any->traits & HAS_UPC) || names_upc_function(any)) &&
        optimise_loop(any, &around))
        return;
    around.is_in_fixed_nest |= (is_loop || node_is_directive(any)) && node_fixes_nest(any);
    for (const node *child = any->children; child; child = child->next) {
        search inside = around;
        inside.where.is_in_forall |=
            any->kind == NODE_LOOP && any->loop->affinity && child == any->loop->body;
        find_nests(child, inside);
    }
}

additions optimise(void)
{
    additions file = {0};
    if (unit.optimising.is_off && !unit.optimising.reports_loops)
        return file;
    emit_start();
    for (node *each = unit.declarations; each; each = each->next) {
        const node *definition = definition_with_upc(each);
        if (!definition)
            continue;
        silence_inlined(definition);
        find_nests(definition, (search){.file = &file});
    }
    for (node *each = unit.declarations; each; each = each->next)
        rewrite_expose(each);
    return file;
}
