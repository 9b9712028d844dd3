#include "syntax/inlined.h"

#include "source/arena.h"

#include <ctype.h>
#include <string.h>

static const char prefix[] = "__upc_";
enum { KIND_AT = sizeof prefix - 1 };

const char *inlined_name(inlined_kind kind, int copy, const char *original)
{
    return arena_printf("%s%c%d_%s", prefix, kind, copy, original);
}

bool name_is_inlined(const name *any, inlined_kind kind)
{
    return any && strncmp(any->text, prefix, KIND_AT) == 0 && any->text[KIND_AT] == (char)kind &&
           isdigit((unsigned char)any->text[KIND_AT + 1]);
}

bool node_is_inlined_body(const node *any)
{
    return any->kind == NODE_OTHER && any->at->kind == '(' && any->end - any->first > 4 &&
           name_is_inlined(any->first[3].name, INLINED_DONE);
}

const char *name_as_written(const name *any)
{
    bool is_renamed = name_is_inlined(any, INLINED_PARAMETER) ||
                      name_is_inlined(any, INLINED_LOCAL) || name_is_inlined(any, INLINED_RESULT);
    return is_renamed ? strchr(any->text + KIND_AT, '_') + 1 : any->text;
}
