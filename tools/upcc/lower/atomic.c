/* A call of upc_atomic_relaxed or upc_atomic_strict with a constant operation goes to the prelude's
 * __upc_atomic, with a guess at the domain's type. That is always legal: the guess and all else are
 * checked at run time, and a call that fails a check still reaches the library.
 *
 * It takes the back end several times as long as a call does, and more in a long function, and
 * saves only nanoseconds. So a function with many keeps inline only those in its deepest loops.
 *
 * In a checked file, every call goes to __upc_checked_atomic, with the target's type. */
#include "lower/emit.h"

#include "lower/update.h"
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

/* The guess, or NULL if the call can only be the library's. */
static const type *inline_type_of(const atomic_call *call)
{
    return unit.optimising.is_off || strstr(call->form, "_nb") ||
                   call->arguments[ATOMIC_OPERATION]->constancy == VALUE_VARIES
               ? NULL
               : atomic_guess_type(call);
}

static bool is_null_or_variable(const node *argument, const type *guess)
{
    const node *bare = node_bare(argument);
    const node *object = bare->kind == NODE_ADDRESS ? node_bare(bare->left) : NULL;
    return node_is_null_constant(argument) ||
           (object && object->kind == NODE_NAME && object->type->kind == guess->kind);
}

static bool has_variables(const atomic_call *call, const type *guess)
{
    return is_null_or_variable(call->arguments[ATOMIC_FETCHED], guess) &&
           is_null_or_variable(call->arguments[ATOMIC_FIRST_OPERAND], guess) &&
           is_null_or_variable(call->arguments[ATOMIC_SECOND_OPERAND], guess);
}

/* Choosing the calls */

enum { MOST_INLINE = 32, DEEPEST = 8 };

static int depth_within(const node *any, int depth)
{
    return depth + ((any->kind == NODE_LOOP || node_is_while(any)) && depth < DEEPEST);
}

static bool may_be_inline(const node *any)
{
    atomic_call found;
    return any->kind == NODE_CALL && atomic_call_of(any, &found) && inline_type_of(&found);
}

static void count_calls(const node *any, int depth, size_t at_depth[])
{
    at_depth[depth] += may_be_inline(any);
    for (const node *child = any->children; child; child = child->next)
        count_calls(child, depth_within(any, depth), at_depth);
}

static void mark_calls_down_to(int deepest, node *any, int depth)
{
    if (any->kind == NODE_CALL)
        any->traits |= STAYS_A_CALL;
    depth = depth_within(any, depth);
    for (node *child = any->children; child && depth <= deepest; child = child->next)
        mark_calls_down_to(deepest, child, depth);
}

void limit_inline_atomics(node *external)
{
    size_t at_depth[DEEPEST + 1] = {0}, total = 0;
    count_calls(external, 0, at_depth);
    for (int depth = DEEPEST; depth >= 0 && total <= MOST_INLINE; depth--) {
        total += at_depth[depth];
        if (total > MOST_INLINE)
            mark_calls_down_to(depth, external, 0);
    }
}

/* Emitting them */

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
    const type *guess = inline_type_of(&found);
    if (!guess || call->traits & STAYS_A_CALL)
        return false;

    /* The call's own arguments keep their places, for the C compiler's messages. */
    lowering.code.needs[PRELUDE_ATOMICS] = true;
    const bool is_marked = uses_lanes(call);
    if (is_marked)
        emit("__upc_marked_atomic");
    else
        emit("__upc_atomic_$s", domain_types[guess->kind]);
    emit_span(call, call->at, call->end - 1);
    emit(", $w, __upc_$s, $s, $d", callee->at, form, lookup_for(arguments[ATOMIC_TARGET], guess),
         (int64_t)has_variables(&found, guess));
    if (is_marked)
        emit(", __upc_type_$s", domain_types[guess->kind]);
    emit(")");
    return true;
}
