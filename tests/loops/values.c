/* The expressions in a loop's body: indices, elements, conditions and values. */
#include "loops/plan.h"

#include <limits.h>

static term shifted(term index, int distance)
{
    return (term){plus(index.text, distance), index.fixed + distance, index.scaled};
}

/* A different one for each position. */
term injective_index(void)
{
    term x = loop.position;
    int factor = between(2, 3), offset = below(6);
    switch (below(6)) {
    case 0:
        return shifted((term){times(factor, x.text), factor * x.fixed, factor * x.scaled}, offset);
    case 1: x.text = text("%d + %d * THREADS - %s", x.fixed, x.scaled, grouped(x.text)); return x;
    case 2: return (term){text("%s + THREADS", x.text), x.fixed, x.scaled + 1};
    case 3:
        if (loop.least == 0)
            return shifted(x, offset);
        x.text = text("(unsigned)%s + UINT_MAX", grouped(x.text));
        return x;
    default: return shifted(x, offset - (loop.least < 2 ? loop.least : 2));
    }
}

static term neighbour(void)
{
    int back = loop.own.text != loop.position.text ? 0 : loop.least < 2 ? loop.least : 2;
    return shifted(loop.own, between(-back, 2));
}

/* Another induction variable. */
static term second_counter(void)
{
    const char *name = fresh_name("k");
    int first = below(4), step = between(1, 3);
    append(&loop.locals, "    %s %s = %d;\n", chance(70) ? "int" : "size_t", name, first);
    if (chance(70))
        append(&loop.step, ", %s += %d", name, step);
    else
        append(&loop.body_end, "        %s += %d;\n", name, step);
    append(&loop.results, "    keep(%s);\n", name);
    return (term){name, first + step * loop.position.fixed, step * loop.position.scaled};
}

static term odd_index(void)
{
    term x = loop.position;
    const char *position = grouped(x.text);
    int small = between(2, 9);
    switch (below(8)) {
    case 0: return (term){text("(unsigned char)(%s + %d)", x.text, 255 - small), UCHAR_MAX, 0};
    case 1: return (term){text("(signed char)(%s + %d) + 128", x.text, 127 - small), UCHAR_MAX, 0};
    case 2: return (term){text("%s / %d", position, small), x.fixed, x.scaled};
    case 3: return (term){text("(%s + 1) %% (%d * THREADS)", x.text, small), 0, small};
    case 4: return (term){text("%d", small), small, 0};
    case 5: return (term){plus("MYTHREAD", small), small, 1};
    case 6:
        return (term){text("%s + %s", x.text, new_variable("int $", text("%d", small))),
                      x.fixed + small, x.scaled};
    default:
        return (term){text("%s * THREADS + MYTHREAD", position), 0,
                      x.fixed + x.scaled * MOST_THREADS + 1};
    }
}

term any_index(void)
{
    if (loop.inner.index.text && chance(60))
        return loop.inner.index;
    if (chance(loop.is_tidy ? 65 : 35))
        return loop.own;
    if (loop.is_heavy || chance(loop.is_tidy ? 75 : 25))
        return neighbour();
    if (chance(20))
        return second_counter();
    return chance(55) ? injective_index() : odd_index();
}

static view input_view(void)
{
    static const char *const threads[] = {"MYTHREAD", "(MYTHREAD + 1) % THREADS", "THREADS - 1"};
    array *of = new_input();
    if (loop.is_tidy && loop.sharing != ONE_PART)
        return any_view(of);
    if (of->block != INDEFINITE && chance(loop.sharing == ONE_PART ? 60 : 10)) {
        int thread = below((int)COUNT_OF(threads));
        return part_view(of, threads[thread], thread == 0 && chance(30));
    }
    if (chance(12))
        return stepped_view(of, true);
    if (loop.is_wild && of->shape == VECTOR && chance(25))
        return moving_view(of, text("%s %% 5 == 2", grouped(loop.position.text)));
    return any_view(of);
}

const char *any_input(void)
{
    view through = input_view();
    return element_of(through, any_index());
}

/* A view of the output in which any index is safe. The sharing is not OWN_ROW. */
view output_alias(void)
{
    array *of = loop.output.of;
    if (loop.sharing == OWN_THREAD)
        return part_view(of, "MYTHREAD", chance(60));
    if (chance(50))
        return loop.output;
    if (loop.sharing == ONE_PART)
        return part_view(of, loop.partner, *loop.partner == 'M' && chance(50));
    if (of->block != INDEFINITE && chance(30))
        return part_view(of, "MYTHREAD", true);
    return any_view(of);
}

/* An element of the output that no other thread touches meanwhile. */
const char *any_output(void)
{
    term row = loop.own;
    if (loop.sharing == OWN_ROW || chance(20))
        return element_of(loop.output, row);
    int block = loop.output.block;
    if (loop.sharing == OWN_THREAD && block > 0 && chance(40)) {
        row.text = text("%s + %s", row.text, times(block, "THREADS"));
        row.scaled += block;
        return element_of(loop.output, row);
    }
    view through = output_alias();
    return element_of(through, chance(50) ? neighbour() : any_index());
}

const char *any_condition(void)
{
    const char *position = grouped(loop.position.text);
    int small = between(2, 5);
    switch (below(6)) {
    case 0: return text("%s %% %d == 1", position, small);
    case 1: return text("%s > %d", position, loop.least + 2 * small);
    case 2: return text("%s > %d", any_output(), 10 * small);
    default: return text("%s < %d", any_input(), 15 * small);
    }
}

static const char *call_value(void)
{
    switch (below(6)) {
    case 0: return text("(int)sqrt(%s)", any_input());
    case 1: return text("(int)fmax(%s, 50)", any_input());
    case 2: return text("abs((int)%s - 50)", any_input());
    case 3: return text("opaque((int)%s)", any_input());
    case 4: return loop.counter_peek ? text("(%s & 63)", loop.counter_peek) : "opaque(1)";
    default: return loop.controls ? "count_iterations()" : "opaque(2)";
    }
}

/* From 0 to 127. */
const char *small_value(void)
{
    if (!loop.is_heavy && chance(loop.is_wild ? 30 : 6))
        return call_value();
    if (loop.counter_peek && chance(25))
        return text("(%s & 63)", loop.counter_peek);
    switch (below(8)) {
    case 0: return text("%d", between(1, 9));
    case 1: return text("(%s & 127)", loop.counter);
    case 2: return "MYTHREAD";
    default: return any_input();
    }
}

/* It does not depend on the output's values, and is not negative. */
const char *input_value(void)
{
    const char *value = small_value();
    if (loop.is_heavy && loop.division == ALONE)
        return value;
    switch (below(6)) {
    case 0: return text("%s + %s", value, any_input());
    case 1: return text("%s * %s", value, small_value());
    case 2: return text("%s + %s", value, grouped(loop.position.text));
    case 3: {
        view through = input_view();
        const char *left = element_of(through, neighbour());
        return text("%s + 3 * %s + %s", value, left, element_of(through, neighbour()));
    }
    default: return value;
    }
}
