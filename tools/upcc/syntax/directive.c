#include "syntax/directive.h"

#include "source/names.h"

#include <string.h>

/* Whether OpenACC's directive, or another that has no tokens, has this word. */
static bool follows_pragma(const token *first, const char *word)
{
    const char *gap = first[-1].text + first[-1].length;
    return first->follows_directive && memmem(gap, (size_t)(first->text - gap), word, strlen(word));
}

bool node_fixes_nest(const node *statement)
{
    const token *word = statement->first;
    if (!node_is_directive(statement))
        return follows_pragma(word, "collapse") || follows_pragma(word, "tile");
    while (word->kind != TOKEN_DIRECTIVE_END && word->name != name_of("collapse") &&
           word->name != name_of("ordered") && word->name != name_of("tile"))
        word++;
    return word->kind != TOKEN_DIRECTIVE_END;
}
