/* Finding a file's loop nests, and passing each through the three stages. */
#include "optimise/optimise.h"

#include "optimise/analyse/function.h"
#include "optimise/emit/emit.h"
#include "parse/parse.h"
#include "syntax/directive.h"
#include "syntax/symbol.h"
#include "syntax/unit.h"

typedef struct search {
    surroundings where;
    bool is_in_fixed_nest;
    additions *file;
} search;

/* Whether it names a function of the file that may use shared memory. */
static bool calls_upc(const node *code)
{
    for (const token *word = code->first; word < code->end; word++) {
        const symbol *named = word->kind == TOKEN_NAME ? word->name->symbol : NULL;
        if (named && named->definition && facts_of(named)->reaches_upc)
            return true;
    }
    return false;
}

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
    if (is_loop && around.where.function && ((any->traits & HAS_UPC) || calls_upc(any)) &&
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

static node *definition_in(const node *external)
{
    node *declaration = external->children;
    return declaration && declaration->kind == NODE_DECLARATION && declaration->right &&
                   !external->first->file->is_system
               ? declaration
               : NULL;
}

additions optimise(void)
{
    additions file = {0};
    if (unit.optimising.is_off && !unit.optimising.reports_loops)
        return file;
    exprs_start();
    emit_start();
    for (const node *each = unit.declarations; each; each = each->next) {
        const node *definition = definition_in(each);
        if (definition)
            facts_of(definition->right->symbol)->reaches_upc =
                (each->traits & HAS_UPC) || calls_upc(each);
    }
    for (const node *each = unit.declarations; each; each = each->next) {
        node *definition = definition_in(each);
        if (definition && ((each->traits & HAS_UPC) || calls_upc(each)) &&
            parse_skipped_body(definition))
            find_nests(definition, (search){.file = &file});
    }
    for (node *each = unit.declarations; each && file.has_rewrites; each = each->next)
        rewrite_expose(each);
    return file;
}
