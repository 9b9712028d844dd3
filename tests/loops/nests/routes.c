/* The names and pointers through which a nest reaches an array's elements. */
#include "loops/nests/nest.h"

#include <string.h>

static void reserve(const array *of, int most)
{
    int *span = of->shape == GRID ? &nest.planes : &nest.span;
    if (most >= *span)
        *span = most + 1;
}

static term constant(int value)
{
    return (term){text("%d", value), value, false};
}

/* By the array's name, and with only global names besides the index's. */
const char *direct_row(array *of, term index)
{
    reserve(of, index.most);
    if (of->shape == RANGES && index.is_global)
        return text("%s[%s %% THREADS][%s / THREADS]", of->name, grouped(index.text),
                    grouped(index.text));
    if (of->shape == RANGES)
        return text("%s[%s][%s]", of->name, of->thread, index.text);
    if (of->is_private || index.is_global)
        return text("%s[%s]", of->name, index.text);
    return text("%s[%s + %s]", of->name, range_start(of), grouped(index.text));
}

static const char *type_with_block(const array *of, const char *block)
{
    const char *layout = block ? text("SHARED(%s) ", block) : "";
    return text("%s%s %s", layout, element_type(of), of->shape == GRID ? "(*#)[Y@][X@]" : "*#");
}

const char *pointer_type(const array *of)
{
    return type_with_block(of, of->is_private ? NULL : of->block);
}

/* A value for a pointer to the thread's range, of which it will use so much. */
const char *pointer_to(array *of, int most)
{
    reserve(of, most);
    return text("&%s", direct_row(of, constant(0)));
}

/* A range that lies with one thread may be reached as an indefinite array, or a private one. */
static const char *any_pointer_type(const array *of, bool is_global)
{
    if (of->is_private || is_global || of->is_skewed || strcmp(of->block, "SPAN@") != 0 ||
        chance(40))
        return pointer_type(of);
    return type_with_block(of, strcmp(of->thread, "MYTHREAD") == 0 && chance(50) ? NULL : "0");
}

static struct route new_route(array *of, bool is_global)
{
    int shift = of->role == OWNED || chance(60) ? 0 : between(1, MOST_SHIFT);
    const char *type = any_pointer_type(of, is_global);
    const char *first = direct_row(of, (term){text("%d", shift), shift, is_global});
    const char *pointer = new_variable(type, text("(%s)&%s", declarator(type, ""), first));
    return (struct route){pointer, nest.function->name, shift, is_global};
}

static const char *row_by_pointer(array *of, term index)
{
    struct route *last = &of->route;
    if (last->function != nest.function->name || last->is_global != index.is_global || chance(30))
        *last = new_route(of, index.is_global);
    reserve(of, index.most + last->shift);
    return chance(90) ? text("%s[%s]", last->pointer, index.text)
                      : text("(*(%s + %s))", last->pointer, grouped(index.text));
}

/* One of four pointers, of which some lead to another array. */
static const char *row_by_directory(array *of, term index)
{
    const char *name = global_name("d"), *type = any_pointer_type(of, false);
    const char *member = chance(50) ? ".data" : "", *first = "";
    const char *entry =
        *member ? text("struct { int tag; %s; } #", declarator(type, "data")) : type;
    if (strncmp(type, "SHARED", strlen("SHARED")) == 0 && chance(50)) {
        first = chance(50) ? "4 * MYTHREAD + " : "4 * NEIGHBOUR + ";
        const char *layout = chance(50) ? "SHARED(4)" : "SHARED(1)";
        append(&nest.globals, "%s;\n",
               declarator(entry, text("%s %s[4 * ALL_THREADS]", layout, name)));
    } else {
        append(&nest.globals, "%s;\n", declarator(entry, text("%s[4]", name)));
    }
    array *other = chance(60) ? twin_of(of) : of;
    for (int i = 0; i < 4; i++) {
        const char *row = direct_row(i == 3 || chance(40) ? of : other, constant(i));
        append(&nest.setup, "%s[%s%d]%s = (%s)&%s;\n", name, first, i, member, declarator(type, ""),
               row);
    }
    reserve(of, index.most + 3);
    term by = nest.scope.counters[below(nest.scope.counter_count)];
    const char *choice = chance(50) ? text("%s %% 4", grouped(by.text))
                                    : text("3 * (%s > %d)", by.text, by.most / 2);
    return text("%s[%s%s]%s[%s]", name, first, choice, member, index.text);
}

/* A private pointer for each element, which leads to it if it is the thread's own. */
static const char *row_by_private_pointer(array *of, term index)
{
    const char *name = global_name("w"), *type = element_type(of);
    array *spare = twin_of(of);
    spare->is_private = spare->is_reserved = true;
    spare->is_allocated = spare->is_skewed = false;
    spare->shape = VECTOR;
    append(&nest.globals, "static %s *%s[SPAN@];\n", type, name);
    append(&nest.setup,
           "for (int k = 0; k < SPAN@; k++) %s[k] = k >= %d && is_mine(%s + k, %s) ? "
           "(%s *)&%s : &%s[k];\n",
           name, below(index.most + 1) / 2, range_start(of), of->block, type,
           direct_row(of, (term){"k", index.most, false}), spare->name);
    return text("(*%s[%s])", name, index.text);
}

/* An element, which may be a record or a plane. */
const char *row_of(array *of, term index)
{
    if (index.is_global && of->role == OUTPUT && !nest.takes_turns)
        index = folded(index);
    bool may_load = !index.is_global && of->shape != GRID && nest.scope.counter_count > 0;
    if (may_load && wants(LOADED_POINTERS, 35))
        return of->is_private || of->role == TALLY || chance(60)
                   ? row_by_directory(of, index)
                   : row_by_private_pointer(of, index);
    if (!(index.is_global && of->shape == RANGES) && wants(POINTERS, 65))
        return row_by_pointer(of, index);
    return direct_row(of, index);
}

const char *element_of(array *of, term index)
{
    static const char *const members[] = {".x", ".x", ".y[0]", ".y[1]"};
    const char *row = row_of(of, index);
    return of->has_records ? text("%s%s", row, ANY_OF(members)) : row;
}
