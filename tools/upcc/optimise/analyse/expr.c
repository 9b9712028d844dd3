#include "optimise/analyse/expr.h"

#include "base/numbers.h"
#include "source/arena.h"
#include "syntax/unit.h"

#include <string.h>

enum { LARGEST_TREE = 400 };

const char intrinsic_rank[] = "__upc_rank";

static struct {
    const expr **chains;
    unsigned chain_bits, made;
} table;

/* A file has about as many trees as tokens. */
void exprs_start(void)
{
    table.chain_bits = (unsigned)floor_log2((uint64_t)(unit.tokens.end - unit.tokens.first) + 1024);
    table.chains = arena_take(sizeof(const expr *) << table.chain_bits);
    table.made = 0;
}

/* Scalars */

scalar scalar_of(const type *value)
{
    static const scalar scalars[TYPE_RECORD + 1] = {
        [TYPE_BOOL] = SCALAR_BOOL,    [TYPE_SCHAR] = SCALAR_I8,    [TYPE_UCHAR] = SCALAR_U8,
        [TYPE_SHORT] = SCALAR_I16,    [TYPE_USHORT] = SCALAR_U16,  [TYPE_INT] = SCALAR_I32,
        [TYPE_UINT] = SCALAR_U32,     [TYPE_LONG] = SCALAR_I64,    [TYPE_ULONG] = SCALAR_U64,
        [TYPE_LLONG] = SCALAR_I64,    [TYPE_ULLONG] = SCALAR_U64,  [TYPE_INT128] = SCALAR_I128,
        [TYPE_UINT128] = SCALAR_U128, [TYPE_FLOAT] = SCALAR_FLOAT, [TYPE_DOUBLE] = SCALAR_DOUBLE,
        [TYPE_POINTER] = SCALAR_U64};
    type_kind kind = type_underlying(value)->kind;
    if (kind == TYPE_CHAR)
        return unit.language.has_unsigned_char ? SCALAR_U8 : SCALAR_I8;
    return type_is_pointer_to_shared(value) ? SCALAR_GLOBAL : scalars[kind];
}

int scalar_bits(scalar integer)
{
    return integer == SCALAR_BOOL ? 1 : 8 << (integer - SCALAR_I8) / 2;
}

const char *scalar_name(scalar any)
{
    static const char *const names[] = {
        "int",   "_Bool",    "signed char", "unsigned char", "short",    "unsigned short",
        "int",   "unsigned", "long",        "unsigned long", "__int128", "unsigned __int128",
        "float", "double",   "__upc_ptr"};
    return names[any];
}

static bool is_foldable(scalar any)
{
    return any >= SCALAR_BOOL && any <= SCALAR_U64;
}

static uint64_t wrapped(scalar to, uint64_t number)
{
    if (to == SCALAR_BOOL || !is_foldable(to))
        return to == SCALAR_BOOL ? number != 0 : number;
    int spare = 64 - scalar_bits(to);
    return scalar_is_signed(to) ? (uint64_t)((int64_t)(number << spare) >> spare)
                                : number << spare >> spare;
}

/* Simplifying */

static bool is_number(const expr *any)
{
    return any->kind == EXPR_CONSTANT && is_foldable(any->type);
}

static const expr *folded(const expr *model, uint64_t a, uint64_t b)
{
    scalar of = model->operands[0]->type;
    uint64_t bias = scalar_is_signed(of) ? UINT64_C(1) << 63 : 0;
    bool is_natural = !(a & bias) && !(b & bias) && b != 0;
    switch (model->kind) {
    case EXPR_ADD: return expr_constant(of, a + b);
    case EXPR_SUBTRACT: return expr_constant(of, a - b);
    case EXPR_MULTIPLY: return expr_constant(of, a * b);
    case EXPR_DIVIDE: return is_natural ? expr_constant(of, a / b) : NULL;
    case EXPR_REMAINDER: return is_natural ? expr_constant(of, a % b) : NULL;
    case EXPR_AND: return expr_constant(of, a & b);
    case EXPR_OR: return expr_constant(of, a | b);
    case EXPR_XOR: return expr_constant(of, a ^ b);
    case EXPR_SHIFT_LEFT: return b < 64 ? expr_constant(of, a << b) : NULL;
    case EXPR_SHIFT_RIGHT: return b < 64 && !(a & bias) ? expr_constant(of, a >> b) : NULL;
    case EXPR_LESS: return expr_constant(SCALAR_BOOL, (a ^ bias) < (b ^ bias));
    case EXPR_AT_MOST: return expr_constant(SCALAR_BOOL, (a ^ bias) <= (b ^ bias));
    case EXPR_EQUAL: return expr_constant(SCALAR_BOOL, a == b);
    default: return expr_constant(SCALAR_BOOL, a != b);
    }
}

