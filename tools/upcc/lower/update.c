/* The prelude's functions take an operand that is already of the target's type. To get it, the
 * user's own operator is applied to a variable of that type, which holds the operator's identity:
 *
 *     a[i] *= y    becomes    *(at = &a[i], value = 1, &value) *= y, update(at, value, mult)
 *
 * So the conversions, the back end's warnings and the order of evaluation are those of copy.c. A
 * subtraction leaves -y, which is then added. */
#include "lower/update.h"

#include "lower/emit.h"
#include "syntax/atomic.h"

static bool lacks_vectors(void)
{
    return lowering.target && lowering.target->lacks_vectors;
}

static void need_prelude(void)
{
    lowering.code.needs[PRELUDE_ATOMICS] = lowering.code.needs[PRELUDE_UPDATES] = true;
}

/* In a function that cannot pass a real number, no update is deferred: any two may overlap. */
bool uses_lanes(const node *update)
{
    if (!is_deferred(update) || lacks_vectors())
        return false;
    need_prelude();
    return true;
}

static const char *suffix_for(const type *number)
{
    static const char *const by_size[] = {[1] = "u8", [2] = "u16", [4] = "u32", [8] = "u64"};
    return type_is_integer(number) ? by_size[type_size(number)] : accessor_for(number);
}

static const char *operation_for(char sign)
{
    switch (sign) {
    case '=': return "set";
    case '*': return "mult";
    case '&': return "and";
    case '|': return "or";
    case '^': return "xor";
    default: return "add";
    }
}

static const char *identity_for(char sign, const type *number)
{
    return sign == '*' ? "1" : sign == '&' ? "-1" : type_is_integer(number) ? "0" : "-0.0";
}

/* 0 - y could overflow where x - y does not, so a signed difference is taken from -1 instead. Only
 * the back end knows whether a char is signed. */
static const char *bias_for(char sign, const type *number, const char *value)
{
    return sign == '-' && type_is_integer(number) ? arena_printf("((__typeof__(%s))-1 < 0)", value)
                                                  : "0";
}

bool emit_owners_update(const node *update)
{
    const node *target = update->left;
    const type *number = target->type;
    const bool is_owners = node_is_owners_update(update);
    if (unit.optimising.is_off || !(is_owners || node_is_word_assignment(update)) ||
        !accessor_for(number))
        return false;
    const bool is_marked = uses_lanes(update);
    if (!is_owners && !is_marked)
        return false;
    need_prelude();

    const char sign = *update->at->text;
    temporaries made;
    temporaries_open(&made, update);
    const char *address = new_temporary(&made, "at", "__upc_ptr");
    emit("(*($s = $a, ", address, target); /* first, since it may define the type */
    const char *value = new_typed_temporary(&made, "value", "$t", number);
    const char *bias = bias_for(sign, number, value);
    emit("$s = $s - $s, &$s))", value, identity_for(sign, number), bias, value);
    emit_operator(update);
    emit(", __upc_$s_$s($s, ", is_marked ? "marked" : "update", suffix_for(number), address);
    if (type_is_integer(number))
        emit("(unsigned long)$s + $s", value, bias);
    else
        emit("$s", value);
    emit(", __upc_op_$s, $s)", operation_for(sign), order_of(target));
    temporaries_close(&made);
    return true;
}
