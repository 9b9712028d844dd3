#include "optimise/analyse/trips.h"

#include "optimise/analyse/affine.h"
#include "source/arena.h"
#include "syntax/inlined.h"
#include "syntax/symbol.h"

/* A test that holds while low < high, low <= high or low != high. */
typedef struct comparison {
    expr_kind kind;
    bool is_unsigned;              /* of 64 bits; narrower values compare as signed ones */
    const polynomial *low, *high;  /* at iteration 0 */
    const polynomial *rise, *fall; /* their strides */
    const polynomial *closing; /* how much nearer each iteration brings them; NULL if not linear */
} comparison;

/* Two pointers-to-shared with no phase are equal only if their difference is 0. */
static const expr *as_integers(const expr *test)
{
    const expr *a = test->operands[0], *b = test->operands[1];
    const expr *moved = a->kind == EXPR_ELEMENT ? a : b;
    if (test->kind != EXPR_UNEQUAL || moved->kind != EXPR_ELEMENT ||
        !(expr_is(moved->operands[3], 0) || expr_is(moved->operands[3], 1)))
        return test;
    const expr *gap = expr_make((expr){EXPR_DIFFERENCE, SCALAR_I64,
                                       .operands = {a, b, moved->operands[2], moved->operands[3]}});
    return expr_binary(EXPR_UNEQUAL, gap, expr_constant(SCALAR_I64, 0));
}

static comparison comparison_of(lineariser *context, const expr *test, const expr *n)
{
    if (test->kind != EXPR_LESS && test->kind != EXPR_AT_MOST && test->kind != EXPR_UNEQUAL)
        return (comparison){0};
    test = test->operands[0]->type == SCALAR_GLOBAL ? as_integers(test) : test;
    const polynomial *low = linearise(context, test->operands[0]);
    const polynomial *high = linearise(context, test->operands[1]);
    const polynomial *rise = poly_coefficient(low, n), *fall = poly_coefficient(high, n);
    comparison found = {test->kind,
                        test->operands[0]->type == SCALAR_U64,
                        poly_without(low, n),
                        poly_without(high, n),
                        rise,
                        fall,
                        poly_subtract(rise, fall)};
    int64_t closing;
    if (poly_is_number(found.closing, &closing) && closing < 0 && test->kind == EXPR_UNEQUAL)
        found = (comparison){
            test->kind, false, found.high, found.low, fall, rise, poly_subtract(fall, rise)};
    bool may_wrap = found.is_unsigned && !poly_is(rise, 0) && !poly_is(fall, 0);
    if (may_wrap || find_iteration(found.closing) ||
        (poly_is_number(found.closing, &closing) && closing <= 0))
        found.closing = NULL;
    return found;
}

static bool is_positive(const polynomial *any)
{
    int64_t times;
    return (poly_is_number(any, &times) || poly_is_number(poly_rounds(any, 1), &times)) &&
           times > 0 && times <= INT32_MAX;
}

/* How many of the tests from `low` and `high` on hold, or `otherwise` if the first does not. */
static const expr *tests_passed(comparison test, uint64_t otherwise)
{
    scalar as = test.is_unsigned ? SCALAR_U64 : SCALAR_I64;
    const expr *closing = poly_expr(test.closing);
    const polynomial *room =
        poly_subtract(poly_subtract(test.high, test.low), poly_number(test.kind != EXPR_AT_MOST));
    const expr *count =
        poly_is(test.closing, 1)
            ? poly_expr(poly_add(room, poly_number(1)))
            : expr_binary(EXPR_ADD, expr_binary(EXPR_DIVIDE, poly_expr(room), closing),
                          expr_word(1));
    const expr *holds = expr_binary(test.kind, expr_convert(as, poly_expr(test.low)),
                                    expr_convert(as, poly_expr(test.high)));
    if (test.kind == EXPR_AT_MOST) /* the count itself may wrap */
        holds = expr_binary(EXPR_AND, holds, expr_convert(SCALAR_BOOL, count));
    if (!is_positive(test.closing))
        holds = expr_binary(EXPR_AND, holds,
                            expr_is_negative(expr_binary(EXPR_SUBTRACT, expr_word(0), closing)));
    return expr_select(holds, count, expr_word(otherwise));
}

/* A loop's own count */

