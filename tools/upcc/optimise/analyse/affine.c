#include "optimise/analyse/affine.h"

#include "source/arena.h"
#include "syntax/unit.h"

enum { LARGEST_SLACK = 1 << 16 };

/* If it is not exact, it holds only in the bits of its type. */
typedef struct linear {
    const polynomial *value;
    bool is_exact;
} linear;

static linear linear_of(lineariser *self, const expr *value);

const expr *iteration_of(const loop_ir *any)
{
    return expr_make((expr){EXPR_ITERATION, SCALAR_U64, .loop = any});
}

static bool has_kind(const expr *atom, const void *kind)
{
    return atom->kind == *(const expr_kind *)kind;
}

const expr *find_iteration(const polynomial *any)
{
    return poly_find(any, has_kind, &(expr_kind){EXPR_ITERATION});
}

static bool is_moving(const expr *atom, const void *within)
{
    return atom->kind == EXPR_VARIABLE && is_written_in(atom->variable, within);
}

const expr *find_moving(const evolution *self, const polynomial *any)
{
    return poly_find(any, is_moving, self->loop);
}

static const expr *find_bounded(const polynomial *any)
{
    return poly_find(any, has_kind, &(expr_kind){EXPR_BOUNDED});
}

const polynomial *without_slack(const polynomial *any, int64_t *lowest, int64_t *highest)
{
    int64_t constant =
        any && any->count > 0 && !any->terms[0].factors[0] ? (int64_t)any->terms[0].coefficient : 0;
    *lowest = *highest = constant =
        constant < -LARGEST_SLACK || constant > LARGEST_SLACK ? 0 : constant;
    for (const expr *slack; (slack = find_bounded(any)); any = poly_without(any, slack)) {
        int64_t times;
        if (!poly_is_number(poly_coefficient(any, slack), &times) || times < -LARGEST_SLACK ||
            times > LARGEST_SLACK || slack->number > LARGEST_SLACK)
            return NULL;
        *(times < 0 ? lowest : highest) += times * (int64_t)slack->number;
    }
    return poly_subtract(any, poly_number((uint64_t)constant));
}

/* Integers */

static const polynomial *exact(lineariser *self, linear found, scalar of)
{
    int bits = scalar_bits(of);
    if (found.is_exact || bits == 64 || !found.value)
        return found.value;
    const expr *n = iteration_of(self->of->loop);
    const polynomial *value = found.value, *start = poly_without(value, n);
    bool is_raw = self->is_by_variables && (find_moving(self->of, value) || find_bounded(value));
    if (find_iteration(start))
        return NULL;
    if (!is_raw)
        value =
            poly_add(poly_subtract(value, start), poly_atom(expr_convert(of, poly_expr(start))));
    int64_t highest = (INT64_C(1) << (bits - scalar_is_signed(of))) - 1;
    if (is_raw || find_iteration(value))
        self->obligations = NEW(obligation, value, scalar_is_signed(of) ? -highest - 1 : 0, highest,
                                self->obligations);
    return value;
}

const polynomial *linearise(lineariser *self, const expr *value)
{
    return exact(self, linear_of(self, value), value->type);
}

static linear of_conversion(lineariser *self, const expr *value)
{
    const expr *inner = value->operands[0];
    if (scalar_bits(value->type) <= scalar_bits(inner->type))
        return (linear){linear_of(self, inner).value, false};
    return (linear){linearise(self, inner),
                    scalar_is_signed(value->type) || !scalar_is_signed(inner->type)};
}

static linear of_arithmetic(lineariser *self, const expr *value)
{
    bool is_exact = scalar_is_signed(value->type) && !unit.optimising.signed_wraps &&
                    value->kind != EXPR_SHIFT_LEFT;
    const expr *left = value->operands[0], *right = value->operands[1];
    const polynomial *a = is_exact ? linearise(self, left) : linear_of(self, left).value;
    const polynomial *b = is_exact ? linearise(self, right) : linear_of(self, right).value;
    switch (value->kind) {
    case EXPR_ADD: return (linear){poly_add(a, b), is_exact};
    case EXPR_SUBTRACT: return (linear){poly_subtract(a, b), is_exact};
    case EXPR_MULTIPLY: return (linear){poly_multiply(a, b), is_exact};
    default: return (linear){poly_multiply(a, poly_number(UINT64_C(1) << right->number)), false};
    }
}

static const polynomial *some_of(int64_t lowest, int64_t highest)
{
    const expr *slack =
        expr_make((expr){EXPR_BOUNDED, SCALAR_U64, .number = (uint64_t)(highest - lowest)});
    return poly_add(poly_number((uint64_t)lowest),
                    lowest < highest ? poly_atom(slack) : poly_number(0));
}

/* A choice between two values that differ by no more than a constant. */
static linear of_selection(lineariser *self, const expr *value)
{
    linear a = linear_of(self, value->operands[1]), b = linear_of(self, value->operands[2]);
    int64_t a_low, a_high, b_low, b_high;
    const polynomial *common = without_slack(a.value, &a_low, &a_high);
    if (!poly_equal(common, without_slack(b.value, &b_low, &b_high)))
        return (linear){0};
    return (linear){
        poly_add(common, some_of(a_low < b_low ? a_low : b_low, a_high > b_high ? a_high : b_high)),
        a.is_exact && b.is_exact};
}

