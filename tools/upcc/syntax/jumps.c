#include "syntax/jumps.h"

#include "base/numbers.h"

#include <string.h>

static const char *const setjmp_names[] = {"setjmp",          "_setjmp",    "sigsetjmp",
                                           "__sigsetjmp",     "getcontext", "swapcontext",
                                           "__builtin_setjmp"};

setjmp_set setjmp_named(const token *word)
{
    for (size_t i = 0; word->kind == TOKEN_NAME && i < COUNT_OF(setjmp_names); i++) {
        if (strcmp(word->name->text, setjmp_names[i]) == 0)
            return 1U << i;
    }
    return 0;
}
