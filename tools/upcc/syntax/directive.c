#include "syntax/directive.h"

#include "source/arena.h"
#include "source/names.h"

#include <fnmatch.h>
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

static void drop_hints_before(token *first)
{
    static const char hint[] = "#pragma @(GCC unroll|GCC ivdep|clang loop|?(no)unroll)?([ (]*)";
    char *gap = (char *)(uintptr_t)first[-1].text + first[-1].length;
    first->follows_directive = first[-1].kind == TOKEN_DIRECTIVE_END;
    for (char *line; (line = memchr(gap, '#', (size_t)(first->text - gap)));) {
        gap = strchrnul(line, '\n');
        const char *text = arena_printf("%.*s", (int)(gap - line), line);
        if (fnmatch(hint, text, FNM_EXTMATCH) == 0)
            memset(line, ' ', (size_t)(gap - line));
        else if (fnmatch("# [0-9]*", text, 0) != 0)
            first->follows_directive = true;
    }
}

void drop_loop_hints(const node *code)
{
    if (!(code->traits & HAS_UPC))
        return;
    if ((code->kind == NODE_LOOP || node_is_while(code)) && code->first->follows_directive)
        drop_hints_before((token *)(uintptr_t)code->first);
    for (const node *child = code->children; child; child = child->next)
        drop_loop_hints(child);
}