static const expr *simpler_binary(const expr *model)
{
    const expr *a = model->operands[0], *b = model->operands[1];
    expr_kind kind = model->kind;
    if (is_number(a) && is_number(b))
        return folded(model, a->number, b->number);
    if (!scalar_is_integer(a->type))
        return NULL;
    if (expr_is(b, 0) && kind == EXPR_UNEQUAL && a->kind == EXPR_CONVERT &&
        a->operands[0]->type == SCALAR_BOOL)
        return a->operands[0];
    if ((expr_is(b, 0) && (kind == EXPR_ADD || kind == EXPR_SUBTRACT)) ||
        (expr_is(b, 1) && (kind == EXPR_MULTIPLY || kind == EXPR_DIVIDE)))
        return a;
    return (expr_is(a, 0) && kind == EXPR_ADD) || (expr_is(a, 1) && kind == EXPR_MULTIPLY) ? b
                                                                                           : NULL;
}

static const expr *simpler_conversion(scalar to, const expr *a)
{
    if (a->type == to)
        return a;
    if (to == SCALAR_BOOL)
        return expr_binary(EXPR_UNEQUAL, a, expr_constant(a->type, 0));
    if (is_number(a) && is_foldable(to))
        return expr_constant(to, a->number);
    if (a->kind != EXPR_CONVERT || !is_foldable(to) || !is_foldable(a->type))
        return NULL;
    const expr *inner = a->operands[0];
    bool is_needless = is_foldable(inner->type) && scalar_bits(to) <= scalar_bits(a->type);
    return is_needless ? expr_convert(to, inner) : NULL;
}

static const expr *simpler(const expr *model)
{
    const expr *const *operands = model->operands;
    if (model->kind == EXPR_CONVERT)
        return simpler_conversion(model->type, operands[0]);
    if (model->kind >= EXPR_ADD && model->kind <= EXPR_UNEQUAL && operands[0] && operands[1])
        return simpler_binary(model);
    if (model->kind != EXPR_SELECT)
        return NULL;
    if (operands[0]->kind == EXPR_CONSTANT || operands[1] == operands[2])
        return operands[0]->number ? operands[1] : operands[2];
    return NULL;
}

/* Making */

static const expr *added(expr model)
{
    model.serial = ++table.made;
    return arena_copy(&model, sizeof model);
}

const expr *expr_unknown(scalar of)
{
    return added((expr){EXPR_UNKNOWN, of, .size = 1});
}