static void note_assignment(statement *any, void *is_found)
{
    const variable *target = written_by(any);
    *(bool *)is_found |= target && target->object && !target->is_transient;
}

/* Such a variable would differ between the top of an iteration and the top of its body. */
static bool has_active_affinity(const loop_ir *whole)
{
    bool is_found = false;
    if (whole->affinity)
        visit_statements(whole->affinity->statements, note_assignment, &is_found);
    return is_found;
}

static reason objection_to_header(const evolution *self)
{
    const loop_ir *whole = self->loop;
    if (has_active_affinity(whole))
        return (reason){"its affinity changes a variable", "do that in the third clause"};
    for (const access *each = NULL; (each = next_access(whole, each));) {
        if (each->writes && !loop_body_holds(whole, each->position))
            return (reason){arena_printf("its header has %s", describe_access(each)),
                            each->at->kind == NODE_CALL ? "keep the bound in a local variable"
                                                        : "count with a local variable"};
    }
    if (whole->header_has_effects || self->may_exit_in_header || !whole->tests)
        return (reason){.cause = whole->tests ? "its header may do more than count"
                                              : "it has no condition"};
    for (const variable *each = self->nest->variables; each; each = each->next) {
        const induction *moving = induction_of(self, each);
        bool is_in_header = is_written_between(each, whole->begin, whole->body_begin) ||
                            is_written_between(each, whole->body_end, whole->end);
        if (each->object && !each->is_transient && is_in_header &&
            !(moving && moving->is_in_header))
            return (reason){
                .cause = arena_printf("its header changes '%s', which is no counter of its own",
                                      name_as_written(each->object->name))};
    }
    return (reason){0};
}

/* Whether the first test that fails is certain to be the one that is counted. */
static bool ends_exactly(comparison test, const expr *source)
{
    if (source->operands[0]->type == SCALAR_GLOBAL || !is_positive(test.closing))
        return false;
    if (test.kind == EXPR_UNEQUAL || test.is_unsigned)
        return poly_is(test.closing, 1) && test.kind != EXPR_AT_MOST;
    return true;
}

/* Each test is taken back by one iteration, to the one that let this iteration begin. */
trip_count count_trips(const evolution *self)
{
    const expr *n = iteration_of(self->loop);
    trip_count found = {.why_not = objection_to_header(self), .is_exact = self->loop->tests_first};
    lineariser context = {.of = self};
    const expr *count = NULL;
    for (const loop_test *each = self->tests; each && !found.why_not.cause; each = each->next) {
        const expr *value = each->value;
        if (self->loop->tests_first && is_invariant(self, value) &&
            !expr_find(value, is_shared_load, NULL))
            continue;
        comparison test = comparison_of(&context, value, n);
        if (!test.closing || find_iteration(test.low) || find_iteration(test.high)) {
            const char *cause = explain_variant(self, value);
            found.why_not =
                cause ? (reason){cause, "keep the bound in a local variable"}
                      : (reason){.cause = "its condition does not compare a counter with a bound"};
            break;
        }
        test.low = poly_subtract(test.low, test.rise);
        test.high = poly_subtract(test.high, test.fall);
        found.is_exact &= ends_exactly(test, value);
        count = count ? expr_least(count, tests_passed(test, 1)) : tests_passed(test, 1);
    }
    if (!count && !found.why_not.cause)
        found.why_not.cause = "its condition never changes";
    found.at_least = found.why_not.cause ? NULL : count;
    found.obligations = context.obligations;
    found.is_exact &= found.at_least && !found.obligations;
    return found;
}

/* An inner loop's */

const expr *extent_of(const evolution *self, const loop_ir *inner)
{
    lineariser context = {.of = self};
    const expr *count = NULL;
    for (const loop_test *each = self->inner_tests[inner->number]; each; each = each->next) {
        comparison test = comparison_of(&context, each->value, iteration_of(inner));
        if (find_iteration(test.low) && !test.is_unsigned) {
            test.high = poly_subtract(test.high, test.low);
            test.low = poly_number(0);
        }
        if (!test.closing || find_iteration(test.low) || find_iteration(test.high) ||
            context.obligations)
            return NULL;
        count = count ? expr_least(count, tests_passed(test, 0)) : tests_passed(test, 0);
    }
    return count;
}
