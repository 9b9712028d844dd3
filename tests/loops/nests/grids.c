/* Nests over a box within three-dimensional arrays: stencils, and copies of faces. */
#include "loops/nests/nest.h"

#include <string.h>

typedef struct box {
    term z, y, x; /* each may take 2 more */
} box;

static const char *point(array *of, box at, bool may_move)
{
    int axis = may_move ? below(4) : 3, step = below(3);
    at.z.most += 2;
    at.z.text = plus(at.z.text, of->role == OWNED ? 0 : axis == 0 ? step : 1);
    const char *plane = row_of(of, at.z);
    return text("%s[%s][%s]", plane, plus(at.y.text, axis == 1 ? step : 1),
                plus(at.x.text, axis == 2 ? step : 1));
}

/* The head of a loop over the inside of a dimension, or nothing for a face. */
static const char *sweep(term *counter, int extent)
{
    *counter = (term){text("%d", below(extent - 2)), extent - 3, false};
    if (chance(20))
        return "";
    const char *i = counter->text = local_name("i"), *bound = text("%d", extent - 2);
    add_counter(*counter);
    if (chance(10))
        return text("for (int %s = %s - 1; %s >= 0; %s--)\n", i, bound, i, i);
    if (chance(30))
        bound = new_variable("int #", bound);
    return text("for (int %s = 0; %s < %s; %s%s)\n", i, i, bound, i, chance(90) ? "++" : " += 2");
}

static const char *stencil(array *to, box at)
{
    array *from = new_grid(INPUT);
    const char *target = point(to, at, false), *value = point(from, at, true);
    for (int terms = below(4); terms > 0; terms--)
        append(&value, " + %s", point(from, at, true));
    if (wants(DEPENDENCES, 60))
        append(&value, " + %s", point(to, at, true));
    else if (chance(30))
        append(&value, " + %s", small_number());
    if (!has(HEADROOM) || chance(80))
        return text("%s = %s;", target, value);
    return text("sum = 31 * sum + (long)(%s);", value);
}

const char *grid_loops(void)
{
    int planes = between(1, 4), side = 1;
    while (side * side * planes < nest.scope.budget)
        side++;
    nest.grid_rows = between(3, side + 3);
    nest.grid_columns = between(3, side + 3);
    box at = {.z = {local_name("i"), planes - 1, has(DIVISION)}};
    array *to = new_grid(has(DIVISION) ? OWNED : OUTPUT);
    const char *z = at.z.text, *head = text("for (int %s = 0; %s < %d; %s++)", z, z, planes, z);
    if (has(DIVISION))
        head =
            divide(to, at.z,
                   strcmp(to->block, "0") == 0 ? "0" : text("%s * Y@ * X@ / (%s)", z, to->block));
    add_counter(at.z);
    const char *rows = sweep(&at.y, nest.grid_rows), *columns = sweep(&at.x, nest.grid_columns);
    bool is_transposed = chance(15);
    const char *body = stencil(to, at);
    nest.scope.jumps = (nest.scope.jumps & MAY_RETURN) | MAY_CONTINUE;
    return text("%s\n%s%s{\n%s\n%s\n}", head, is_transposed ? columns : rows,
                is_transposed ? rows : columns, body, chance(30) ? any_statement() : "");
}
