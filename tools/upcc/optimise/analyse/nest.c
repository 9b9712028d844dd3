#include "optimise/analyse/nest.h"

#include "source/arena.h"
#include "syntax/inlined.h"
#include "syntax/symbol.h"

#include <string.h>

enum { LONGEST_QUOTE = 40 };

bool is_written_between(const variable *any, int begin, int end)
{
    for (const occurrence *each = any->latest; each; each = each->earlier) {
        if (each->writes && each->position >= begin && each->position < end)
            return true;
    }
    return false;
}

const variable *aggregate_at(const nest *within, const expr *address)
{
    const variable *each = address->kind == EXPR_OBJECT ? within->variables : NULL;
    while (each && !(each->bytes > 0 && each->object == address->object))
        each = each->next;
    return each;
}

const occurrence *first_occurrence_in(const variable *any, const loop_ir *within)
{
    const occurrence *first = NULL;
    for (const occurrence *each = any->latest; each; each = each->earlier) {
        if (loop_holds(within, each->position) && (!first || each->position < first->position))
            first = each;
    }
    return first;
}

void visit_statement(statement *any, statement_visitor *visit, void *context)
{
    visit(any, context);
    visit_statements(any->body, visit, context);
    visit_statements(any->otherwise, visit, context);
    if (!any->loop)
        return;
    for (const clause *test = any->loop->tests; test; test = test->next)
        visit_statements(test->statements, visit, context);
    if (any->loop->affinity)
        visit_statements(any->loop->affinity->statements, visit, context);
    visit_statement(any->loop->body, visit, context);
    visit_statements(any->loop->step, visit, context);
}

void visit_statements(statement_list statements, statement_visitor *visit, void *context)
{
    for (statement *each = statements.first; each; each = each->next)
        visit_statement(each, visit, context);
}

bool is_at_file_scope(const symbol *object)
{
    return object->depth == 0 && object->place;
}

static bool is_among(const token *word, const node *code)
{
    return word >= code->first && word < code->end;
}

static bool uses(const node *code, const symbol *object)
{
    bool is_found = code->kind == NODE_NAME && code->symbol == object;
    for (const node *child = code->children; child && !is_found; child = child->next)
        is_found = uses(child, object);
    return is_found;
}

/* A name that only a callee uses is safe if the function has no other use of that word. */
static bool is_visible_at_root(const nest *self, const symbol *object)
{
    if (uses(self->root->source, object))
        return true;
    if (!is_at_file_scope(object) || object->place > self->function->first ||
        self->is_in_directive || object->is_deprecated)
        return false;
    const token *word = self->function->first;
    while (object->is_hidden_somewhere && word < self->root->source->first &&
           word->name != object->name)
        word++;
    return !object->is_hidden_somewhere || word->name != object->name;
}

bool is_visible_at(const nest *self, const symbol *object, const loop_ir *where)
{
    const node *whole = where->source;
    const token *top = whole->kind == NODE_LOOP ? whole->loop->close : whole->first;
    const local *innermost = NULL;
    for (const local *each = self->locals; each; each = each->next) {
        if (each->object->name == object->name && each->object->place < top && top < each->until &&
            (!innermost || each->object->place > innermost->object->place))
            innermost = each;
    }
    if (where->is_in_call || !object->place)
        return false;
    if (innermost || is_among(object->place, self->root->source))
        return innermost && innermost->object == object;
    return is_visible_at_root(self, object);
}

bool is_addressable(const nest *within, const symbol *object)
{
    const local *namesake = within->locals;
    while (namesake && namesake->object->name != object->name)
        namesake = namesake->next;
    return is_at_file_scope(object) || (!namesake && object->storage != KEYWORD_REGISTER &&
                                        is_visible_at(within, object, within->root));
}

/* An inlined call is quoted as it was written. */
static const char *quote_after(const char *text, const node *any)
{
    if (any->kind == NODE_CHOICE && node_is_inlined_body(node_bare(any)))
        return quote_after(text, any->children->next);
    const node *child = any->children;
    for (const token *word = any->first; word < any->end && strlen(text) <= LONGEST_QUOTE;) {
        bool is_spaced = word > any->first && word[-1].text + word[-1].length < word->text &&
                         word[-1].kind != '[' && word[-1].kind != '(';
        text = arena_printf("%s%s", text,
                            is_spaced && word->kind != ']' && word->kind != ')' ? " " : "");
        if (child && word == child->first) {
            text = quote_after(text, child);
            word = child->end;
            child = child->next;
        } else {
            text = word->name ? arena_printf("%s%s", text, name_as_written(word->name))
                              : arena_printf("%s%.*s", text, SPELLING(word));
            word++;
        }
    }
    return text;
}

const char *quote(const node *any)
{
    const char *text = quote_after("", any);
    return strlen(text) > LONGEST_QUOTE ? arena_printf("%.*s...", LONGEST_QUOTE, text) : text;
}

const char *describe_access(const access *any)
{
    const node *at = any->at;
    if (at->kind == NODE_CALL)
        return arena_printf("the call of '%s' on line %u", quote(at->left), at->first->line);
    return arena_printf("%s'%s' on line %u",
                        !at->is_lvalue ? ""
                        : any->writes  ? "the write of "
                                       : "the read of ",
                        quote(at), at->first->line);
}
