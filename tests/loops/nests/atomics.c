/* Atomic operations, called directly or through a wrapper. */
#include "loops/nests/nest.h"

typedef struct operation {
    const char *name;
    int operands;
    unsigned needs;
} operation;

/* A tally takes only the first two. */
static const operation operations[] = {
    {"UPC_ADD", 1, 0},        {"UPC_INC", 0, 0}, {"UPC_ADD", 1, 0}, {"UPC_SUB", 1, 0},
    {"UPC_XOR", 1, INTEGERS}, {"UPC_MAX", 1, 0}, {"UPC_MIN", 1, 0}, {"UPC_SET", 1, 0},
    {"UPC_CSWAP", 2, 0},      {"UPC_GET", 0, 0}};

static const operation *any_operation(const array *of, bool fetches)
{
    int count = of->role == TALLY ? 2 : (int)COUNT_OF(operations) - !fetches;
    const operation *chosen = &operations[below(count)];
    return has(chosen->needs) ? chosen : operations;
}

/* One that other statements may use too, or one that only atomics do. */
static array *any_target(bool fetches)
{
    if (!fetches && chance(50))
        return some_array(TALLY);
    array *of = some_array(OUTPUT);
    if (!of->is_private && wants(DEPENDENCES, 50))
        return of;
    of = new_array(OUTPUT, nest.type);
    of->is_private = false;
    of->is_reserved = !has(DEPENDENCES);
    return of;
}

static const char *target_in(array *of)
{
    term index = chance(70) ? irregular_index() : linear_index();
    if (of->role == OUTPUT && !nest.takes_turns)
        index = folded(index);
    return text("&%s%s", direct_row(of, index), of->has_records ? ".x" : "");
}

/* `result` is the name of a variable, or null. */
static const char *perform(const array *of, const operation *op, const char *result,
                           const char *target, const char *first, const char *second)
{
    const char *call = wants(OBSTACLES, 20) ? "upc_atomic_strict" : "upc_atomic_relaxed";
    return text("%s(%s[%s], %s, %s, %s, %s, %s);", call, of->role == TALLY ? "adders" : "domains",
                nest.type->kind, result ? text("&%s", result) : "NULL", op->name, target,
                op->operands > 0 ? text("&%s", first) : "NULL",
                op->operands > 1 ? text("&%s", second) : "NULL");
}

static const char *call_wrapper(const array *of, const operation *op, const char *result,
                                const char *target, const char *operand)
{
    const char *type = nest.type->name;
    const char *parameters =
        text("SHARED(%s) %s *v0, %s t1", of->has_records ? "0" : of->block, type, type);
    const char *body =
        text("%s t0, t2 = 9;\n%s%s", type, perform(of, op, result ? "t0" : NULL, "v0", "t1", "t2"),
             result ? "\nreturn t0;" : "");
    const char *call =
        text("%s(%s, %s);", define(result ? type : "void", parameters, body), target, operand);
    return result ? text("%s = %s", result, call) : call;
}

static const char *atomic_on(array *of, const char *target, const char *result)
{
    const operation *op = any_operation(of, result);
    if ((has(HELPERS) || has(OUTLINING)) && chance(70))
        return call_wrapper(of, op, result, target, small_number());
    const char *type = text("%s #", nest.type->name), *declaration = "", *first;
    if (chance(40)) {
        first = new_local(type, "1");
    } else {
        first = local_name("t");
        declaration = expand("$T %s = $n;\n", first);
    }
    const char *second = op->operands > 1 ? new_local(type, "9") : NULL;
    return text("%s%s", declaration, perform(of, op, result, target, first, second));
}

const char *plain_atomic(void)
{
    array *of = any_target(false);
    return atomic_on(of, target_in(of), NULL);
}

/* Its result decides where the next one goes. */
static const char *chained_atomic(array *of)
{
    const char *old = new_local(text("%s #", nest.type->name), "0");
    append(&nest.function->results, "sum += (long)%s;\n", old);
    const char *row = direct_row(of, index_from(old));
    return atomic_on(of, text("&%s%s", row, of->has_records ? ".x" : ""), old);
}

const char *fetching_atomic(void)
{
    array *of = any_target(true);
    if (chance(10))
        return chained_atomic(of);
    const char *old = local_name("t");
    const char *fetch = text("%s %s;\n%s", nest.type->name, old, atomic_on(of, target_in(of), old));
    switch (below(6)) {
    case 0: return expand("%s\n$o = %s;", fetch, old);
    case 1: return expand("%s\nif (%s < 50) {\n$s\n}", fetch, old);
    case 2: return text("%s\nsum = 31 * sum + (long)%s;", fetch, old);
    default: return text("%s\n%s", fetch, statement_using(index_from(old)));
    }
}
