/* The arrays of a case: their types, layouts and declarations. */
#include "loops/nests/nest.h"

#include <string.h>

static const number_type types[] = {
    {"int", "INT", INTEGERS | HEADROOM, true},
    {"int", "INT", INTEGERS | HEADROOM, true},
    {"long", "LONG", INTEGERS | HEADROOM, true},
    {"unsigned", "UINT", INTEGERS | WRAPPING, true},
    {"unsigned long", "ULONG", INTEGERS | WRAPPING, true},
    {"double", "DOUBLE", HEADROOM, true},
    {"double", "DOUBLE", HEADROOM, true},
    {"float", "FLOAT", HEADROOM, false},
    {"short", "SHORT", INTEGERS, false},
    {"unsigned char", "UCHAR", INTEGERS | WRAPPING, false},
};

const number_type *const int_type = &types[0];

const number_type *any_type(void)
{
    return &ANY_OF(types);
}

const char *any_block(void)
{
    switch (below(12)) {
    case 0: return "0";
    case 1: return text("%d", 1 << between(1, 7));
    case 2: return text("%d", between(2, 12));
    case 3: return text("%d", between(13, 300));
    case 4:
    case 5:
    case 6: return "1";
    default: return "SPAN@";
    }
}

static const char *any_thread(role use)
{
    static const char *const threads[] = {"MYTHREAD", "MYTHREAD", "NEIGHBOUR",     "NEIGHBOUR",
                                          "OPPOSITE", "OPPOSITE", "(THREADS - 1)", "0"};
    return threads[below(use == OUTPUT && !nest.takes_turns ? 6 : 8)];
}

static array *add_array(array model)
{
    if (nest.array_count == MOST_ARRAYS)
        start_again();
    model.name = global_name("a");
    model.route = (struct route){0};
    nest.arrays[nest.array_count] = model;
    return &nest.arrays[nest.array_count++];
}

static array any_array(role use, const number_type *type)
{
    array made = {.type = type, .role = use, .contents = text("RANDOM, %d", INPUT_LIMIT)};
    made.block = chance(70) ? nest.block : any_block();
    made.thread = any_thread(use);
    made.is_private = (use == INPUT || use == OUTPUT) && wants(PRIVATE_ARRAYS, 40);
    made.is_allocated = !made.is_private && wants(POINTERS, 40);
    return made;
}

array *new_array(role use, const number_type *type)
{
    array made = any_array(use, type);
    made.has_records = type == nest.type && wants(RECORDS, 60);
    if (!made.is_private && !made.is_allocated && use != OWNED && chance(20))
        made.shape = RANGES;
    else
        made.is_skewed = !made.is_private && chance(15);
    return add_array(made);
}

array *new_grid(role use)
{
    static const char *const blocks[] = {"PLANES@ * Y@ * X@", "PLANES@ * Y@ * X@", "Y@ * X@", "X@"};
    array made = any_array(use, nest.type);
    made.shape = GRID;
    made.is_private = made.is_allocated = false;
    made.is_reserved = true;
    made.block = chance(85) ? ANY_OF(blocks) : text("%d", below(9));
    return add_array(made);
}

/* An input of ints, with the harness's `pattern`. */
array *new_indices(const char *pattern, const char *limit)
{
    array made = any_array(INPUT, int_type);
    made.contents = text("%s, %s", pattern, limit);
    made.is_reserved = true;
    return add_array(made);
}

array *twin_of(const array *model)
{
    return add_array(*model);
}

/* A new one, or one that the nest already uses. */
array *some_array(role use)
{
    bool is_crowded = nest.array_count > MOST_ARRAYS / 2;
    if (is_crowded || chance(use == INPUT ? 35 : has(DEPENDENCES) ? 75 : 8)) {
        array *found = NULL;
        int seen = 0;
        for (array *each = nest.arrays; each < nest.arrays + nest.array_count; each++) {
            if (each->role == use && !each->is_reserved && below(++seen) == 0)
                found = each;
        }
        if (found)
            return found;
    }
    return new_array(use, use == INPUT && chance(40) ? any_type() : nest.type);
}

const char *element_type(const array *of)
{
    return of->has_records ? "struct record@" : of->type->name;
}

static const char *span_of(const array *of)
{
    return of->shape == GRID ? "PLANES@" : "SPAN@";
}

const char *range_start(const array *of)
{
    return text("%s * %s%s", of->thread, span_of(of), of->is_skewed ? " + SPAN@ / 2" : "");
}

static const char *rows(const array *of, const char *threads)
{
    return text("%s%s * %s", of->is_skewed ? "2 * " : "", span_of(of), threads);
}

static const char *declare(const array *of)
{
    if (of->is_private)
        return text("static %s %s[%s];\n", element_type(of), of->name, rows(of, "MOST_THREADS"));
    if (of->is_allocated)
        return text("%s;\n", declarator(pointer_type(of), of->name));
    const char *threads = strcmp(of->block, "0") == 0 ? "MOST_THREADS" : "ALL_THREADS";
    const char *dimensions = of->shape == RANGES ? text("[%s][SPAN@]", threads)
                                                 : text("[%s]%s", rows(of, threads),
                                                        of->shape == GRID ? "[Y@][X@]" : "");
    return text("%sSHARED(%s) %s %s%s;\n", chance(50) ? "static " : "", of->block, element_type(of),
                of->name, dimensions);
}

/* The harness's `array`, which counts numbers and not elements. */
static const char *description(const array *of)
{
    const char *each = of->has_records ? " * 3" : "";
    return text("(array){%s, %s%s, %s%s, SPAN@, %s}", of->type->kind, rows(of, "THREADS"),
                of->shape == GRID ? " * Y@ * X@" : each, of->block, each, of->contents);
}

/* Also adds the private ones to the setup and the results. */
const char *declare_arrays(void)
{
    const char *all = text("enum { SPAN@ = %d, PLANES@ = %d, Y@ = %d, X@ = %d };\n", nest.span,
                           nest.planes, nest.grid_rows, nest.grid_columns);
    if (has(RECORDS))
        append(&all, "struct record@ { %s x, y[2]; };\n", nest.type->name);
    for (const array *each = nest.arrays; each < nest.arrays + nest.array_count; each++) {
        append(&all, "%s", declare(each));
        if (!each->is_private)
            continue;
        nest.setup = text("fill_private(%s, %s);\n%s", each->name, description(each), nest.setup);
        if (each->role != INPUT)
            append(&nest.results, "keep_private(%s, %s);\n", each->name, description(each));
    }
    return all;
}

/* Collective statements that allocate and fill the shared ones. */
const char *share_arrays(void)
{
    const char *all = "";
    for (const array *each = nest.arrays; each < nest.arrays + nest.array_count; each++) {
        if (each->is_allocated)
            append(&all, "%s = allocate(%s);\n", each->name, description(each));
        else if (!each->is_private)
            append(&all, "use(%s, %s);\n", each->name, description(each));
    }
    return all;
}
