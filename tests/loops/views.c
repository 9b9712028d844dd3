/* The names and pointers through which a loop reaches its arrays. */
#include "loops/plan.h"

#include <string.h>

/* `type` has a $ where the name goes. */
static const char *declarator(const char *type, const char *name)
{
    const char *place = strchr(type, '$');
    return text("%.*s%s%s", (int)(place - type), type, name, place + 1);
}

static const char *new_local(const char *type, const char *value)
{
    const char *name = fresh_name("v");
    append(&loop.locals, "    %s = %s;\n", declarator(type, name), value);
    return name;
}

static const char *new_parameter(const char *type, const char *value)
{
    const char *name = fresh_name("v"), *comma = *loop.parameters ? ", " : "";
    append(&loop.parameters, "%s%s", comma, declarator(type, name));
    append(&loop.arguments, "%s%s", comma, value);
    return name;
}

/* Returns an lvalue that belongs to this thread. `type` has a $ where a name would go. */
const char *new_variable(const char *type, const char *value)
{
    int home = below(12);
    if (home < 3)
        return new_local(type, value);
    if (home < 8)
        return new_parameter(type, value);
    const char *name = text("%s@", fresh_name("v")), *lvalue = name;
    const char *record = text("struct { char tag; %s; }", declarator(type, "member"));
    if (home < 10) {
        append(&loop.globals, "%s;\n", declarator(type, name));
    } else if (home == 10) {
        append(&loop.globals, "%s %s[1];\n", record, name);
        lvalue = text(chance(50) ? "%s->member" : "%s[0].member", name);
    } else {
        append(&loop.globals, "shared %s %s[THREADS];\n", record, name);
        lvalue = text("%s[MYTHREAD].member", name);
    }
    append(&loop.setup, "    %s = %s;\n", lvalue, value);
    return lvalue;
}

view direct_view(array *of)
{
    return (view){.of = of, .name = of->name, .shape = of->shape, .block = of->block};
}

static const char *pointer_type(view through, const char *name)
{
    const array *of = through.of;
    const char *target =
        through.is_private
            ? text("%s%s", *of->qualifier == 'v' ? of->qualifier : "", element_type(of))
            : text("%s%s %s", of->qualifier, layout(of, through.block), element_type(of));
    return through.shape == MATRIX ? text("%s (*%s)[%d]", target, name, loop.width)
                                   : text("%s *%s", target, name);
}

static bool is_linear(const array *of)
{
    return of->shape == VECTOR || of->shape == RECORDS;
}

static int any_shift(int block)
{
    if (loop.is_tidy || chance(30))
        return 0;
    return block > 0 && block <= 100 && chance(40) ? block * between(1, 3) : between(1, 9);
}

/* Its name is the pointer's first value. A cast resets the phase but keeps the thread, so the
 * blocks that follow may lie one further on than the index suggests. */
static view pointer_into(array *of)
{
    view made = direct_view(of);
    made.slack = any_shift(of->block);
    made.name = plus(of->name, made.slack);
    if (!loop.is_tidy && is_linear(of) && of->block != INDEFINITE && chance(25)) {
        made.block = chance(30) ? 1 : between(2, 9);
        int shift = any_shift(made.block);
        made.name = plus(text("(%s)%s", pointer_type(made, ""), grouped(made.name)), shift);
        made.slack += shift + 2 * made.block;
    }
    made.is_displaced = made.slack > 0;
    return made;
}

static view stored(view pointer)
{
    pointer.name = new_variable(pointer_type(pointer, "$"), pointer.name);
    return pointer;
}

view any_view(array *of)
{
    if (of->shape == TRANSPOSED || of->shape == DIRECTORY || chance(45))
        return direct_view(of);
    return stored(pointer_into(of));
}

/* The elements on one thread, of an array that is not indefinite. */
view part_view(array *of, const char *thread, bool is_private)
{
    view made = {.of = of,
                 .shape = is_linear(of) ? of->shape : VECTOR,
                 .block = INDEFINITE,
                 .is_part = true,
                 .is_private = is_private};
    made.slack = chance(50) ? below(5) : 0;
    const char *first =
        is_linear(of)
            ? text("&%s[%s * %s]", of->name, grouped(thread), block_size(of, of->block))
            : text("((%sshared %s *)%s + %s)", of->qualifier, of->type->name, of->name, thread);
    made.name = plus(text("(%s)%s", pointer_type(made, ""), first), made.slack);
    return stored(made);
}

