/* Loops by `while` and `do`. */
#include "loops/nests/nest.h"

/* A variable that starts each run of the loop with `value`, and is a result afterwards. */
static term restarted(const char **before, const char *value, int most)
{
    const char *name = new_local("int #", "0");
    append(&nest.function->results, "sum += %s;\n", name);
    append(before, "%s = %s;\n", name, value);
    return (term){name, most, false};
}

static const char *counting_up(void)
{
    int trips = take_trips();
    const char *all = "";
    term i = restarted(&all, "0", trips);
    const char *body = loop_body(i, MAY_BREAK);
    switch (below(4)) {
    case 0: return text("%sdo {\n%s\n} while (++%s < %d);", all, body, i.text, trips);
    case 1: return text("%sfor (;;) {\n%s\nif (++%s == %d) break;\n}", all, body, i.text, trips);
    default: return text("%swhile (%s < %d) {\n%s\n%s++;\n}", all, i.text, trips, body, i.text);
    }
}

static const char *counting_down(void)
{
    int trips = take_trips();
    const char *all = "";
    term n = restarted(&all, new_variable("int #", text("%d", trips)), trips);
    const char *test = chance(50) ? "--" : "-- > 0";
    return text("%swhile (%s%s) {\n%s\n}", all, n.text, test,
                loop_body(n, MAY_BREAK | MAY_CONTINUE));
}

/* The data decide the step. */
static const char *stepping_unevenly(void)
{
    int trips = take_trips();
    const char *all = "";
    term i = restarted(&all, "0", trips);
    const char *body = loop_body(i, MAY_BREAK);
    const char *step = chance(50) ? expand("%s += 1 + $n %% 3;", i.text)
                                  : expand("if ($c) %s += 2;\nelse %s++;", i.text, i.text);
    return text("%swhile (%s < %d) {\n%s\n%s\n}", all, i.text, trips, body, step);
}

static const char *member(const array *of)
{
    return of->has_records ? ".x" : "";
}

static const char *stepped_pointer(const char **before, array *of, int trips)
{
    const char *type = pointer_type(of), *first = new_variable(type, pointer_to(of, trips + 3));
    const char *name = new_local(type, "NULL");
    append(before, "%s = %s;\n", name, plus(first, chance(50) ? 0 : below(3)));
    append(&nest.function->results, "sum += %s ? %s - %s : 0;\n", name, name, first);
    return name;
}

static const char *stepping_pointers(void)
{
    int trips = take_trips();
    const char *all = "";
    array *to = some_array(OUTPUT), *from = some_array(wants(DEPENDENCES, 60) ? OUTPUT : INPUT);
    const char *p = stepped_pointer(&all, to, trips), *q = stepped_pointer(&all, from, trips);
    const char *copy = text("(*%s++)%s = (*%s++)%s + 1;", p, member(to), q, member(from));
    if (chance(30))
        copy = text("if ((*%s)%s < 60) (*%s++)%s = 7;\n++%s;", q, member(from), p, member(to), q);
    if (chance(40))
        return expand("%s%s = %s + %d;\nwhile (%s %s $0) {\n%s\n}", all,
                      declarator(pointer_type(from), "$0"), q, trips, q,
                      chance(50) ? "<" : "!=", copy);
    term n = restarted(&all, text("%d", trips), trips);
    return text("%swhile (%s--) {\n%s\n%s\n}", all, n.text, copy,
                chance(40) ? loop_body(n, MAY_BREAK) : "");
}

/* An element whose index then moves on. The index appears once. */
static const char *taken(array *of, term index)
{
    index.text = text("%s++", index.text);
    return text("%s%s", direct_row(of, index), member(of));
}

static const char *filtering(void)
{
    int trips = take_trips();
    const char *all = "";
    term i = restarted(&all, "0", trips), k = restarted(&all, "0", trips);
    add_counter(i);
    const char *target = taken(some_array(OUTPUT), k);
    return expand("%sfor (; %s < %d; %s++) {\nif ($c) %s = $v;\n}", all, i.text, trips, i.text,
                  target);
}

static const char *merging(void)
{
    int trips = take_trips() / 2 + 1;
    const char *all = "";
    term i = restarted(&all, "0", trips), j = restarted(&all, "0", trips);
    term k = restarted(&all, "0", 2 * trips);
    array *left = some_array(wants(DEPENDENCES, 50) ? OUTPUT : INPUT), *right = some_array(INPUT);
    const char *first = element_of(left, i), *second = element_of(right, j);
    const char *target = taken(some_array(OUTPUT), k);
    const char *test = text("(long)%s %% 8 <= (long)%s %% 8", first, second);
    const char *body =
        chance(60) ? text("if (%s) %s = %s;\nelse %s = %s;", test, target, taken(left, i), target,
                          taken(right, j))
                   : expand("long $0 = (long)%s %% 4, $1 = (long)%s %% 4;\nif ($0 == $1) %s = 1;\n"
                            "%s += $0 <= $1;\n%s += $0 >= $1;",
                            first, second, target, i.text, j.text);
    return text("%swhile (%s < %d && %s < %d) {\n%s\n}", all, i.text, trips, j.text, trips, body);
}

static const char *scanning(void)
{
    int trips = take_trips();
    const char *all = "";
    term i = restarted(&all, "0", trips);
    add_counter(i);
    const char *scan = expand("while (%s < %d && !($r)) %s++;", i.text, trips, i.text);
    return text("%s%s\n%s", all, scan, statement_using(i));
}

/* The step of an insertion sort. */
static const char *inserting(void)
{
    int trips = take_trips();
    const char *all = "";
    term j = restarted(&all, text("%d", trips), trips), before = {plus(j.text, -1), trips, false};
    array *of = some_array(OUTPUT);
    const char *here = element_of(of, j), *previous = element_of(of, before);
    return expand("%s$T $0 = $n %% 4;\nwhile (%s > 0 && %s > $0) {\n%s = %s;\n%s--;\n}\n%s = $0;",
                  all, j.text, previous, here, previous, j.text, here);
}

static const char *bisecting(void)
{
    int size = nest.table_size;
    const char *all = "", *middle = local_name("k");
    term low = restarted(&all, "0", size), high = restarted(&all, text("%d", size), size);
    const char *probe = element_of(some_array(INPUT), (term){middle, size, false});
    return expand("%sint $0 = $n;\nwhile (%s < %s) {\nint %s = (%s + %s) / 2;\n"
                  "if (%s < $0) %s = %s + 1;\nelse %s = %s;\n}\nsum += %s;",
                  all, low.text, high.text, middle, low.text, high.text, probe, low.text, middle,
                  high.text, middle, low.text);
}

const char *while_loop(void)
{
    static const production loops[] = {
        {0, 4, NULL, counting_up},        {0, 3, NULL, counting_down},
        {0, 3, NULL, stepping_unevenly},  {0, 4, NULL, stepping_pointers},
        {0, 2, NULL, filtering},          {0, 4, NULL, merging},
        {0, 2, NULL, scanning},           {0, 1, NULL, inserting},
        {INNER_LOOPS, 1, NULL, bisecting}};
    return PRODUCE(loops);
}
