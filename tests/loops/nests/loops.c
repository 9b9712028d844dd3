/* Loops by `for` and `upc_forall`. */
#include "loops/nests/nest.h"

#include <string.h>

enum { ANY_JUMP = MAY_BREAK | MAY_CONTINUE };

static bool may_nest(void)
{
    return nest.scope.budget >= 4 && (has(INNER_LOOPS) || has(SPARSE_ROWS));
}

/* Shares the budget between a loop and those within it. */
int take_trips(void)
{
    int budget = nest.scope.budget;
    if (!may_nest() || (nest.scope.counter_count > 0 && chance(75))) {
        nest.scope.budget = 1;
        return budget > 1 ? budget : 2;
    }
    int few = between(2, budget < 24 ? budget / 2 : 12), many = budget / few;
    bool is_outer_short = chance(has(SPARSE_ROWS) ? 10 : 40);
    nest.scope.budget = is_outer_short ? many : few;
    return is_outer_short ? few : many;
}

static const char *inner_loop(void)
{
    return wants(OUTLINING, 30) ? text("sum += %s;", outline_statement(any_loop)) : any_loop();
}

/* `jumps` are those of MAY_BREAK and MAY_CONTINUE that this loop allows. */
const char *loop_body(term counter, unsigned jumps)
{
    add_counter(counter);
    nest.scope.jumps = (nest.scope.jumps & MAY_RETURN) | jumps;
    nest.scope.depth = 1;
    if (nest.scope.budget == 1)
        return expand(chance(65) ? "$s" : chance(75) ? "$s\n$s" : "$s\n$s\n$s");
    const char *before = chance(20) ? any_statement() : "";
    const char *inner = inner_loop();
    return text("%s\n%s\n%s", before, inner, chance(30) ? any_statement() : "");
}

static const char *any_bound(int value)
{
    const char *number = text("%d", value);
    return chance(50) ? number : new_variable("int #", number);
}

/* Returns the first clause's left side. */
static const char *declare_counter(const char *name, bool is_signed)
{
    static const char *const types[] = {"int", "int", "int", "long", "size_t", "unsigned"};
    const char *declaration = text("%s %s", types[below(is_signed ? 4 : 6)], name);
    if (chance(70))
        return declaration;
    append(&nest.function->locals, "%s = 0;\n", declaration);
    append(&nest.function->results, "sum += %s;\n", name);
    return name;
}

static const char *upwards(const char *low, const char *high, term counter, const char *last)
{
    const char *i = counter.text, *declared = declare_counter(i, false);
    const char *step = chance(85) ? "++" : text(" += %d", between(2, 3));
    return text("for (%s = %s; %s < %s; %s%s) {\n%s\n%s\n}", declared, low, i, high, i, step,
                loop_body(counter, ANY_JUMP), last);
}

static const char *counted_loop(void)
{
    int trips = take_trips();
    term counter = {local_name("i"), trips - 1, false};
    if (nest.takes_turns && nest.scope.counter_count == 0 && chance(30)) {
        counter = (term){counter.text, trips / 2, true};
        return upwards("0", text("%d * THREADS", trips / 2 + 1), counter, "");
    }
    const char *bound = any_bound(trips), *i = counter.text;
    if (chance(85))
        return upwards(chance(75) ? "0" : "1", bound, counter, "");
    const char *declared = declare_counter(i, true);
    return text("for (%s = %s - 1; %s >= 0; %s--) {\n%s\n}", declared, bound, i, i,
                loop_body(counter, ANY_JUMP));
}

static const char *minimum(const char *a, const char *b)
{
    if (chance(30))
        return text("(%s < %s ? %s : %s)", a, b, a, b);
    const char *body =
        chance(70) ? "return i0 < i1 ? i0 : i1;" : "if (i0 < i1) return i0;\nreturn i1;";
    return text("%s(%s, %s)", define("int", "int i0, int i1", body), a, b);
}

static const char *tiled_loop(void)
{
    int trips = take_trips(), tile = between(2, trips < 40 ? trips + 1 : 40);
    const char *start = local_name("i"), *bound = any_bound(trips);
    const char *high = minimum(plus(start, tile), bound);
    return text("for (int %s = 0; %s < %s; %s += %d) {\n%s\n}", start, start, bound, start, tile,
                upwards(start, high, (term){local_name("i"), trips - 1, false}, ""));
}

/* One of its bounds follows an outer counter. */
static const char *triangular_loop(void)
{
    term outer = innermost();
    int trips = take_trips();
    const char *j = local_name("i");
    if (outer.is_global || chance(30)) {
        outer.most += trips;
        const char *low = outer.text;
        outer.text = j;
        return upwards(low, plus(low, trips), outer, "");
    }
    const char *edge = minimum(plus(outer.text, 1), text("%d", trips));
    term counter = {j, trips - 1, false};
    return chance(50) ? upwards("0", edge, counter, "")
                      : upwards(edge, text("%d", trips), counter, "");
}

