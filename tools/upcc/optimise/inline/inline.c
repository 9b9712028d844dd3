#include "optimise/inline/inline.h"

#include "optimise/analyse/function.h"
#include "optimise/inline/candidate.h"
#include "source/arena.h"
#include "syntax/directive.h"
#include "syntax/inlined.h"
#include "syntax/rewrite.h"
#include "syntax/symbol.h"
#include "syntax/unit.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_COPY = 5, MOST_ADDED = 6000 /* tokens, to one nest */, WIDEST_COLUMN = 200 };

typedef struct inliner {
    FILE *out;
    const char *source;
    size_t copied;     /* of the source's bytes */
    const token *last; /* that has been written singly, or NULL */
    const node *host;
    int copies;
    ptrdiff_t budget;
} inliner;

/* The function whose text is being written. */
typedef struct instance {
    const node *definition; /* NULL for the host */
    int number, depth;
    bool expands; /* the calls in it */
} instance;

/* Tokens */

static void move_to(inliner *self, const token *word)
{
    const token *last = self->last;
    if (last && last->file == word->file && last->line == word->line)
        fputs(last + 1 == word && last->text + last->length == word->text ? "" : " ", self->out);
    else
        fprintf(self->out, "\n# %u %s%s\n%*s", word->line, word->file->quoted,
                word->file->is_system ? " 3" : "",
                word->column <= WIDEST_COLUMN ? (int)word->column : 0, "");
    self->last = word;
}

static void write_tokens(inliner *self, const token *first, const token *end)
{
    for (const token *word = first; word < end; word++) {
        move_to(self, word);
        fwrite(word->text, 1, word->length, self->out);
    }
}

static const char *renamed(const instance *in, const symbol *object)
{
    bool is_parameter = object->place < in->definition->right->end;
    return inlined_name(is_parameter ? INLINED_PARAMETER : INLINED_LOCAL, in->number,
                        object->name->text);
}

static const char *function_name(const instance *in)
{
    return in->definition->right->symbol->name->text;
}

static const char *result_of(const instance *in)
{
    return inlined_name(INLINED_RESULT, in->number, function_name(in));
}

static bool has_result(const instance *in)
{
    return in->definition->right->type->target->kind != TYPE_VOID;
}

/* Nodes */

static void write_node(inliner *self, const node *any, const instance *in);

/* A declarator's own name, if it is renamed, and else NULL. */
static const token *local_name_of(const node *any, const instance *in)
{
    return in->definition && any->kind == NODE_DECLARATOR && any->symbol ? any->declarator->name
                                                                         : NULL;
}

/* An array parameter is a pointer. Returns what comes next. */
static const token *write_declared_name(inliner *self, const node *declared, const instance *in)
{
    const token *word = declared->declarator->name;
    bool is_array = declared->declarator->place == IN_PARAMETERS && word[1].kind == '[';
    move_to(self, word);
    fprintf(self->out, is_array ? " (*%s) " : "%s", renamed(in, declared->symbol));
    return is_array ? token_past_brackets(word + 1, PTRDIFF_MAX) : word + 1;
}

static void write_parts(inliner *self, const node *any, const instance *in)
{
    const token *at = any->first, *called = local_name_of(any, in);
    for (const node *child = any->children;; child = child->next) {
        const token *next = child ? child->first : any->end;
        if (called && called >= at && called < next) {
            write_tokens(self, at, called);
            at = write_declared_name(self, any, in);
        }
        if (next >= at)
            write_tokens(self, at, next);
        if (!child)
            return;
        if (next >= at) {
            write_node(self, child, in);
            at = child->end;
        }
    }
}

static bool has_return(const node *code)
{
    const token *word = code->first;
    while (word < code->end && word->kind != KEYWORD_RETURN)
        word++;
    return word < code->end;
}

/* The body is within do ... while (0). */
static void write_return(inliner *self, const node *whole, const instance *in)
{
    move_to(self, whole->first);
    fputs("{ ", self->out);
    if (whole->children) {
        fprintf(self->out, has_result(in) ? "%s = (" : "(", result_of(in));
        write_node(self, whole->children, in);
        fputs("); ", self->out);
    }
    if (whole->end + 1 != in->definition->end || whole->first[-1].kind == ')' ||
        whole->first[-1].kind == KEYWORD_ELSE)
        fprintf(self->out, "%s = 1; break; ", inlined_name(INLINED_DONE, in->number, ""));
    fputs("}", self->out);
}

static void write_name(inliner *self, const node *use, const instance *in)
{
    const char *text = use->at->name->text;
    bool is_own_name =
        !use->symbol && (strcmp(text, "__func__") == 0 || strcmp(text, "__FUNCTION__") == 0 ||
                         strcmp(text, "__PRETTY_FUNCTION__") == 0);
    move_to(self, use->at);
    if (is_own_name)
        fprintf(self->out, "\"%s\"", function_name(in));
    else
        fputs(use->symbol && use->symbol->depth > 0 ? renamed(in, use->symbol) : text, self->out);
}

/* Calls */

static bool returns_early(const node *definition)
{
    const node *each = first_statement_of(definition);
    while (each && !(has_return(each) && (each->next || each->first->kind != KEYWORD_RETURN)))
        each = each->next;
    return each != NULL;
}

