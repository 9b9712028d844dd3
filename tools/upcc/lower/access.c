/* Reading and writing shared objects. Numbers and pointers-to-shared have functions of their own;
 * anything else passes through a variable or, if it may be larger than the stack, the heap. */
#include "lower/copy.h"
#include "lower/emit.h"

const char *accessor_for(const type *object)
{
    static const char *const suffixes[TYPE_RECORD + 1] = {
        [TYPE_BOOL] = "bool",   [TYPE_CHAR] = "char",    [TYPE_SCHAR] = "schar",
        [TYPE_UCHAR] = "uchar", [TYPE_SHORT] = "short",  [TYPE_USHORT] = "ushort",
        [TYPE_INT] = "int",     [TYPE_UINT] = "uint",    [TYPE_LONG] = "long",
        [TYPE_ULONG] = "ulong", [TYPE_LLONG] = "llong",  [TYPE_ULLONG] = "ullong",
        [TYPE_FLOAT] = "float", [TYPE_DOUBLE] = "double"};
    if (object->kind >= TYPE_FLOAT && object->kind <= TYPE_DOUBLE && lowering.target &&
        lowering.target->lacks_vectors)
        return NULL;
    return type_is_pointer_to_shared(object) ? "ptr" : suffixes[object->kind];
}

/* A static object of one block is in thread 0's own zone. A wrong answer costs only time. */
static bool is_symmetric(const type *object)
{
    int64_t count = type_count(object);
    return object->kind == TYPE_ARRAY && !type_has_block(object, 0) &&
           (type_threads_factors(object) > 0 || count < 0 || count > type_block(object));
}

const char *relaxed_order_of(const node *lvalue)
{
    const node *whole = node_bare(lvalue);
    while (whole->kind == NODE_INDEX && whole->left->type->kind == TYPE_ARRAY)
        whole = node_bare(whole->left);
    if (whole->kind != NODE_NAME || unit.optimising.is_off)
        return "__upc_relaxed";
    return is_symmetric(whole->type) ? "__upc_relaxed_symmetric" : "__upc_relaxed_own";
}

const char *order_of(const node *lvalue)
{
    return node_is_strict(lvalue) ? "__upc_strict" : relaxed_order_of(lvalue);
}

void emit_record_address(const node *access)
{
    emit(access->at->kind == '.' ? "$a" : "$v", access->left);
}

void emit_address(const node *lvalue)
{
    const node *bare = node_bare(lvalue), *left = bare->left;
    int paused = temporaries_pause();
    lowering.place = bare->first;
    switch (bare->kind) {
    case NODE_NAME:
        emit("__upc_start(");
        emit_object(bare);
        emit(")");
        break;
    case NODE_INDEX:
        emit_sum(bare->type, (operand){.expression = left}, (operand){.expression = bare->right},
                 false);
        break;
    case NODE_MEMBER:
        emit("__upc_member(");
        emit_record_address(bare);
        emit(", __builtin_offsetof($t, $w))", node_record_of(bare), bare->at + 1);
        break;
    case NODE_PART:
        emit("__upc_member($a, $d * $e)", left, (int64_t)(bare->at->kind == KEYWORD_IMAG),
             bare->type);
        break;
    case NODE_LITERAL: emit_literal_address(bare); break;
    default: emit("($v)", left);
    }
    temporaries_resume(paused);
}

void emit_unevaluated(const node *lvalue)
{
    const node *bare = node_bare(lvalue);
    bool is_bit_field = node_is_bit_field(lvalue);
    emit("((*(");
    emit_qualified_type(is_bit_field ? node_record_of(bare) : lvalue->type);
    emit(" *)__upc_local(");
    if (is_bit_field) {
        emit_record_address(bare);
        emit(")).$w)", bare->at + 1);
    } else {
        emit("$a)))", lvalue);
    }
}

const node *outermost_object(const node *lvalue)
{
    const node *bare = node_bare(lvalue);
    while (bare->kind == NODE_MEMBER && bare->at->kind == '.')
        bare = node_bare(bare->left);
    return bare;
}

/* Records that may not fit the stack. Their values are lvalues, which the C compiler copies no more
 * often than it would the user's own. */

static bool is_large(const node *expression)
{
    return may_be_large(expression->type) && frame_of(expression);
}

