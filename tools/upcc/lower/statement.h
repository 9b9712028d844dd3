#ifndef UPCC_LOWER_STATEMENT_H
#define UPCC_LOWER_STATEMENT_H

#include "syntax/node.h"

/* Whether the thread has this affinity. */
void emit_ownership(const node *affinity);

/* A statement of any of the four kinds. */
void emit_loop(const node *whole);

void emit_sync(const node *statement);

/* openmp.c: a directive, with its statement. */
void emit_directive(const node *whole);

#endif