static bool is_same(const expr *a, const expr *b)
{
    return a->kind == b->kind && a->type == b->type && a->number == b->number &&
           a->identity == b->identity && memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

const expr *expr_make(expr model)
{
    uint64_t hash = (model.kind * 16 + model.type + model.number * 1024 + model.identity);
    bool is_known = model.type != SCALAR_NONE;
    model.size = 1;
    for (int i = 0; i < MOST_OPERANDS && model.operands[i]; i++) {
        hash = hash * HASH_MULTIPLIER + model.operands[i]->serial;
        model.size += model.operands[i]->size;
        is_known &= model.operands[i]->type != SCALAR_NONE;
    }
    bool is_address = model.kind == EXPR_ELEMENT || model.kind == EXPR_MEMBER;
    if (is_address && model.size > LARGEST_TREE && model.operands[1]->kind != EXPR_UNKNOWN) {
        model.operands[1] = expr_unknown(model.operands[1]->type);
        return expr_make(model);
    }
    const expr *found = is_known ? simpler(&model) : NULL;
    if (found || !is_known || (model.size > LARGEST_TREE && !is_address))
        return found ? found : expr_unknown(model.type);
    if (model.kind == EXPR_BOUNDED)
        return added(model);
    const expr **chain = &table.chains[hash * HASH_MULTIPLIER >> (64 - table.chain_bits)];
    for (found = *chain; found && !is_same(found, &model);)
        found = found->next;
    model.next = *chain;
    return found ? found : (*chain = added(model));
}

const expr *expr_with(const expr *model, const expr *const operands[MOST_OPERANDS])
{
    if (memcmp(model->operands, operands, sizeof model->operands) == 0)
        return model;
    expr changed = *model;
    memcpy(changed.operands, operands, sizeof changed.operands);
    return expr_make(changed);
}

const expr *expr_constant(scalar of, uint64_t number)
{
    return expr_make((expr){EXPR_CONSTANT, of, .number = wrapped(of, number)});
}

const expr *expr_word(uint64_t number)
{
    return expr_constant(SCALAR_U64, number);
}

const expr *expr_threads(void)
{
    return unit.threads ? expr_constant(SCALAR_I32, (uint64_t)unit.threads)
                        : expr_make((expr){EXPR_THREADS, .type = SCALAR_I32});
}

const expr *expr_variable(struct variable *any, scalar of)
{
    return expr_make((expr){EXPR_VARIABLE, of, .variable = any});
}

const expr *expr_convert(scalar to, const expr *a)
{
    bool is_cast = (to == SCALAR_GLOBAL) != (a->type == SCALAR_GLOBAL) && to != SCALAR_BOOL;
    if (a->type == to)
        return a;
    if (is_cast)
        return expr_is(a, 0) ? expr_constant(to, 0) : expr_unknown(to);
    return expr_make((expr){EXPR_CONVERT, to, .operands = {a}});
}

const expr *expr_binary(expr_kind kind, const expr *a, const expr *b)
{
    return expr_make((expr){kind, kind >= EXPR_LESS ? SCALAR_BOOL : a->type, .operands = {a, b}});
}

const expr *expr_select(const expr *condition, const expr *a, const expr *b)
{
    return expr_make((expr){EXPR_SELECT, a->type, .operands = {condition, a, b}});
}

const expr *expr_not(const expr *condition)
{
    const expr *a = condition->operands[0], *b = condition->operands[1];
    expr_kind kind = condition->kind;
    if (kind == EXPR_EQUAL || kind == EXPR_UNEQUAL) {
        expr opposite = *condition;
        opposite.kind = kind == EXPR_EQUAL ? EXPR_UNEQUAL : EXPR_EQUAL;
        return expr_make(opposite);
    }
    if ((kind == EXPR_LESS || kind == EXPR_AT_MOST) && scalar_is_integer(a->type))
        return expr_binary(kind == EXPR_LESS ? EXPR_AT_MOST : EXPR_LESS, b, a);
    return expr_binary(EXPR_EQUAL, condition, expr_constant(SCALAR_BOOL, 0));
}

const expr *expr_least(const expr *a, const expr *b)
{
    if (is_number(a) && is_number(b))
        return a->number < b->number ? a : b;
    return expr_make((expr){EXPR_INTRINSIC, SCALAR_U64, .name = "__upc_least", .operands = {a, b}});
}

const expr *expr_is_negative(const expr *word)
{
    return expr_binary(EXPR_LESS, expr_convert(SCALAR_I64, word), expr_constant(SCALAR_I64, 0));
}

const expr *expr_find(const expr *tree, expr_test *test, const void *context)
{
    if (test(tree, context))
        return tree;
    const expr *found = NULL;
    for (int i = 0; !found && i < MOST_OPERANDS && tree->operands[i]; i++)
        found = expr_find(tree->operands[i], test, context);
    return found;
}