static void emit_large_load(const node *lvalue)
{
    const type *whole = lvalue->type;
    temporaries made;
    emit(lvalue->is_discarded ? "((void)" : "(*");
    temporaries_open_in_frame(&made, lvalue);
    const char *address = new_temporary(&made, "at", "__upc_ptr");
    emit("$s = $a, ($t *)__upc_view(&$s, $s, $e, __alignof__($t), $s)", address, lvalue, whole,
         new_heap_temporary(&made), address, whole, whole, order_of(lvalue));
    temporaries_close(&made);
    emit(")");
}

/* Whether its value, as it is emitted, is an lvalue in private memory that is already there. */
static bool has_bytes(const node *value)
{
    const node *bare = node_bare(value), *object = outermost_object(value);
    if (bare->kind == NODE_ASSIGN)
        return node_is_shared_lvalue(bare->left) && !is_private_here(bare->left) && is_large(bare);
    if (node_is_shared_lvalue(value) && !is_private_here(value))
        return is_large(value);
    return value->is_lvalue && !(object->symbol && object->symbol->storage == KEYWORD_REGISTER) &&
           !(object->kind == NODE_LITERAL && is_large(value)) &&
           !(value->type->qualifiers & (IS_VOLATILE | IS_ATOMIC));
}

/* A pointer to the record in a new_heap_temporary, which is allocated at its first use. */
static void emit_storage(const char *buffer, const type *whole)
{
    emit("($t *)__upc_temporary(&$s, $e, __alignof__($t))", whole, buffer, whole, whole);
}

static void emit_large_assignment(const node *assignment)
{
    const node *to = assignment->left;
    const type *whole = to->type;
    temporaries made;
    emit(assignment->is_discarded ? "(" : "(*");
    (assignment->is_discarded ? temporaries_open : temporaries_open_in_frame)(&made, assignment);
    const char *address = new_temporary(&made, "at", "__upc_ptr"),
               *buffer = new_heap_temporary(&made);
    emit("$s = $a, *", address, to);
    emit_storage(buffer, whole);
    emit_operator(assignment);
    emit(", __upc_put($s, $s, $e, $s)", address, buffer, whole, order_of(to));
    if (!assignment->is_discarded) {
        emit(", ");
        emit_storage(buffer, whole);
    }
    temporaries_close(&made);
    emit(")");
}

/* Any object */

void emit_load(const node *lvalue)
{
    const char *accessor = node_is_reversed(lvalue) ? NULL : accessor_for(lvalue->type);
    if (lowering.is_unevaluated)
        emit_unevaluated(lvalue);
    else if (lvalue->type->kind == TYPE_VOID)
        emit("((void)$a)", lvalue);
    else if (node_is_bit_field(lvalue))
        emit_bit_field_load(lvalue);
    else if (accessor)
        emit("__upc_get_$s($a, $s)", accessor, lvalue, order_of(lvalue));
    else if (is_large(lvalue))
        emit_large_load(lvalue);
    else
        emit_small_load(lvalue);
}

void emit_shared_update(const node *update)
{
    const node *lvalue = update->left;
    const char *accessor =
        is_shared_lane(lvalue) || node_is_reversed(lvalue) ? NULL : accessor_for(lvalue->type);
    if (node_is_bit_field(lvalue))
        emit_bit_field_update(update);
    else if (update->at->kind == '=' && accessor)
        emit("__upc_put_$s($a, $v, $s)", accessor, lvalue, update->right, order_of(lvalue));
    else if (update->at->kind == '=' && is_large(update))
        emit_large_assignment(update);
    else
        emit_small_update(update);
}

/* A strict read and a strict write are two accesses, and so no copy. */
bool emit_record_copy(const node *assignment)
{
    const node *to = assignment->left, *from = assignment->right;
    if (assignment->at->kind != '=' || !assignment->is_discarded || to->type->kind != TYPE_RECORD ||
        to->type->record != from->type->record || (to->type->qualifiers & IS_CONST))
        return false;
    bool is_to_shared = node_is_shared_lvalue(to) && !is_private_here(to);
    bool is_from_shared = node_is_shared_lvalue(from) && !is_private_here(from);
    if (is_to_shared && is_from_shared && !node_is_strict(to) && !node_is_strict(from))
        emit("__upc_copy($a, $a, $e)", to, from, to->type);
    else if (is_to_shared && has_bytes(from))
        emit("__upc_put($a, (const void *)&($v), $e, $s)", to, from, to->type, order_of(to));
    else if (is_from_shared && !is_to_shared && to->is_lvalue && has_bytes(to))
        emit("__upc_get((void *)&($v), $a, $e, $s)", to, from, to->type, order_of(from));
    else
        return false;
    return true;
}