static const polynomial *of_difference(lineariser *self, const expr *const *operands)
{
    linear_address a = linearise_address(self, operands[0], operands[2], operands[3]);
    linear_address b = linearise_address(self, operands[1], operands[2], operands[3]);
    if (!a.index || !b.index)
        return NULL;
    const expr *roots = expr_make(
        (expr){EXPR_DIFFERENCE, SCALAR_I64, .operands = {a.root, b.root, a.size, a.block}});
    return poly_add(poly_atom(roots), poly_subtract(a.index, b.index));
}

/* Of a private pointer, in bytes. */
static const polynomial *of_address(lineariser *self, const expr *value)
{
    const expr *const *operands = value->operands;
    const polynomial *offset = linearise(self, operands[1]);
    if (value->kind == EXPR_ELEMENT)
        offset = poly_multiply(offset, linearise(self, operands[2]));
    return poly_add(linearise(self, operands[0]), offset);
}

static linear of_variable(const lineariser *self, const expr *value)
{
    const induction *moving = induction_of(self->of, value->variable);
    if (self->is_by_variables || !is_written_in(value->variable, self->of->loop))
        return (linear){poly_atom(value), true};
    if (!moving)
        return (linear){0};
    const polynomial *travel = poly_multiply(moving->step, poly_atom(iteration_of(self->of->loop)));
    return (linear){poly_add(poly_atom(value), travel), moving->is_exact};
}

static linear of_induction(lineariser *self, const expr *value)
{
    const polynomial *travel =
        poly_multiply(linearise(self, value->operands[1]), poly_atom(value->operands[2]));
    return (linear){poly_add(linearise(self, value->operands[0]), travel),
                    value->induction->is_exact};
}

static bool is_word(scalar of)
{
    return of >= SCALAR_BOOL && of <= SCALAR_U64;
}

static linear of_operation(lineariser *self, const expr *value)
{
    const expr *const *operands = value->operands;
    switch (value->kind) {
    case EXPR_VARIABLE: return of_variable(self, value);
    case EXPR_INDUCTION: return self->is_by_variables ? (linear){0} : of_induction(self, value);
    case EXPR_CONVERT: return is_word(operands[0]->type) ? of_conversion(self, value) : (linear){0};
    case EXPR_SHIFT_LEFT:
        if (operands[1]->kind != EXPR_CONSTANT || operands[1]->number >= 64)
            return (linear){0};
        return of_arithmetic(self, value);
    case EXPR_ADD:
    case EXPR_SUBTRACT:
    case EXPR_MULTIPLY: return of_arithmetic(self, value);
    case EXPR_ELEMENT:
    case EXPR_MEMBER: return (linear){of_address(self, value), true};
    case EXPR_DIFFERENCE:
        return (linear){operands[0]->type == SCALAR_GLOBAL ? of_difference(self, operands) : NULL,
                        true};
    case EXPR_SELECT:
        return self->is_by_variables && !is_invariant(self->of, value) ? of_selection(self, value)
                                                                       : (linear){0};
    default: return (linear){0};
    }
}

static bool is_exact_next_value(const evolution *self, const expr *value)
{
    const induction *each = self->inductions;
    while (each && self->next_values[each->variable->number] != value)
        each = each->next;
    return each && each->is_exact;
}

static linear linear_of(lineariser *self, const expr *value)
{
    if (!is_word(value->type))
        return (linear){0};
    const obligation *before = self->obligations;
    linear found = of_operation(self, value);
    found.is_exact |= is_exact_next_value(self->of, value);
    if (found.value)
        return found;
    self->obligations = before;
    if (is_invariant(self->of, value))
        return (linear){poly_atom(value), true};
    return (linear){self->is_by_variables && value->type == SCALAR_BOOL ? some_of(0, 1) : NULL,
                    true};
}

/* Addresses */

linear_address linearise_address(lineariser *self, const expr *address, const expr *size,
                                 const expr *block)
{
    const expr *const *operands = address->operands;
    const induction *moving = address->kind == EXPR_INDUCTION ? address->induction
                              : address->kind == EXPR_VARIABLE
                                  ? induction_of(self->of, address->variable)
                                  : NULL;
    bool is_element = address->kind == EXPR_ELEMENT && operands[2] == size && operands[3] == block;
    bool is_stepped = moving && moving->size == size && moving->block == block;
    linear_address found = {address, .size = size, .block = block};
    if (is_element || (is_stepped && address->kind == EXPR_INDUCTION)) {
        const polynomial *offset = linearise(self, operands[1]);
        found = linearise_address(self, operands[0], size, block);
        found.index = poly_add(found.index,
                               is_element ? offset : poly_multiply(offset, poly_atom(operands[2])));
    } else if (is_stepped && !self->is_by_variables) {
        found.index = poly_multiply(moving->step, poly_atom(iteration_of(self->of->loop)));
    } else if (is_invariant(self->of, address)) {
        found.index = poly_number(0);
    }
    return found;
}

