#include "optimise/analyse/function.h"

#include "optimise/analyse/builder.h"
#include "optimise/analyse/evolution.h"
#include "optimise/analyse/obstacle.h"
#include "parse/parse.h"
#include "source/arena.h"
#include "syntax/symbol.h"
#include "syntax/unit.h"

enum { DEEPEST_CALL = 32 };

symbol_facts *facts_of(const symbol *any)
{
    if (!any->facts)
        ((symbol *)(uintptr_t)any)->facts =
            NEW(symbol_facts, .is_reachable = VERDICT_UNSURE, .never_returns = VERDICT_UNSURE);
    return any->facts;
}

/* Which functions matter */

bool names_upc_function(const node *code)
{
    for (const token *word = code->first; word < code->end; word++) {
        const symbol *named = word->kind == TOKEN_NAME ? word->name->symbol : NULL;
        if (named && named->definition && facts_of(named)->reaches_upc)
            return true;
    }
    return false;
}

static node *definition_in(const node *external)
{
    node *declaration = external->children;
    bool is_definition = declaration && declaration->kind == NODE_DECLARATION && declaration->right;
    return is_definition && !declaration->right->declarator->name->file->is_system ? declaration
                                                                                   : NULL;
}

void analysis_start(void)
{
    exprs_start();
    for (const node *each = unit.declarations; each; each = each->next) {
        const node *definition = definition_in(each);
        if (definition)
            facts_of(definition->right->symbol)->reaches_upc =
                (each->traits & HAS_UPC) || names_upc_function(each);
    }
}

const node *definition_with_upc(const node *external)
{
    node *definition = definition_in(external);
    bool has_upc = definition && ((external->traits & HAS_UPC) || names_upc_function(external));
    return has_upc && parse_skipped_body(definition) ? definition : NULL;
}

/* Definitions */

const symbol *callee_of(const node *call)
{
    const node *callee = node_bare(call->left);
    bool is_named = callee->kind == NODE_NAME && callee->symbol;
    return is_named && callee->symbol->type->kind == TYPE_FUNCTION ? callee->symbol : NULL;
}

static bool has_specifier(const node *definition, token_kind keyword)
{
    const node *each = definition->children->children;
    while (each && each->at->kind != keyword)
        each = each->next;
    return each != NULL;
}

static bool may_be_interposed(const node *definition)
{
    return unit.optimising.is_position_independent && !unit.optimising.binds_locally &&
           !has_specifier(definition, KEYWORD_INLINE);
}

const node *trusted_definition(const symbol *function, reason *why_not)
{
    node *definition = function->definition;
    bool is_static = function->storage == KEYWORD_STATIC;
    if (!definition || function->depth > 0)
        *why_not = (reason){"its body is not in this file",
                            "define it here, or declare it __attribute__((pure)) if it is"};
    else if (function->is_weak)
        *why_not = (reason){.cause = "it is weak, so another may replace it"};
    else if (!is_static && may_be_interposed(definition))
        *why_not = (reason){"another library may replace it, under -fPIC",
                            "make it static, or give -fno-semantic-interposition"};
    else if (!parse_skipped_body(definition))
        *why_not = (reason){.cause = "the translator cannot read its body"};
    else
        return definition;
    return NULL;
}

const node *first_statement_of(const node *definition)
{
    const node *each = definition->right->next;
    while (each && each->kind == NODE_DECLARATION)
        each = each->next;
    return each;
}

const symbol *parameter_of(const node *definition, int place)
{
    const type *of = definition->right->type;
    const parameter *each = of->has_prototype ? of->parameters : NULL;
    for (; each && place > 0; place--)
        each = each->next;
    return each ? each->symbol : NULL;
}

/* Summaries */

static bool is_automatic(const symbol *object)
{
    return object && object->depth > 0 && object->storage != KEYWORD_STATIC &&
           object->storage != KEYWORD_EXTERN;
}

static void note_access(summary *self, const access *made)
{
    const access *same = self->accesses;
    while (same && (same->object != made->object || same->type != made->type ||
                    same->is_shared != made->is_shared || same->writes != made->writes ||
                    same->is_atomic != made->is_atomic || same->fetches != made->fetches ||
                    same->is_isolated != made->is_isolated))
        same = same->next;
    if (same || is_automatic(made->object))
        return;
    access *copy = arena_copy(made, sizeof *made);
    copy->reads = true;
    copy->next = (access *)(uintptr_t)self->accesses;
    self->accesses = copy;
}

/* An inline definition that is not static may be passed over for another file's, which does the
 * same but would not tell a nest that it is left for good. */
static bool may_have_twin(const symbol *function)
{
    return function->storage != KEYWORD_STATIC &&
           has_specifier(function->definition, KEYWORD_INLINE);
}

static void summarise(summary *self, const symbol *function)
{
    const node *definition = function->definition;
    function_body found = build_function(function);
    self->effects = found.effects;
    self->dead_ends = found.nest->dead_ends;
    self->size = found.nest->position_count;
    bool is_tangled = found.is_recursive || has_label(definition);
    self->may_be_inlined = !is_tangled && !definition->right->type->is_variadic;
    for (const access *each = found.nest->accesses; each; each = each->next) {
        note_access(self, each);
        self->effects.may_wait |=
            each->reads && (each->is_shared || each->is_ordered) && (is_tangled || each->loop);
    }
    if (found.nest->obstacle.cause)
        self->effects.synchronisation = found.nest->obstacle;
    else if (self->dead_ends && may_have_twin(function))
        self->effects.synchronisation = (reason){
            "it may not return, and another file may define it too", "make it static inline"};
}

const summary *summary_of(const symbol *function)
{
    static const summary too_deep = {.effects.synchronisation.cause = "its calls nest too deeply"};
    static int depth;
    symbol_facts *facts = facts_of(function);
    if (facts->summary || depth == DEEPEST_CALL)
        return facts->summary ? facts->summary : &too_deep;
    summary *made = facts->summary = NEW(summary, .is_under_way = true);
    const char *obstacle;
    const node *part = function->definition->children;
    do
        obstacle = obstacle_to_analysis(part);
    while (!obstacle && (part = part->next));
    depth++;
    if (obstacle)
        made->effects.synchronisation.cause = arena_printf("it %s", obstacle);
    else
        summarise(made, function);
    depth--;
    made->is_under_way = false;
    return made;
}
