/* From tokens to a typed tree. */
#ifndef UPCC_PARSE_H
#define UPCC_PARSE_H

#include "syntax/node.h"

void parse_start(void);

/* The next declaration at file scope. NULL at the end, or after a syntax error.
 */
node *parse_next(void);

/* A function's body that has no UPC is skipped. Once the file has been read, this gives a
 * definition its statements if it lacks them. Returns false if they cannot be had. */
bool parse_skipped_body(node *definition);

#endif
