/* Arithmetic, comparison and conversion of pointers-to-shared (6.4.2 and 6.4.3). */
#include "lower/emit.h"

#include <string.h>

static void emit_either(operand either)
{
    if (either.expression)
        emit_value(either.expression);
    else
        emit("$s", either.text);
}

/* A pointer to an array moves by all that array's elements. */
static void emit_stride(const type *target, const char *sign)
{
    if (target->kind == TYPE_ARRAY)
        emit(" $s (long)$c", sign, target);
    if (type_threads_factors(target) > 0)
        emit(" $s __upc_threads()", sign);
}

static void emit_offset(const type *target, operand offset, bool subtracts)
{
    emit("$s(long)(", subtracts ? "-" : "");
    emit_either(offset);
    emit(")");
    emit_stride(target, "*");
}

/* The subscripts of a[i][j] are added up first, so that the layout is worked out once. This gives
 * the a[i], or NULL. */
static const node *row_of(operand pointer)
{
    const node *bare = pointer.expression ? node_bare(pointer.expression) : NULL;
    bool is_row = bare && bare->kind == NODE_INDEX && bare->type->kind == TYPE_ARRAY;
    return is_row && !unit.optimising.is_off ? bare : NULL;
}

static operand root_of(operand pointer)
{
    while (row_of(pointer))
        pointer.expression = row_of(pointer)->left;
    return pointer;
}

static void emit_rows(operand pointer)
{
    const node *row = row_of(pointer);
    if (row) {
        emit_rows((operand){.expression = row->left});
        emit_offset(row->type, (operand){.expression = row->right}, false);
        emit(" + ");
    }
}

const node *subscripted_root(const node *element)
{
    return root_of((operand){.expression = element->left}).expression;
}

void emit_subscripts(const node *element)
{
    emit_rows((operand){.expression = element->left});
    emit_offset(element->type, (operand){.expression = element->right}, false);
}

/* The pointer gives its own type a length, so it is evaluated before the offset is scaled. */
static void emit_sum_in_order(const type *target, operand pointer, operand offset, bool subtracts)
{
    const char *start = new_frame_temporary(pointer.expression, "start", "__upc_ptr");
    emit("($s = $v, ", start, pointer.expression);
    emit_sum(target, (operand){.text = start}, offset, subtracts);
    emit(")");
}

/* Emits a[0], or a cyclic a[MYTHREAD], if this is one. The back end could not fold the division by
 * a dynamic THREADS. */
static bool emit_first_round(const type *target, const node *array, const node *index)
{
    if (!array || !index || node_bare(array)->kind != NODE_NAME || array->type->kind != TYPE_ARRAY)
        return false;
    if (node_bare(index)->kind == NODE_OTHER && node_is_null_constant(index))
        emit("($v)", array);
    else if (node_bare(index)->kind == NODE_MYTHREAD && target->kind != TYPE_ARRAY &&
             type_has_block(target, 1))
        emit("__upc_on_thread($v, $v)", array, index);
    else
        return false;
    return true;
}

void emit_sum(const type *target, operand pointer, operand offset, bool subtracts)
{
    if (!subtracts && !unit.optimising.is_off &&
        emit_first_round(target, pointer.expression, offset.expression))
        return;
    if (sets_length(root_of(pointer).expression)) {
        emit_sum_in_order(target, pointer, offset, subtracts);
        return;
    }
    bool is_one = !offset.expression && offset.text && strcmp(offset.text, "1") == 0;
    bool is_step = is_one && target->kind != TYPE_ARRAY && !unit.optimising.is_off;
    emit(!is_step ? "__upc_add(" : subtracts ? "__upc_previous(" : "__upc_next(");
    if (is_step) {
        emit_either(pointer);
    } else {
        emit_either(root_of(pointer));
        emit(", ");
        emit_rows(pointer);
        emit_offset(target, offset, subtracts);
    }
    emit(", $e, $b)", target, target);
}

static void emit_difference(const node *operation)
{
    const type *target = operation->left->type->target;
    const char *count =
        sets_length(operation->left) ? new_frame_temporary(operation, "count", "long") : NULL;
    emit(count ? "($s = " : "(", count);
    emit("__upc_difference($v, $v, $e, $b)", operation->left, operation->right, target, target);
    emit(count ? ", $s" : "", count);
    if (operation->at->kind == '-')
        emit_stride(target, "/");
    else
        emit(" $w 0", operation->at);
    emit(")");
}

void emit_pointer_binary(const node *operation)
{
    const node *left = operation->left, *right = operation->right;
    token_kind sign = operation->at->kind;
    if (sign == TOKEN_EQUAL || sign == TOKEN_UNEQUAL) {
        emit("__upc_$s($v, $v)", sign == TOKEN_EQUAL ? "equal" : "unequal", left, right);
    } else if (!type_is_pointer_to_shared(operation->type)) {
        emit_difference(operation);
    } else {
        bool is_left = node_yields_pointer_to_shared(left);
        emit_sum(operation->type->target, (operand){.expression = is_left ? left : right},
                 (operand){.expression = is_left ? right : left}, sign == '-');
    }
}

/* Updates */

static operand offset_of(const node *update)
{
    return (operand){update->right, "1"};
}

bool update_yields_old(const node *update)
{
    return update->kind == NODE_STEP && update->at != update->first && !update->is_discarded;
}

/* An offset that may itself change the pointer is evaluated before that is read. */
static bool has_early_offset(const node *update)
{
    return update->right && update->right->traits & (HAS_CALL | HAS_WRITE);
}

operand emit_distance(temporaries *within, const node *update)
{
    if (!has_early_offset(update))
        return offset_of(update);
    const char *distance = new_temporary(within, "distance", "long");
    emit("$s = (long)($v), ", distance, update->right);
    return (operand){.text = distance};
}

