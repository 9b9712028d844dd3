/* A call of upc_atomic_relaxed or upc_atomic_strict with a constant operation goes to the prelude's
 * __upc_atomic, with a guess at the domain's type. That is always legal: the guess and all else are
 * checked at run time, and a call that fails a check still reaches the library.
 *
 * In a checked file, every call goes to __upc_checked_atomic, with the target's type. */
#include "lower/emit.h"

#include "syntax/atomic.h"

#include <string.h>

static const char *const domain_types[TYPE_RECORD + 1] = {
    [TYPE_CHAR] = "i8",      [TYPE_SCHAR] = "i8",  [TYPE_UCHAR] = "u8",   [TYPE_SHORT] = "i16",
    [TYPE_USHORT] = "u16",   [TYPE_INT] = "i32",   [TYPE_UINT] = "u32",   [TYPE_LONG] = "i64",
    [TYPE_ULONG] = "u64",    [TYPE_LLONG] = "i64", [TYPE_ULLONG] = "u64", [TYPE_FLOAT] = "float",
    [TYPE_DOUBLE] = "double"};

/* A plain char may stand for raw bytes. */
static const char *target_type(const node *target)
{
    const type *pointer = type_decayed(target->type);
    const type *element = pointer->kind == TYPE_POINTER ? type_element(pointer->target) : NULL;
    if (element && type_is_pointer_to_shared(element))
        return "pointer";
    return element && element->kind != TYPE_CHAR && domain_types[element->kind]
               ? domain_types[element->kind]
               : "unknown";
}

/* A target such as &array[index] is known to be aligned for `guess`. */
static const char *lookup_for(const node *target, const type *guess)
{
    const node *address = node_bare(target);
    return address->kind == NODE_ADDRESS && address->left->type->kind == guess->kind
               ? relaxed_order_of(address->left)
               : "__upc_relaxed";
}

static void emit_checked(const node *call, const char *form, const node *target)
{
    emit("($s__upc_checked_atomic", call->type->kind == TYPE_VOID ? "(void)" : "");
    emit_span(call, call->at, call->end - 1);
    emit(", __upc_form_$s, __upc_type_$s))", form, target_type(target));
}

bool emit_atomic(const node *call)
{
    atomic_call found;
    if (lowering.is_unevaluated || !atomic_call_of(call, &found))
        return false;
    const node *callee = node_bare(call->left), *const *arguments = found.arguments;
    const char *form = found.form;
    if (unit.optimising.checks) {
        emit_checked(call, form, arguments[ATOMIC_TARGET]);
        return true;
    }
    if (unit.optimising.is_off || strstr(form, "_nb") ||
        arguments[ATOMIC_OPERATION]->constancy == VALUE_VARIES)
        return false;
    const type *guess = atomic_guess_type(&found);
    if (!guess)
        return false;

    /* The call's own arguments keep their places, for the C compiler's messages. */
    lowering.code.needs[PRELUDE_ATOMICS] = true;
    emit("__upc_atomic");
    emit_span(call, call->at, call->end - 1);
    emit(", $w, __upc_$s, __upc_type_$s, $s)", callee->at, form, domain_types[guess->kind],
         lookup_for(arguments[ATOMIC_TARGET], guess));
    return true;
}
