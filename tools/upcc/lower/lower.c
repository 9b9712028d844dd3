#include "lower/lower.h"

#include "lower/emit.h"
#include "lower/nesting.h"
#include "source/names.h"
#include "syntax/directive.h"

/* Programs need fewer than ten. */
enum { MOST_PIECES_PER_TOKEN = 200 };

static void emit_construct(const node *any)
{
    bool is_loop = any->kind == NODE_LOOP || node_is_while(any);
    lowering.place = any->first;
    if (!is_loop && emit_rewrite(any))
        return;
    if (any->kind == NODE_DECLARATION)
        emit_declaration(any);
    else if (any->kind == NODE_BRACES)
        emit_braces(any);
    else if (any->kind == NODE_TYPEOF)
        emit_operand(any);
    else if (any->kind == NODE_SYNC)
        emit_sync(any);
    else if (node_is_directive(any))
        emit_directive(any);
    else if (is_loop)
        emit_whole_loop(any);
    else if (node_is_declaring_selection(any))
        emit_declaring_selection(any);
    else if (any->kind == NODE_NAMING)
        emit_naming(any);
    else if (any->kind == NODE_QUALIFIER)
        emit(" ");
    else if (any->kind == NODE_KEPT && any->at->kind == KEYWORD_CONSTEXPR && any->traits & HAS_UPC)
        emit(" constexpr __attribute__((__unused__)) "); /* its one use may be a block size */
    else if (any->kind != NODE_STATEMENT || any->at->kind != KEYWORD_ASM || !emit_assembly(any))
        emit_span(any, any->first, any->end);
}

void emit_node(const node *any)
{
    if (any->kind < NODE_DECLARATION)
        emit_value(any);
    else
        emit_as_frame(any, emit_construct);
}

/* `first` may be a directive that must stay just before `last`. */
static void emit_external(node *first, node *last)
{
    limit_inline_atomics(last);
    lowering.target = target_of(last);
    piece_list text =
        emit_with_file_frame(&(node){.first = first->first, .end = last->end, .children = first});
    emit_for_target(text, lowering.target);
}

/* The functions that are added after `external`, or at the file's end if that is NULL. */
static void emit_additions(const node *external, fragment_list optimisers)
{
    piece_list text = {0};
    lowering.target = target_at(external ? external->end - 1 : unit.tokens.end);
    lowering.out = &text;
    emit_fragments(optimisers);
    if (external)
        emit_setters(external);
    else
        emit_start_up();
    lowering.out = &lowering.code.body;
    emit_for_target(text, text.first ? lowering.target : NULL);
}

static bool precedes_function(const node *external)
{
    return node_is_directive(external) && external->first[1].name == name_of("declare") &&
           external->first[2].name != name_of("target") && external->next;
}

static void emit_externals(void)
{
    const token *at = unit.tokens.first;
    for (node *first = unit.declarations, *last; first; first = last->next) {
        trait_set traits = first->traits;
        for (last = first; precedes_function(last); traits |= last->traits)
            last = last->next;
        if (!(traits & HAS_UPC) || first->first == last->end)
            continue;
        emit_tokens(at, first->first);
        if (first->first > at)
            emit_gap(first->first);
        emit_external(first, last);
        emit_additions(last, (fragment_list){0});
        at = last->end;
        if (at < unit.tokens.end)
            emit_gap(at);
    }
    emit_tokens(at, unit.tokens.end);
}

static void lower_start(void)
{
    size_t count = (size_t)(unit.tokens.end - unit.tokens.first) + 1;
    lowering = (lowering_state){.code.insertions = arena_take(count * sizeof(piece_list *)),
                                .out = &lowering.code.body,
                                .place = unit.tokens.first,
                                .budget = MOST_PIECES_PER_TOKEN * count};
}

generated lower(additions optimised)
{
    lower_start();
    lowering.code.needs[unit.optimising.checks ? PRELUDE_CHECKED : PRELUDE_BASE] = true;
    lowering.code.needs[PRELUDE_LOOPS] = optimised.has_rewrites;
    mark_labels();
    statics_mark();
    find_definitions();
    statics_start();
    target_start();
    for (const symbol *function = unit.implied; function; function = function->earlier)
        emit("extern $t $s; ", function->type, function->name->text);
    emit_fragments(optimised.before);
    emit_externals();
    emit_gap(unit.tokens.end);
    mark_calls();
    emit_additions(NULL, optimised.after);
    return lowering.code;
}

/* The flag's definition is weak, so that the file can still be linked without the library. */
generated lower_plain_c(void)
{
    lower_start();
    suppress_warnings(true);
    emit("__extension__ __thread int __upc_in_body "
         "__attribute__((__weak__, __visibility__(\"default\"), "
         "__tls_model__(\"initial-exec\"))); ");
    suppress_warnings(false);
    emit_tokens(unit.tokens.first, unit.tokens.end);
    emit_gap(unit.tokens.end);
    mark_calls();
    return lowering.code;
}