static void emit_moving(const node *update, operand pointer, operand distance)
{
    emit_either(pointer);
    emit(" = ");
    emit_sum(update->left->type->target, pointer, distance, *update->at->text == '-');
}

const char *emit_step(temporaries *within, const node *update, operand pointer, operand distance)
{
    const char *result = new_temporary(within, "result", "__upc_ptr");
    emit("$s = ", result);
    if (update_yields_old(update)) {
        emit_either(pointer);
        emit(", ");
        emit_either(pointer);
        emit(" = ");
        emit_sum(update->left->type->target, (operand){.text = result}, distance,
                 *update->at->text == '-');
    } else {
        emit_moving(update, pointer, distance);
    }
    emit(", ");
    return result;
}

/* Of a private pointer. A name or its member is emitted twice, since it may be a register's. */
void emit_pointer_update(const node *update)
{
    const node *pointer = update->left;
    operand place = {.expression = pointer};
    bool is_name = outermost_object(pointer)->kind == NODE_NAME;
    if (lowering.is_unevaluated) {
        emit_sum(pointer->type->target, place, offset_of(update), false);
        return;
    }
    if (is_name && !update_yields_old(update) && !has_early_offset(update)) {
        emit("(");
        emit_moving(update, place, offset_of(update));
        emit(")");
        return;
    }
    temporaries made;
    temporaries_open(&made, update);
    if (!is_name) {
        const char *address =
            new_temporary(&made, "at",
                          pointer->type->qualifiers & IS_VOLATILE ? "volatile __upc_unaligned_ptr *"
                                                                  : "__upc_unaligned_ptr *");
        emit("$s = (void *)&($v), ", address, pointer);
        place = (operand){.text = arena_printf("*%s", address)};
    }
    operand distance = emit_distance(&made, update);
    const char *result = emit_step(&made, update, place, distance);
    emit("$s$s", update->is_discarded ? "(void)" : "", result);
    temporaries_close(&made);
}

/* GNU's `p ?: q`. */
void emit_pointer_fallback(const node *conditional)
{
    if (lowering.is_unevaluated) {
        emit("(1 ? $v : $v)", conditional->condition, conditional->right);
        return;
    }
    temporaries made;
    temporaries_open(&made, conditional);
    const char *first = new_temporary(&made, "first", "__upc_ptr");
    emit("__upc_is_set($s = $v) ? $s : $v", first, conditional->condition, first,
         conditional->right);
    temporaries_close(&made);
}

/* Conversions */

static bool has_no_phase(const type *target)
{
    return target->kind != TYPE_VOID && (type_has_block(target, 0) || type_has_block(target, 1));
}

/* The phase survives a trip through `shared void *`, and a change that leaves the block size and
 * the element's size alone. */
static verdict keeps_phase(const node *value, const type *from, const type *to)
{
    if (to->kind == TYPE_VOID || has_no_phase(from))
        return VERDICT_YES;
    if (has_no_phase(to))
        return VERDICT_NO;
    if (from->kind == TYPE_VOID)
        return VERDICT_YES;
    verdict same_block = type_same_block(from, to);
    if (value->conversion != BY_CAST && type_compatible_unqualified(from, to) == VERDICT_YES &&
        same_block == VERDICT_YES)
        return VERDICT_YES;
    if (same_block == VERDICT_NO || !type_is_complete_at(type_element(from), value->end) ||
        !type_is_complete_at(type_element(to), value->end))
        return VERDICT_NO;
    return VERDICT_UNSURE;
}

static void emit_between_pointers(const node *value)
{
    const type *from = value->type->target, *to = value->converted->target;
    verdict kept = keeps_phase(value, from, to);
    bool must_ask = value->conversion != BY_CAST && from->kind != TYPE_VOID &&
                    to->kind != TYPE_VOID && type_same_block(from, to) == VERDICT_UNSURE;
    if (must_ask) {
        emit_place(value->first);
        emit("((void)__extension__ sizeof(struct { char c; _Static_assert($b == $b, \"the block "
             "sizes differ; that needs a cast\"); }), ",
             from, to);
    }
    if (kept != VERDICT_YES)
        emit_place(value->first);
    emit(kept == VERDICT_YES ? "" : kept == VERDICT_NO ? "__upc_reset_phase(" : "__upc_recast(");
    emit_unconverted(value);
    if (kept == VERDICT_UNSURE)
        emit(", $e, $b, $e, $b", from, from, to, to);
    emit("$s$s", kept == VERDICT_YES ? "" : ")", must_ask ? ")" : "");
}

void emit_conversion(const node *value)
{
    const type *to = value->converted;
    if (type_is_pointer_to_shared(to) && value->constancy == VALUE_KNOWN) {
        emit_place(value->first);
        if (value->is_initialiser)
            emit_blank_part(value);
        else
            emit("__upc_null()");
    } else if (type_is_pointer_to_shared(to) && value->type->is_nullptr) {
        if (value->is_initialiser && node_is_constexpr(value)) {
            emit_blank_part(value);
        } else {
            emit("((void)(");
            emit_unconverted(value);
            emit("), __upc_null())");
        }
    } else if (!node_yields_pointer_to_shared(value) || to->kind == TYPE_RECORD) {
        emit_unconverted(value);
    } else if (type_is_pointer_to_shared(to)) {
        emit_between_pointers(value);
    } else {
        emit_place(value->first);
        const char *cast = unit.optimising.checks ? "checked_cast" : "local";
        emit("__upc_$s(", to->kind == TYPE_BOOL      ? "is_set"
                          : to->kind == TYPE_POINTER ? cast
                                                     : "addrfield");
        emit_unconverted(value);
        emit(")");
    }
}