static void write_copy(inliner *self, const node *call, const instance *caller, const instance *in)
{
    const node *definition = in->definition, *argument = call->left->next;
    fprintf(self->out, "__extension__ ({ int %s = 0; ", inlined_name(INLINED_DONE, in->number, ""));
    for (const node *each = NULL; (each = next_parameter(definition, each));
         argument = argument->next) {
        write_node(self, each, in);
        fputs(" = ", self->out);
        write_node(self, argument, caller);
        fputs("; ", self->out);
    }
    for (const token *word = definition->first;
         has_result(in) && word < definition->right->declarator->name; word++) {
        if (is_in_result_type(definition, word))
            write_tokens(self, word, word + 1);
    }
    if (has_result(in))
        fprintf(self->out, " %s%s; ", result_of(in),
                scalar_of(definition->right->type->target) != SCALAR_NONE ? " = 0" : "");
    fputs(returns_early(definition) ? "do { " : "{ ", self->out);
    for (const node *each = first_statement_of(definition); each; each = each->next)
        write_node(self, each, in);
    fprintf(self->out, " }%s %s; })", returns_early(definition) ? " while (0);" : "",
            has_result(in) && !call->is_discarded ? result_of(in) : "(void)0");
}

static const node *callee_to_inline(const inliner *self, const node *any, const instance *in)
{
    const node *definition = any->kind == NODE_CALL && in->expands && in->depth < DEEPEST_COPY
                                 ? inlinable_callee(any, self->host)
                                 : NULL;
    return definition && definition->end - definition->first <= self->budget ? definition : NULL;
}

static void write_call(inliner *self, const node *call, const instance *caller,
                       const node *definition)
{
    instance unexpanded = *caller, copy = {definition, ++self->copies, caller->depth + 1, true};
    unexpanded.expands = false;
    self->budget -= definition->end - definition->first;
    move_to(self, call->first);
    fputs(" __builtin_choose_expr(0, ", self->out);
    write_parts(self, call, &unexpanded);
    fputs(", ", self->out);
    write_copy(self, call, caller, &copy);
    fputs(")", self->out);
}

static void write_node(inliner *self, const node *any, const instance *in)
{
    const node *definition = callee_to_inline(self, any, in);
    token_kind keyword = any->kind == NODE_STATEMENT ? any->first->kind : TOKEN_END;
    bool catches_break = any->kind == NODE_LOOP || keyword == KEYWORD_WHILE ||
                         keyword == KEYWORD_DO || keyword == KEYWORD_SWITCH;
    if (definition) {
        write_call(self, any, in, definition);
    } else if (in->definition && any->kind == NODE_NAME) {
        write_name(self, any, in);
    } else if (in->definition && keyword == KEYWORD_RETURN) {
        write_return(self, any, in);
    } else if (in->definition && catches_break && has_return(any)) {
        fputs(" { ", self->out);
        write_parts(self, any, in);
        fprintf(self->out, " if (%s) break; }", inlined_name(INLINED_DONE, in->number, ""));
    } else {
        write_parts(self, any, in);
    }
}

/* The file */

static size_t offset_of(const token *word)
{
    return (size_t)(word->text - unit.tokens.first[-1].text);
}

static void replace_calls(inliner *self, const node *code)
{
    const instance host = {.expands = true};
    const node *definition = callee_to_inline(self, code, &host);
    for (const node *child = code->children; child && !definition; child = child->next) {
        if (child->traits & HAS_CALL)
            replace_calls(self, child);
    }
    if (!definition)
        return;
    const token *last = code->end - 1;
    fwrite(self->source + self->copied, 1, offset_of(code->first) - self->copied, self->out);
    self->last = code->first;
    write_call(self, code, &host, definition);
    self->last = NULL;
    move_to(self, last);
    fputs(" ", self->out);
    self->copied = offset_of(last) + last->length;
}

/* Only a nest with no synchronisation gains. */
static void find_loops(inliner *self, const node *code)
{
    if (node_is_directive(code) ||
        (code != self->host && code->kind == NODE_DECLARATION && code->right))
        return;
    bool is_loop = code->kind == NODE_LOOP || node_is_while(code);
    const nest *found = is_loop && names_upc_function(code) && !code->first->follows_directive
                            ? analyse_nest(code, (surroundings){.function = self->host})
                            : NULL;
    if (found && !found->obstacle.cause && !found->root->effects.synchronisation.cause) {
        self->budget = MOST_ADDED;
        replace_calls(self, code);
        return;
    }
    for (const node *child = code->children; child && !(is_loop && node_fixes_nest(code));
         child = child->next) {
        if (child->traits & HAS_CALL)
            find_loops(self, child);
    }
}

char *inline_helpers(const char *source, size_t *length)
{
    char *text = NULL;
    size_t size;
    inliner self = {open_memstream(&text, &size), .source = source};
    if (!self.out)
        err(EXIT_FAILURE, "error: cannot hold the generated text");
    for (const node *each = unit.declarations; each; each = each->next) {
        self.host = definition_with_upc(each);
        if (self.host)
            find_loops(&self, self.host);
    }
    fwrite(source + self.copied, 1, self.copies > 0 ? *length - self.copied : 0, self.out);
    if (fclose(self.out) != 0)
        err(EXIT_FAILURE, "error: cannot hold the generated text");
    if (self.copies == 0) {
        free(text);
        return NULL;
    }
    *length = size;
    return text;
}

void silence_inlined(const node *code)
{
    if (!node_is_inlined_body(code)) {
        for (const node *child = code->children; child; child = child->next)
            silence_inlined(child);
        return;
    }
    fragment *loud = NEW(fragment, .kind = FRAGMENT_LOUD);
    fragment *body = NEW(fragment, FRAGMENT_ORIGINAL, .subject = code, .next = loud);
    rewrite_add(
        code, (rewrite){REWRITE_TEXT, .text = {NEW(fragment, FRAGMENT_QUIET, .next = body), loud}});
}