/* The body writes an array that may hold the bound. */
static const char *loop_to_bound_in_memory(void)
{
    int trips = take_trips(), at = below(trips);
    array *bounds = new_indices("CONSTANT", text("%d", trips));
    bounds->role = OUTPUT;
    bounds->thread = chance(50) ? "MYTHREAD" : "NEIGHBOUR";
    term counter = {local_name("i"), trips - 1, false};
    const char *bound = element_of(bounds, (term){text("%d", at), at, false}), *change = "";
    if (chance(70)) {
        const char *swept = element_of(chance(50) ? bounds : twin_of(bounds), counter);
        change = text("%s = %d;", swept, between(at, trips));
    }
    return upwards("0", bound, counter, change);
}

/* for (k = row[i]; k < row[i + 1]; k++) */
static const char *sparse_row(void)
{
    term i = innermost();
    int mean = take_trips();
    if (nest.scope.counter_count == 0 || (long)mean * i.most > 100000) {
        nest.scope.budget = mean;
        return counted_loop();
    }
    array *starts = new_indices(i.is_global ? "ASCENDING" : "ASCENDING_RANGES", text("%d", mean));
    term k = {local_name("i"), mean * (i.most + MOST_SHIFT + 3), i.is_global};
    term next = {plus(i.text, 1), i.most + 1, i.is_global};
    if (!i.is_global && wants(BOUNDS_IN_MEMORY, 50)) {
        starts->role = OUTPUT;
        starts->thread = "NEIGHBOUR";
    }
    const char *low = element_of(starts, i), *high = element_of(starts, next);
    const char *change =
        starts->role == OUTPUT ? text("if (%s %% 7 == 3) %s = %s;", k.text, high, k.text) : "";
    if (chance(75))
        return upwards(low, high, k, change);
    const char *end = local_name("v");
    return text("int %s = %s;\n%s", end, high, upwards(low, end, k, change));
}

const char *any_loop(void)
{
    static const production outer[] = {{0, 2, NULL, counted_loop},
                                       {TILES, 6, NULL, tiled_loop},
                                       {BOUNDS_IN_MEMORY, 8, NULL, loop_to_bound_in_memory},
                                       {WHILES, 12, NULL, while_loop},
                                       {GRIDS, 20, NULL, grid_loops}};
    static const production inner[] = {{0, 3, NULL, counted_loop},
                                       {0, 1, NULL, triangular_loop},
                                       {TILES, 4, NULL, tiled_loop},
                                       {TILES, 4, NULL, triangular_loop},
                                       {BOUNDS_IN_MEMORY, 6, NULL, loop_to_bound_in_memory},
                                       {WHILES, 12, NULL, while_loop},
                                       {SPARSE_ROWS, 30, NULL, sparse_row}};
    return nest.scope.counter_count > 0 ? PRODUCE(inner) : PRODUCE(outer);
}

/* The head of a loop whose iterations the threads divide. Its affinity may be in `model`. */
const char *divide(array *model, term counter, const char *owner)
{
    const char *i = counter.text, *bound = text("%d * THREADS", counter.most + 1);
    const char *affinity =
        chance(60) ? text("&%s%s", direct_row(model, counter), model->shape == GRID ? "[0][0]" : "")
                   : owner;
    nest.scope.own = counter;
    if (chance(15))
        return text("for (int %s = MYTHREAD; %s < %s; %s += THREADS)", i, i, bound, i);
    nest.scope.jumps = 0;
    return text("FORALL(int %s = %d, %s < %s, %s++, %s, %s)", i, below(2), i, bound, i, affinity,
                owner);
}

static const char *divided_loop(void)
{
    term counter = {local_name("i"), take_trips() - 1, true};
    array *model = new_array(OWNED, nest.type);
    const char *owner =
        strcmp(model->block, "0") == 0 ? "0" : text("%s / %s", counter.text, model->block);
    const char *head = divide(model, counter, owner);
    return text("%s {\n%s\n}", head, loop_body(counter, MAY_CONTINUE));
}

const char *outer_loop(void)
{
    const char *repeat = "";
    if (chance(12)) {
        repeat = expand("for (int $0 = 0; $0 < 3; $0++) ");
        nest.scope.budget = nest.scope.budget / 3 + 1;
    }
    return text("%s{\n%s\n}", repeat, has(DIVISION) && !has(GRIDS) ? divided_loop() : any_loop());
}
