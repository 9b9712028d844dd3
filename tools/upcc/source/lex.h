/* From preprocessed text to tokens. */
#ifndef UPCC_LEX_H
#define UPCC_LEX_H

#include "source/token.h"

typedef struct token_list {
    const token *first;
    const token *end;      /* of kind TOKEN_END */
    bool has_upc;          /* a keyword, or a name that begins with upc_ */
    bool sets_layout;      /* a pragma may change how structs are laid out */
    bool may_loosen_reals; /* a pragma or an attribute may let their arithmetic be reordered */
} token_list;

/* `text` ends with a null byte, and UPC's pragmas are blanked in place. The tokens last until the
 * next call, or lex_finish. */
token_list lex(char *text, size_t length);
void lex_finish(void);

#endif
