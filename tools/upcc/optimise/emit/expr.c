/* Trees as C. The program may never evaluate one, so none may be undefined: signed arithmetic
 * wraps, a shift is masked, and a division by 0 gives 0. */
#include "optimise/emit/text.h"
#include "syntax/symbol.h"

#include <inttypes.h>

const char *name_in(const expr *named)
{
    return (named->kind == EXPR_VARIABLE ? named->variable->object : named->object)->name->text;
}

static void put_constant(writer *to, const expr *constant)
{
    const char *digits = (int64_t)constant->number < 0
                             ? arena_printf("-%" PRIu64 "UL", -constant->number)
                             : arena_printf("%" PRIu64 "UL", constant->number);
    if (constant->type == SCALAR_GLOBAL)
        put(to, "__upc_null()");
    else if (constant->type == SCALAR_U64)
        put(to, "($s)", digits);
    else
        put(to, "(($s)$s)", scalar_name(constant->type), digits);
}

static void put_call(writer *to, const char *called, const expr *call)
{
    put(to, "$s(", called);
    for (int i = 0; i < MOST_OPERANDS && call->operands[i]; i++)
        put(to, "$s$x", i > 0 ? ", " : "", call->operands[i]);
    put(to, ")");
}

/* Arithmetic */

static bool is_safe_divisor(const expr *divisor)
{
    while (divisor->kind == EXPR_CONVERT && scalar_bits(divisor->type) >= 32 &&
           scalar_is_integer(divisor->operands[0]->type))
        divisor = divisor->operands[0];
    return divisor->kind == EXPR_THREADS ||
           (divisor->kind == EXPR_CONSTANT && (int64_t)divisor->number > 0);
}

static void put_binary(writer *to, const expr *tree)
{
    static const char *const signs[] = {"+", "-",  "*",  "/", "%",  "&",  "|",
                                        "^", "<<", ">>", "<", "<=", "==", "!="};
    const expr *a = tree->operands[0], *b = tree->operands[1];
    expr_kind kind = tree->kind;
    const char *sign = signs[kind - EXPR_ADD];
    bool is_integer = scalar_is_integer(a->type),
         is_signed = is_integer && scalar_is_signed(a->type);
    const char *wrapping = is_signed ? scalar_name(a->type + 1) : scalar_name(a->type);
    if (a->type == SCALAR_GLOBAL)
        put_call(to, kind == EXPR_EQUAL ? "__upc_equal" : "__upc_unequal", tree);
    else if (is_integer && (kind == EXPR_DIVIDE || kind == EXPR_REMAINDER) && !is_safe_divisor(b))
        put_call(to,
                 arena_printf("__upc_%s%s", is_signed ? "" : "unsigned_",
                              kind == EXPR_DIVIDE ? "quotient" : "remainder"),
                 tree);
    else if (kind == EXPR_SHIFT_LEFT || kind == EXPR_SHIFT_RIGHT)
        put(to, "(($s)$x $s ($x & $i))", kind == EXPR_SHIFT_LEFT ? wrapping : scalar_name(a->type),
            a, sign, b, scalar_bits(a->type) - 1);
    else if (is_signed && kind <= EXPR_MULTIPLY)
        put(to, "(($s)$x $s ($s)$x)", wrapping, a, sign, wrapping, b);
    else
        put(to, "($x $s $x)", a, sign, b);
}

/* Addresses */

static void put_address(writer *to, const expr *tree)
{
    const expr *const *given = tree->operands;
    bool is_global = given[0]->type == SCALAR_GLOBAL;
    if (is_global)
        put_call(to,
                 tree->kind == EXPR_ELEMENT  ? "__upc_add"
                 : tree->kind == EXPR_MEMBER ? "__upc_member"
                                             : "__upc_difference",
                 tree);
    else if (tree->kind == EXPR_ELEMENT)
        put(to, "($x + (unsigned long)$x * $x)", given[0], given[1], given[2]);
    else if (tree->kind == EXPR_MEMBER)
        put(to, "($x + $x)", given[0], given[1]);
    else
        put(to, "__upc_quotient($x - $x, $x)", given[0], given[1], given[2]);
}

const char *memo_of(const load *any)
{
    return arena_printf("__upc_memo%d_%d", any->fixed_for->number, any->access->number);
}

/* An invariant one, before the iterations that would make it. */
static void put_load(writer *to, const expr *tree)
{
    const load *made = tree->load;
    const expr *address = tree->operands[0];
    const symbol *object = bounding_object(tree);
    if (made->is_certain && made->source) {
        put(to, "($v)", made->source);
        return;
    }
    put(to, "__extension__({ $s __upc_value; ", scalar_name(tree->type));
    if (address->type == SCALAR_GLOBAL)
        put(to, "__upc_read_early(&__upc_value, $x, sizeof __upc_value); ", address);
    else if (made->is_certain)
        put(to, "__builtin_memcpy(&__upc_value, (const void *)$x, sizeof __upc_value); ", address);
    else if (object)
        put(to,
            "__upc_load_within(&__upc_value, $x, sizeof __upc_value, (unsigned long)&$s, sizeof "
            "$s); ",
            address, object->name->text, object->name->text);
    else if (made->fixed_for)
        put(to, "__upc_load_once(&__upc_value, $x, sizeof __upc_value, &$s); ", address,
            memo_of(made));
    else
        put(to, "__upc_try_load(&__upc_value, (const void *)$x, sizeof __upc_value); ", address);
    put(to, "__upc_value; })");
}

static void put_uncast(writer *to, const expr *tree)
{
    const expr *const *given = tree->operands;
    switch (tree->kind) {
    case EXPR_SOURCE: put(to, "($v)", tree->source); break;
    case EXPR_OFFSET:
        put(to, "__builtin_offsetof($t, $w)", node_record_of(tree->source), tree->source->at + 1);
        break;
    case EXPR_SIZE: put(to, "$e", tree->of); break;
    case EXPR_COUNT: put(to, "($c)", tree->of); break;
    case EXPR_BLOCK: put(to, "($b)", tree->of); break;
    case EXPR_THREADS: put(to, "__upc_threads()"); break;
    case EXPR_MYTHREAD: put(to, "__upc_mythread()"); break;
    case EXPR_VARIABLE: put(to, "$s", name_in(tree)); break;
    case EXPR_OBJECT:
        put(to, tree->type == SCALAR_GLOBAL ? "__upc_start($s)" : "&$s", name_in(tree));
        break;
    case EXPR_CONVERT: put(to, "$x", given[0]); break;
    case EXPR_SELECT: put(to, "($x ? $x : $x)", given[0], given[1], given[2]); break;
    case EXPR_ELEMENT:
    case EXPR_DIFFERENCE:
    case EXPR_MEMBER: put_address(to, tree); break;
    case EXPR_INTRINSIC: put_call(to, tree->name, tree); break;
    case EXPR_CALL: put_call(to, arena_printf("(%s)", name_in(tree)), tree); break;
    case EXPR_LOAD: put_load(to, tree); break;
    default: put_binary(to, tree);
    }
}

void put_expr(writer *to, const expr *tree)
{
    if (to->write_leaf && to->write_leaf(to, tree))
        return;
    if (tree->kind == EXPR_CONSTANT) {
        put_constant(to, tree);
        return;
    }
    bool is_typed =
        tree->type == SCALAR_GLOBAL ||
        (tree->type == SCALAR_U64 && tree->kind >= EXPR_ADD && tree->kind <= EXPR_MEMBER);
    put(to, is_typed ? "" : "(($s)", scalar_name(tree->type));
    put_uncast(to, tree);
    put(to, is_typed ? "" : ")");
}
