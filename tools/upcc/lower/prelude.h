/* The prelude, as text. Only its names begin with __upc_, so words are enough to tell what uses it.
 */
#ifndef UPCC_PRELUDE_H
#define UPCC_PRELUDE_H

#include "lower/pieces.h"

typedef struct text_span {
    const char *first, *end;
} text_span;

/* One of its inline functions. */
typedef struct prelude_function {
    text_span name, text;
    bool is_used;
    const char *clone; /* for clone.c */
} prelude_function;

typedef struct prelude {
    const char *text;
    prelude_function *functions; /* in order, so each follows those that it calls */
    size_t count;
} prelude;

prelude prelude_of(const bool needs[PRELUDE_PARTS]);

/* NULL if the word names none. */
prelude_function *prelude_find(const prelude *self, text_span word);

/* Leaves out the functions that `code` does not lead to, which spares the back end reading them.
 * With no code, it leaves out none. */
void prelude_write(FILE *out, const prelude *self, text_span code);

/* The one part that follows a file. */
extern const char prelude_instrumented[];

bool is_in_word(char c);
bool text_equals(text_span a, text_span b);

#endif
