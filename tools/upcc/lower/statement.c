/* The affinity of upc_forall, and the synchronisation statements (6.6). */
#include "lower/say.h"

void say_sync(const node *statement)
{
    say_place(statement->first);
    if (statement->left)
        say("__$w_with((int)(long)($v))", statement->at, statement->left);
    else
        say("__$w()", statement->at);
    say_tokens(statement->end - 1, statement->end);
}

void say_ownership(const node *affinity)
{
    if (node_yields_pointer_to_shared(affinity))
        say("__upc_owns_address(($v))", affinity);
    else if (type_is_unsigned(affinity->type))
        say("__upc_owns_unsigned((unsigned long)($v))", affinity);
    else if (affinity->type->kind == TYPE_OPAQUE) /* only the C compiler knows its sign */
        say("__builtin_choose_expr((__typeof__(($v) + 0))-1 > 0, __upc_owns_unsigned, "
            "__upc_owns_signed)($v)",
            affinity, affinity);
    else
        say("__upc_owns_signed((long)($v))", affinity);
}
