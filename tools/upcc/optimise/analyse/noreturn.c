#include "optimise/analyse/noreturn.h"

#include "optimise/analyse/function.h"
#include "optimise/analyse/library.h"
#include "optimise/analyse/obstacle.h"
#include "syntax/symbol.h"

enum { DEEPEST_CALL = 8, DEEPEST_BLOCK = 16 };

static bool ends_badly(const node *code, int depth);

static bool may_jump(const node *code)
{
    for (const token *word = code->first; word < code->end; word++) {
        token_kind kind = word->kind;
        if (kind == KEYWORD_RETURN || kind == KEYWORD_GOTO || kind == KEYWORD_BREAK ||
            kind == KEYWORD_CONTINUE || kind == KEYWORD_ASM)
            return true;
    }
    return has_label(code);
}

/* The first statement from which nothing jumps until one never returns. */
static const node *dead_end_in(const node *statements, int depth)
{
    const node *last = statements, *first = statements;
    while (last && !ends_badly(last, depth))
        last = last->next;
    for (const node *each = statements; last && each != last; each = each->next)
        first = may_jump(each) ? each->next : first;
    return last ? first : NULL;
}

static const node *body_called_by(const node *call)
{
    const symbol *function = callee_of(call);
    const node *definition = function ? trusted_definition(function, &(reason){0}) : NULL;
    return definition ? first_statement_of(definition) : NULL;
}

static bool call_ends_badly(const node *call, int depth)
{
    const symbol *function = callee_of(call);
    if (library_role_of(call) == LIBRARY_FATAL || (function && function->never_returns))
        return true;
    symbol_facts *facts = function ? facts_of(function) : NULL;
    if (facts && facts->never_returns == VERDICT_UNSURE) {
        const node *body = body_called_by(call);
        facts->never_returns = VERDICT_NO;
        if (body && dead_end_in(body, depth + 1) == body)
            facts->never_returns = VERDICT_YES;
    }
    return facts && facts->never_returns == VERDICT_YES;
}

static bool statement_ends_badly(const node *source, int depth)
{
    const node *first = source->children;
    if (source->at->kind == '{')
        return dead_end_in(first, depth) == first;
    if (source->at->kind == KEYWORD_DO)
        return ends_badly(first, depth);
    return source->left == first && ends_badly(first, depth);
}

static bool ends_badly(const node *code, int depth)
{
    if (!(code->traits & HAS_CALL) || ++depth > DEEPEST_BLOCK)
        return false;
    const node *bare = node_bare(code);
    bool is_found = false;
    if (bare->kind == NODE_STATEMENT)
        is_found = statement_ends_badly(bare, depth);
    else if (bare->kind == NODE_CALL)
        is_found = call_ends_badly(bare, depth);
    else if (bare->kind == NODE_CAST)
        is_found = ends_badly(bare->left, depth);
    else if (bare->kind == NODE_BINARY && bare->at->kind == ',')
        is_found = ends_badly(bare->left, depth) || ends_badly(bare->right, depth);
    return is_found && !may_jump(code);
}

bool never_returns(const node *code)
{
    return ends_badly(code, 0);
}

const node *find_dead_end(const node *statements)
{
    const node *first = dead_end_in(statements, 0);
    while (first && (first->kind == NODE_LOOP || node_is_while(first) ||
                     (first->children && first->children->kind == NODE_DECLARATION)))
        first = first->next;
    return first;
}

/* What it can see */

static exit_kind weaker(exit_kind a, exit_kind b)
{
    return a < b ? a : b;
}

static exit_kind kind_within(const node *code, bool goes_on, int depth);

static exit_kind kind_of_call(const node *call, int depth)
{
    library_role role = library_role_of(call);
    if (role != LIBRARY_UNKNOWN || *library_callee(call))
        return role == LIBRARY_UNKNOWN ? EXIT_NORETURN : EXIT_BLIND;
    const node *body = depth < DEEPEST_CALL ? body_called_by(call) : NULL;
    return body ? kind_within(body, true, depth + 1) : EXIT_NORETURN;
}

static exit_kind kind_within(const node *code, bool goes_on, int depth)
{
    exit_kind kind = EXIT_BLIND;
    for (; code && kind > EXIT_NORETURN; code = goes_on ? code->next : NULL) {
        if (code->kind == NODE_SYNC ||
            (code->kind < NODE_DECLARATION && node_is_shared_lvalue(code)))
            return EXIT_NORETURN;
        if (code->kind == NODE_CALL)
            kind = weaker(kind, kind_of_call(code, depth));
        if (code->kind == NODE_NAME && node_is_read(code))
            kind = weaker(kind, EXIT_FATAL);
        kind = weaker(kind, kind_within(code->children, true, depth));
    }
    return kind;
}

exit_kind kind_of_exit(const node *code, bool goes_on)
{
    return kind_within(code, goes_on, 0);
}
