/* Declared names and their scopes. A name points at its innermost declaration. */
#ifndef UPCC_SYMBOL_H
#define UPCC_SYMBOL_H

#include "syntax/type.h"

typedef enum symbol_kind {
    SYMBOL_OBJECT, /* or function */
    SYMBOL_TYPEDEF,
    SYMBOL_CONSTANT,
    SYMBOL_TAG
} symbol_kind;

struct symbol {
    symbol_kind kind;
    name *name;
    const type *type;
    const token *place; /* NULL if it is predeclared */
    int depth;          /* of its scope; 0 is the file's */
    token_kind storage; /* its storage class, or 0 */
    bool is_known;      /* a constant whose `value` the translator knows */
    int64_t value;
    const node *constant;     /* the initialiser of a constexpr object, or NULL */
    bool is_hidden_somewhere; /* by an inner declaration of the same name */
    bool has_escaped;         /* its address is taken, or a nested function names it */
    bool is_set_at_start;     /* a private static object whose initialiser needs the job */
    bool is_weak, is_deprecated;
    bool is_pure, is_const, never_returns; /* a function, as its declarations promise */
    node *definition;                      /* of a function, or NULL */
    struct symbol_facts *facts;            /* the optimiser's */
    bool is_alias;                         /* another name for an object that is defined apart */
    int64_t alignment; /* that its declarations ask for: 0 if none, -1 if it is not known */
    alias alias;
    symbol *hidden;  /* what its name meant before */
    symbol *earlier; /* the one declared before it in its scope */
};

/* Whether it is a const object that the generated code must write, and so declares without const.
 * For after the parsing, when names mean what they do at file scope. */
bool symbol_loses_const(const symbol *object);

/* Forgets every scope, and opens the file's. */
void scope_start(void);

void scope_open(void);

/* Returns the scope's symbols, latest first, for scope_reopen. */
symbol *scope_close(void);

/* Opens a scope with a function's parameters, for its body. */
void scope_reopen(symbol *latest);

int scope_depth(void);

/* The closing brace of the block that `word`, a token of the innermost scope, lies in. */
const token *scope_end(const token *word);

/* Enters a copy of `model` in the innermost scope. */
symbol *scope_declare(symbol model);

#endif