/* Affinities */

static const expr *without_widening(const expr *value)
{
    while (value->kind == EXPR_CONVERT && scalar_bits(value->type) >= 32 &&
           is_word(value->operands[0]->type))
        value = value->operands[0];
    return value;
}

/* A part lies with the object that it is part of. */
static linear_address of_pointer(lineariser *self, const expr *pointer)
{
    while (pointer->kind == EXPR_MEMBER ||
           (pointer->kind == EXPR_ELEMENT && expr_is(pointer->operands[3], 0)))
        pointer = pointer->operands[0];
    const induction *moving =
        pointer->kind == EXPR_VARIABLE ? induction_of(self->of, pointer->variable) : NULL;
    if (pointer->kind == EXPR_ELEMENT)
        return linearise_address(self, pointer, pointer->operands[2], pointer->operands[3]);
    return moving ? linearise_address(self, pointer, moving->size, moving->block)
                  : linearise_address(self, pointer, expr_word(1), expr_word(0));
}

linear_affinity linearise_affinity(lineariser *self)
{
    const expr *value = self->of->affinity;
    if (value->kind == EXPR_REMAINDER && without_widening(value->operands[1]) == expr_threads())
        value = value->operands[0];
    if (expr_is_intrinsic(without_widening(value), intrinsic_rank))
        value = without_widening(value)->operands[0];
    if (value->type == SCALAR_GLOBAL)
        return (linear_affinity){.at = of_pointer(self, value)};
    const expr *divisor = expr_word(1), *right = value->operands[1];
    bool is_shift =
        value->kind == EXPR_SHIFT_RIGHT && right->kind == EXPR_CONSTANT && right->number < 31;
    if (is_shift || (value->kind == EXPR_DIVIDE && is_invariant(self->of, right))) {
        divisor =
            is_shift ? expr_word(UINT64_C(1) << right->number) : expr_convert(SCALAR_U64, right);
        value = value->operands[0];
    }
    const polynomial *index = is_word(value->type) ? linearise(self, value) : NULL;
    return (linear_affinity){{expr_constant(SCALAR_GLOBAL, 0), index, expr_word(1), divisor},
                             true,
                             value->type == SCALAR_U64,
                             is_shift};
}

const expr *confined(const evolution *self, const expr *count, const obligation *all)
{
    const expr *n = iteration_of(self->loop);
    for (; all; all = all->next) {
        const polynomial *above =
            poly_subtract(poly_without(all->value, n), poly_number((uint64_t)all->lowest));
        count = expr_make(
            (expr){EXPR_INTRINSIC, SCALAR_U64, .name = "__upc_confine",
                   .operands = {count, poly_expr(above), poly_expr(poly_coefficient(all->value, n)),
                                expr_word((uint64_t)(all->highest - all->lowest))}});
    }
    return count;
}

/* Induction variables */

static bool is_fixed_step(const lineariser *self, const polynomial *step)
{
    return step && !self->obligations && !find_moving(self->of, step) && !find_bounded(step);
}

static induction induction_in(const evolution *self, variable *any, const expr *next)
{
    lineariser raw = {self, .is_by_variables = true};
    const expr *now = expr_variable(any, any->type);
    induction found = {any, .step = poly_number(0)};
    if (any->type == SCALAR_GLOBAL) {
        found.size = next->operands[2];
        found.block = next->operands[3];
        for (; next->kind == EXPR_ELEMENT && next->operands[2] == found.size &&
               next->operands[3] == found.block;
             next = next->operands[0])
            found.step = poly_add(found.step, linearise(&raw, next->operands[1]));
        found.step = next == now && found.size && is_invariant(self, found.size) &&
                             is_invariant(self, found.block)
                         ? found.step
                         : NULL;
    } else {
        linear after = any->type == SCALAR_BOOL ? (linear){0} : linear_of(&raw, next);
        found.step = poly_subtract(after.value, poly_atom(now));
        found.is_exact = after.is_exact;
    }
    found.step = is_fixed_step(&raw, found.step) ? found.step : NULL;
    return found;
}

/* One that was less than something of its own type cannot wrap by a step of 1. */
static bool is_held_below(const evolution *self, const induction *moving)
{
    const expr *next = self->next_values[moving->variable->number];
    const loop_test *test =
        self->loop->tests_first && poly_is(moving->step, 1) ? self->tests : NULL;
    while (test && !(test->value->kind == EXPR_LESS && test->value->operands[0] == next))
        test = test->next;
    return test != NULL;
}

void find_inductions(evolution *self)
{
    const loop_ir *whole = self->loop;
    induction *all = NULL;
    for (variable *each = self->nest->variables; each; each = each->next) {
        const expr *next = self->next_values[each->number];
        induction found = next ? induction_in(self, each, next) : (induction){0};
        if (!found.step)
            continue;
        found.is_exact |= is_held_below(self, &found);
        found.is_in_header = !is_written_between(each, whole->body_begin, whole->body_end);
        found.next = all;
        all = arena_copy(&found, sizeof found);
    }
    self->inductions = all;
}
