/* A loop's counter and its first three clauses. The counter is a base plus a position, and the
 * position stays within a small range that starts at or above 0. */
#include "loops/plan.h"

#include <limits.h>

typedef struct counter_type {
    const char *name, *as_unsigned;
    const char *least, *most; /* `least` is null if it is unsigned */
    int room;
} counter_type;

static const counter_type types[] = {
    {"int", "unsigned", "INT_MIN", "INT_MAX", INT_MAX},
    {"long", "unsigned long", "LONG_MIN", "LONG_MAX", INT_MAX},
    {"unsigned", "unsigned", NULL, "UINT_MAX", INT_MAX},
    {"size_t", "size_t", NULL, "SIZE_MAX", INT_MAX},
    {"short", "unsigned short", "SHRT_MIN", "SHRT_MAX", SHRT_MAX},
    {"unsigned short", "unsigned short", NULL, "USHRT_MAX", USHRT_MAX},
    {"signed char", "unsigned char", "SCHAR_MIN", "SCHAR_MAX", SCHAR_MAX},
    {"unsigned char", "unsigned char", NULL, "UCHAR_MAX", UCHAR_MAX},
};

static struct range {
    const counter_type *type;
    const char *base; /* null for 0 */
    int low, step;
    int fixed, scaled; /* the count of steps is fixed + scaled * THREADS */
    int shortfall;     /* of the bound from a whole number of steps */
    bool descends, is_inclusive, is_unequal, is_empty;
    bool wraps;            /* on the way to an unequal bound */
    bool ends_by_wrapping; /* i = n; i <= n; i-- */
} range;

static void choose_count(void)
{
    int block = loop.block > 0 ? loop.block : 1;
    if (loop.is_heavy) {
        range.step = 1;
        range.fixed = loop.division == ALONE ? between(70000, 150000) : below(3);
        range.scaled = loop.division == ALONE ? 0 : block * between(1, 2);
    } else if (range.type->room <= UCHAR_MAX) {
        range.fixed = below(13);
        range.scaled = below(3);
    } else if (block > 16) {
        range.fixed = between(20, 60);
        range.low = block * between(1, 3);
        range.low -= between(1, 15); /* to cross a block's edge */
    } else {
        range.scaled = chance(65) ? between(1, 2 * block + 6) : 0;
        range.fixed = range.scaled && chance(50) ? 0 : below(70);
    }
    if (loop.division == BY_CHUNK) {
        bool is_block = block > 1 && block <= 256 && chance(70);
        range.scaled = is_block ? block : between(1, 30);
        range.low = is_block && chance(70) ? 0 : range.low;
        range.fixed = 0;
    }
}

static void choose_range(void)
{
    bool is_free = loop.division != BY_STRIDE && loop.division != BY_CHUNK;
    range = (struct range){.type = chance(45) ? &types[0] : &ANY_OF(types)};
    range.low = chance(55) ? 0 : between(1, 5);
    range.step = !is_free || chance(65) ? 1 : between(2, range.type->room > UCHAR_MAX ? 7 : 3);
    choose_count();
    range.descends = is_free && chance(25);
    range.is_unequal = loop.division != BY_STRIDE && chance(15);
    range.is_inclusive = loop.division != BY_CHUNK && !range.is_unequal && chance(30);
    range.is_empty = is_free && !loop.is_heavy && chance(4);
    if (!range.is_unequal && range.fixed > 0)
        range.shortfall = below(range.step);
    int greatest = range.low + range.step * (range.fixed + range.scaled * MOST_THREADS + 3);
    if (greatest + MOST_THREADS > range.type->room)
        range.type = &types[0];
    if (range.descends && !range.type->least) {
        range.ends_by_wrapping = !range.is_empty && chance(20);
        range.low = range.ends_by_wrapping ? 0 : range.low + range.step;
    }
}

/* How far past its last position, beyond the bound, the counter can go. */
static int overshoot(void)
{
    if (loop.division == BY_STRIDE)
        return MOST_THREADS;
    return range.is_inclusive || range.is_empty ? range.step : range.shortfall;
}

static void choose_base(void)
{
    const counter_type *type = range.type;
    if (range.ends_by_wrapping || loop.division == BY_CHUNK || loop.is_heavy)
        return;
    bool may_wrap = !type->least || type->room < INT_MAX;
    if (may_wrap && range.is_unequal && chance(60)) {
        range.wraps = true;
        range.base = plus(type->most, -range.low - below(9));
    } else if (chance(10)) {
        range.fixed += range.scaled;
        range.scaled = 0;
        int high = range.low + range.step * range.fixed - range.shortfall;
        range.base =
            plus(type->most, -high - (range.descends && !range.is_empty ? 0 : overshoot()));
    } else if (type->least && chance(10)) {
        range.base = chance(50) ? text("-%d", between(1, 40))
                                : plus(type->least, range.descends ? overshoot() : 0);
    }
}

static const char *counter_at(const char *position)
{
    if (!range.base)
        return position;
    const char *sum = text("%s + %s", range.base, grouped(position));
    return range.wraps ? text("(%s)(%s)", range.type->name, sum) : sum;
}

