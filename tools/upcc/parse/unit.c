/* The file's declarations, one after another. One that the parser cannot read is left to the C
 * compiler, unless it has UPC in it: that compiler knows its own extensions, and words errors best.
 */
#include "parse/openmp.h"
#include "parse/parse.h"
#include "parse/parser.h"

/* The first declaration that was left so. It may be why a later one fails. */
static const token *unread_place;
static const char *unread_reason;

static bool involves_upc(const symbol *meaning)
{
    return meaning && type_reaches_upc(meaning->type);
}

/* Every type that code can get hold of comes from a keyword, or is reached from a name in scope. */
bool touches_upc(const token *first, const token *end)
{
    for (const token *word = first; word < end; word++) {
        const name *called = word->name;
        if (token_is_upc(word))
            return true;
        if (word->kind != TOKEN_NAME || word[-1].kind == '.' || word[-1].kind == TOKEN_ARROW)
            continue;
        if (involves_upc(called->symbol) || involves_upc(called->tag) ||
            (word[1].kind == '(' && !called->symbol && library_knows(called)))
            return true;
    }
    return false;
}

/* A declaration ends at a semicolon outside all brackets, or with a function's body. */
static const token *past_declaration(const token *word)
{
    bool is_body = false;
    for (int depth = 0; word->kind != TOKEN_END; word++) {
        if (word->kind == '{' && depth == 0)
            is_body = word[-1].kind == ')' || word[-1].kind == ';';
        depth += (word->kind == '{') - (word->kind == '}' && depth > 0);
        if (depth == 0 && (word->kind == ';' || (word->kind == '}' && is_body)))
            return word + 1;
    }
    return word;
}

static void recover(const token *first)
{
    while (scope_depth() > 0)
        scope_close();
    parser.at = past_declaration(first);
    if (!unit.parses_everything && touches_upc(first, parser.at)) {
        if (unread_place)
            error_at(unread_place, "%s", unread_reason);
        error_at(parser.failure_place, "%s", parser.failure);
        parser.at = unit.tokens.end;
    } else if (unit.unread++ == 0) {
        unread_place = parser.failure_place;
        unread_reason = parser.failure;
    }
}

static node *parse_external(void)
{
    const token *first = parser.at;
    parser.orphans = NULL;
    parser.nesting = 0;
    parser.anchor = NULL;
    if (setjmp(parser.recovery)) {
        recover(first);
        return NULL;
    }
    mark start = begin();
    while (accept(KEYWORD_EXTENSION)) {}
    if (peek(KEYWORD_ASM))
        parse_asm();
    else if (peek(KEYWORD_STATIC_ASSERT))
        parse_static_assertion();
    else if (peek(TOKEN_DIRECTIVE))
        parse_directive();
    else if (!accept(';'))
        parse_declaration(IN_FILE);
    node *whole = finish(node_make(NODE_STATEMENT, first), start);
    check_attribute_directives(whole);
    return whole;
}

void parse_start(void)
{
    parser.at = unit.tokens.first;
    parser.result = type_basic(TYPE_OPAQUE);
    unread_place = NULL;
    scope_start();
    library_start();
}

node *parse_next(void)
{
    while (!peek(TOKEN_END)) {
        node *declaration = parse_external();
        if (declaration)
            return declaration;
    }
    return NULL;
}

/* Names have the meanings that they end the file with, which differ only for one that was used
 * undeclared. */
bool parse_skipped_body(node *definition)
{
    declarator *facts = definition->right->declarator;
    if (!facts->skipped_body || facts->skipped_body == unit.tokens.end)
        return !facts->skipped_body;
    parser = (parser_state){.at = facts->skipped_body, .result = definition->right->type->target};
    facts->skipped_body = unit.tokens.end;
    scope_reopen(facts->parameters);
    if (!setjmp(parser.recovery)) {
        parse_block();
        node *body = finish(node_make(NODE_STATEMENT, definition->first),
                            (mark){.first = definition->first});
        node **last = &definition->children;
        while (*last)
            last = &(*last)->next;
        *last = body->traits & HAS_UPC ? NULL : body->children;
        facts->skipped_body = body->traits & HAS_UPC ? unit.tokens.end : NULL;
    }
    while (scope_depth() > 0)
        scope_close();
    return !facts->skipped_body;
}
