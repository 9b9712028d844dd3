/* As in copy.c, the user's own operator is applied to a variable, so the conversions, the back
 * end's warnings and the order of evaluation are C's. If the target is not at hand, the variable
 * starts as the operator's identity, and so ends as the operand in the target's type:
 *
 *     a[i] *= y    becomes    *(near = find(&a[i]), value = near ? load() : 1, &value) *= y,
 *                             near ? store(value) : send(mult, value)
 *
 * A subtraction leaves -y, which is then added. A marked update is not at hand while the thread has
 * lanes. */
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

typedef struct parts {
    const node *target;
    char sign;
    bool is_marked;
    const char *suffix;
    const char *address, *word, *is_near, *value; /* variables */
} parts;

static void emit_lookup(const parts *self)
{
    emit("($s = $s__upc_find($s, sizeof $s, $s, &$s))", self->is_near,
         self->is_marked ? "!__upc_lanes && " : "", self->address, self->value,
         order_of(self->target), self->word);
}

static void emit_start(const parts *self)
{
    const type *number = self->target->type;
    emit("$s = ", self->value);
    emit_lookup(self);
    emit(" ? (__typeof__($s))__upc_load_$s($s) : (__typeof__($s))($s - $s), ", self->value,
         self->suffix, self->word, self->value, identity_for(self->sign, number),
         bias_for(self->sign, number, self->value));
}

static void emit_sending(const parts *self)
{
    const type *number = self->target->type;
    emit("__upc_send$s($s, ", self->is_marked ? "_marked" : "", self->address);
    if (type_is_integer(number))
        emit("(unsigned long)$s + $s", self->value, bias_for(self->sign, number, self->value));
    else
        emit("__upc_bits(&$s, sizeof $s)", self->value, self->value);
    emit(", __upc_type_$s, __upc_op_$s", self->suffix, operation_for(self->sign));
    if (self->is_marked)
        emit(", $s", order_of(self->target));
    emit(")");
}

/* No call may come between the lookup and its use. The back ends evaluate the right operand of a
 * compound assignment first, but not always that of a plain one. */
static void emit_parts(parts *self, const node *update)
{
    temporaries made;
    temporaries_open(&made, update);
    self->address = new_temporary(&made, "at", "__upc_ptr");
    self->word = new_temporary(&made, "word", "void *");
    self->is_near = new_temporary(&made, "near", "int");
    emit("(*($s = $a, ", self->address, self->target); /* first, since it may define the type */
    self->value = new_typed_temporary(&made, "value", "$t", self->target->type);
    if (self->sign != '=')
        emit_start(self);
    emit("&$s))", self->value);
    emit_operator(update);
    emit(", ");
    if (self->sign == '=')
        emit_lookup(self);
    else
        emit("$s", self->is_near);
    emit(" ? __upc_store_$s($s, $s) : ", self->suffix, self->word, self->value);
    emit_sending(self);
    temporaries_close(&made);
}

bool emit_owners_update(const node *update)
{
    const node *target = update->left;
    const bool is_owners = node_is_owners_update(update);
    if (unit.optimising.is_off || !(is_owners || node_is_word_assignment(update)) ||
        !accessor_for(target->type))
        return false;
    const bool is_marked = uses_lanes(update);
    if (!is_owners && !is_marked)
        return false;
    need_prelude();
    emit_parts(&(parts){target, *update->at->text, is_marked, .suffix = suffix_for(target->type)},
               update);
    return true;
}