static void declare_counter(void)
{
    const char *type = range.type->name;
    loop.counter = "i";
    loop.start = "";
    int home = below(10);
    if (home < 3) {
        loop.start = text("%s ", type);
        return;
    }
    if (home == 3) {
        loop.counter = "i@";
        loop.counter_peek = "peek@()";
        append(&loop.globals, "%s i@;\nstatic %s peek@(void) { return i@; }\n", type, type);
    } else {
        append(&loop.locals, "    %s i;\n", type);
    }
    if (home == 4) {
        loop.counter_alias = loop.counter_peek = "(*i_at)";
        append(&loop.locals, "    %s *i_at = hide(&i);\n", type);
    }
    append(&loop.results, "    keep(%s);\n", loop.counter);
}

static const char *choose_step(void)
{
    const char *i = loop.counter, *sign = range.descends ? "-" : "+";
    const char *amount = loop.division == BY_STRIDE ? "THREADS" : text("%d", range.step);
    if (chance(15))
        amount = new_variable("int $", amount);
    else if (loop.division != BY_STRIDE && range.step == 1 && chance(85))
        return chance(70) ? text("%s%s%s", i, sign, sign) : text("%s%s%s", sign, sign, i);
    switch (below(8)) {
    case 0: return text("%s = %s %s %s", i, i, sign, amount);
    case 1: return text("%s = %s%s + %s", i, range.descends ? "-" : "", amount, i);
    case 2: return text("%s %s= -%s", i, range.descends ? "+" : "-", amount);
    default: return text("%s %s= %s", i, sign, amount);
    }
}

/* The bound is an element of an array that the body sweeps. */
static const char *swept_bound(const char *value)
{
    array *limits = new_array(int_type, VECTOR, any_block());
    int at = range.low + range.step * below(4);
    const char *bound = row_of(direct_view(limits), (term){text("%d", at), at, 0});
    append(&loop.locals, "    %s = %s;\n", bound, value);
    const char *swept = row_of(any_view(limits), loop.position);
    loop.bound_change = text("%s = %d;", swept, range.low + range.fixed / 2);
    return bound;
}

static const char *changing_bound(const char *value)
{
    if (loop.sharing == EVERYTHING && !range.base && !range.descends && chance(60))
        return swept_bound(value);
    const char *type = range.type->name, *target = "n";
    append(&loop.locals, "    %s n = %s;\n", type, value);
    if (chance(60)) {
        append(&loop.locals, "    %s *n_at = hide(&n);\n", type);
        target = "*n_at";
    }
    loop.bound_change = text("if (%s %% 4 == 3) %s = %s;", grouped(loop.position.text), target,
                             counter_at(text("%d", range.low + range.fixed / 2)));
    return "n";
}

static const char *choose_bound(const char *value)
{
    bool may_change = loop.is_wild && !loop.is_forall && is_exclusive() && !range.is_unequal &&
                      !range.ends_by_wrapping;
    if (may_change && chance(40))
        return changing_bound(value);
    if (chance(45))
        return value;
    const char *type = range.type->name;
    if (!range.base && !range.descends && chance(30))
        type = types[below(4)].name;
    if (loop.is_heavy || loop.division == BY_CHUNK || chance(80))
        return new_variable(text("%s $", type), value);
    append(&loop.globals, "shared %s n@;\n", type);
    append(&loop.setup, "    if (MYTHREAD == 0)\n        n@ = %s;\n", value);
    return "n@";
}

static const char *choose_condition(const char *bound)
{
    bool is_less = !range.descends || range.ends_by_wrapping;
    const char *equal = range.is_inclusive || range.ends_by_wrapping ? "=" : "";
    bool is_mirrored = chance(20);
    const char *relation = range.is_unequal && !range.ends_by_wrapping
                               ? "!="
                               : text("%s%s", is_less != is_mirrored ? "<" : ">", equal);
    return is_mirrored ? text("%s %s %s", bound, relation, loop.counter)
                       : text("%s %s %s", loop.counter, relation, bound);
}

static void choose_position(void)
{
    const char *position = loop.counter;
    if (range.base)
        position = text("%s - (%s)", position, range.base);
    if (range.wraps)
        position = text("(%s)(%s)", range.type->as_unsigned, position);
    loop.position = (term){position, range.low + range.step * range.fixed - range.shortfall,
                           range.step * range.scaled};
    loop.least = range.low;
}

void choose_clauses(void)
{
    choose_range();
    choose_base();
    declare_counter();
    choose_position();
    loop.counter_wraps = !range.type->least || range.type->room < INT_MAX;

    term top = loop.position;
    const char *low = text("%d", range.low);
    const char *high =
        top.scaled ? plus(times(top.scaled, "THREADS"), top.fixed) : text("%d", top.fixed);
    if (loop.division == BY_STRIDE) {
        low = plus("MYTHREAD", range.low);
    } else if (loop.division == BY_CHUNK) {
        low = plus(times(range.scaled, "MYTHREAD"), range.low);
        high = plus(times(range.scaled, "MYTHREAD + 1"), range.low);
    } else if (range.is_empty) {
        high = low;
        low = text("%d", range.low + (range.is_unequal ? 0 : range.is_inclusive || chance(50)));
    }
    const char *first = counter_at(range.descends ? high : low);
    if (chance(15))
        first = new_variable(text("%s $", range.type->name), first);
    append(&loop.start, "%s = %s", loop.counter, first);
    bool ends_low = range.descends && !range.ends_by_wrapping;
    loop.condition = choose_condition(choose_bound(counter_at(ends_low ? low : high)));
    loop.step = choose_step();
    if (!range.is_empty && loop.division != BY_STRIDE && loop.division != BY_CHUNK)
        loop.trips = text("%d + %d * THREADS", range.fixed, range.scaled);
    loop.may_skip = !range.base && !range.is_unequal && !range.descends;
}