static void reserve(view through, term row)
{
    bool is_on_one = through.is_part || through.of->block == INDEFINITE;
    int rows = row.fixed + row.scaled * (is_on_one ? MOST_THREADS : 1) + through.slack + 1;
    if (rows > through.of->rows)
        through.of->rows = rows;
}

/* The pointer, in place of the counter, decides when the loop ends. */
static void end_at_pointer(view pointer, const char *first, const char *sign)
{
    const char *end = text("%s %s %s", first, sign, grouped(times(pointer.stride, loop.trips)));
    bool is_ordered = pointer.block == pointer.of->block && chance(60);
    const char *relation = !is_ordered ? "!=" : *sign == '+' ? "<" : ">";
    loop.condition =
        text("%s %s %s", pointer.name, relation, new_variable(pointer_type(pointer, "$"), end));
    loop.may_skip = false;
}

view stepped_view(array *of, bool may_step_in_body)
{
    if (!is_linear(of))
        return any_view(of);
    view made = pointer_into(of);
    made.stride = loop.is_heavy || chance(70) ? 1 : between(2, 3);
    term end = {NULL, made.stride * (loop.position.fixed + 1), made.stride * loop.position.scaled};
    reserve(made, end);
    const char *first = made.name, *sign = "+";
    if (chance(20)) {
        first = text("%s + (%d + %d * THREADS)", first, end.fixed, end.scaled);
        sign = "-";
    }
    const char *type = pointer_type(made, "$");
    made.name = chance(50) ? new_local(type, first) : new_parameter(type, first);
    const char *step = made.stride == 1 ? text("%s%s%s", made.name, sign, sign)
                                        : text("%s %s= %d", made.name, sign, made.stride);
    if (may_step_in_body && chance(50)) {
        append(&loop.body_end, "        %s;\n", step);
    } else {
        append(&loop.step, ", %s", step);
        if (loop.trips && chance(35))
            end_at_pointer(made, first, sign);
    }
    append(&loop.results, "    keep(%s - (%s));\n    keep(upc_phaseof(%s));\n", made.name, first,
           made.name);
    return made;
}

/* A pointer that the body changes, if `when` holds, perhaps by another name. */
view moving_view(array *of, const char *when)
{
    view made = pointer_into(of);
    const char *second = plus(made.name, 3);
    made.slack += 3;
    const char *name = fresh_name("v"), *target = name;
    append(&loop.locals, "    %s = %s;\n", pointer_type(made, name), made.name);
    if (chance(60)) {
        target = text("*%s_at", name);
        append(&loop.locals, "    %s = hide(&%s);\n", pointer_type(made, target), name);
    }
    append(&loop.body_end, "        if (%s)\n            %s = %s;\n", when, target, second);
    made.name = name;
    return made;
}

static const char *checked(view through, const char *lvalue)
{
    if (!loop.checks_bounds)
        return lvalue;
    return text("%s(%s, %s)", through.is_private ? "IN_PART" : "IN_ARRAY", through.of->name,
                lvalue);
}

/* Of a vector or of records. */
const char *row_of(view through, term row)
{
    if (through.stride)
        return checked(through, text("(*%s)", through.name));
    reserve(through, row);
    return checked(through, chance(90) ? text("%s[%s]", through.name, row.text)
                                       : text("(*(%s + %s))", through.name, grouped(row.text)));
}

const char *element_at(view through, term row, const char *column)
{
    if (through.shape == VECTOR)
        return row_of(through, row);
    if (through.shape == RECORDS) {
        const char *record = row_of(through, row);
        return chance(40) ? text("%s.x", record) : text("%s.y[%s]", record, column);
    }
    reserve(through, row);
    const char *name = through.name;
    switch (through.shape) {
    case FLATTENED:
        return checked(through,
                       text("%s[%s * %d + %s]", name, grouped(row.text), loop.width, column));
    case MATRIX: return checked(through, text("%s[%s][%s]", name, row.text, column));
    case TRANSPOSED: return checked(through, text("%s[%s][%s]", name, column, row.text));
    default: return checked(through, text("%s_rows[%s].data[%s]", name, row.text, column));
    }
}

static const char *any_column(void)
{
    if (!loop.inner.column || chance(15))
        return text("%d", below(loop.width));
    if (loop.inner.outer_column && chance(45))
        return loop.inner.outer_column;
    return plus(loop.inner.column, loop.inner.is_interior ? between(-1, 1) : 0);
}

const char *element_of(view through, term row)
{
    return element_at(through, row, any_column());
}
