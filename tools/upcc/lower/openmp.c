/* OpenMP's directives. Each must stay on one line, so it is emitted as text alone. */
#include "lower/emit.h"

#include "syntax/directive.h"

/* What is left of THREADS or MYTHREAD is in a list, which needs the variable behind it. */
static void emit_spelling(const token *word)
{
    if (word[-1].text + word[-1].length < word->text || word->name)
        emit(" ");
    if (word->kind == KEYWORD_THREADS || word->kind == KEYWORD_MYTHREAD)
        emit(word->kind == KEYWORD_THREADS ? "__upc_n" : "__upc_me");
    else
        emit("$w", word);
    emit(word->name ? " " : "");
}

static void emit_on_one_line(const node *whole, const token *end)
{
    piece_list parts = {0}, *out = lowering.out;
    lowering.out = &parts;
    emit_span(whole, whole->first + 1, end);
    lowering.out = out;
    emit_tokens(whole->first, whole->first + 1);
    for (const piece *each = parts.first; each; each = each->next) {
        if (each->kind == PIECE_TEXT)
            emit("$s", arena_printf("%.*s", (int)each->length, each->text));
        for (const token *word = each->first; each->kind == PIECE_TOKENS && word < each->end;
             word++)
            emit_spelling(word);
    }
}

void emit_directive(const node *whole)
{
    bool was_fixed = lowering.is_in_fixed_nest;
    const token *end = whole->first;
    while (end->kind != TOKEN_DIRECTIVE_END)
        end++;
    lowering.is_in_fixed_nest |= node_fixes_nest(whole);
    emit_on_one_line(whole, end);
    if (whole->right) {
        emit_gap(end + 1);
        emit_span(whole, end + 1, whole->end);
    }
    lowering.is_in_fixed_nest = was_fixed;
}
