/* Text for messages, returned by value so that it can be used within one expression. */
#ifndef BASE_PHRASE_H
#define BASE_PHRASE_H

#include <upland/impl/compiler.h>

typedef struct phrase {
    char text[160];
} phrase;

/* What does not fit is cut off. The bytes after the text are zero. */
UPL_IMPL_PRINTF(1) phrase phrase_of(const char *format, ...);

#endif
