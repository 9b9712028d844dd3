/* Statements that work out an irregular index in variables, and then use it. */
#include "loops/nests/nest.h"

static const char *named_index(void)
{
    term index = irregular_index();
    const char *name = local_name("k"), *value = index.text;
    index.text = name;
    return text("int %s = %s;\n%s", name, value, statement_using(index));
}

/* A generator of random numbers, whose state is in a global, a local or behind a pointer. */
static const char *drawn_index(void)
{
    static const char step[] = "* 6364136223846793005u + 1442695040888963407u";
    const char *draw, *name = local_name("k");
    if (wants(HELPERS, 50)) {
        const char *state = global_name("state");
        append(&nest.globals, "static unsigned long %s;\n", state);
        append(&nest.setup, "%s = MYTHREAD;\n", state);
        append(&nest.results, "keep(%s);\n", state);
        draw = text("%s()",
                    define("unsigned long", "", text("return %s = %s %s;", state, state, step)));
    } else {
        const char *state = new_local("unsigned long #", "MYTHREAD");
        append(&nest.function->results, "sum += %s;\n", state);
        draw = has(HELPERS) ? text("%s(&%s)",
                                   define("unsigned long", "unsigned long *v0",
                                          text("*v0 = *v0 %s;\nreturn *v0;", step)),
                                   state)
                            : text("(%s = %s %s)", state, state, step);
    }
    return text("int %s = (%s >> 40) %% %d;\n%s", name, draw, nest.table_size,
                statement_using((term){name, nest.table_size - 1, false}));
}

/* Each iteration finds the next one's index, as in a linked list. */
static const char *carried_index(void)
{
    const char *name = new_local("int #", "0");
    append(&nest.function->results, "sum += %s;\n", name);
    term index = {name, nest.table_size - 1, false};
    const char *use = statement_using(index);
    const char *next = element_of(new_indices("RANDOM", text("%d", nest.table_size)), index);
    return text("%s\n%s = %s;", use, name, next);
}

/* Some of the indices are far out of bounds, and are not used. */
static const char *guarded_index(void)
{
    int size = nest.table_size;
    const char *name = local_name("k");
    term at = linear_index();
    const char *read = element_of(new_indices("OUTLIERS", text("%d", size)), at);
    const char *use = statement_using((term){name, size - 1, false});
    const char *jump = wants(MAY_CONTINUE, 30) ? "continue" : wants(MAY_BREAK, 30) ? "break" : NULL;
    if (jump)
        return text("int %s = %s;\nif (%s >= %d) %s;\n%s", name, read, name, size, jump, use);
    return text("int %s = %s;\nif (%s < %d) {\n%s\n}", name, read, name, size, use);
}

static const char *guarded_quotient(void)
{
    const char *name = local_name("k"), *divisor = expand("$n %% 4");
    term quotient = {text("%d / %s", nest.table_size, name), nest.table_size, false};
    return text("int %s = %s;\nif (%s) {\n%s\n}", name, divisor, name, statement_using(quotient));
}

/* Likewise, with the state in an array within a record. */
static const char *index_from_record_state(void)
{
    const char *tag = global_name("generator"), *name = local_name("k");
    append(&nest.globals, "struct %s { unsigned long s[2]; int turn; };\n", tag);
    const char *state =
        new_local(text("struct %s #", tag), "{{MYTHREAD + 1, 0x9e3779b97f4a7c15u}}");
    append(&nest.function->results, "sum += %s.s[0] + %s.turn;\n", state, state);
    const char *body = chance(50)
                           ? "unsigned long t1 = v0->s[0] ^ v0->s[0] << 23;\nv0->s[0] = v0->s[1];\n"
                             "return v0->s[1] ^= t1 ^ t1 >> 17;"
                           : "v0->turn ^= 1;\nreturn v0->s[v0->turn] += 5 * v0->s[!v0->turn] + 1;";
    const char *draw = define("unsigned long", text("struct %s *v0", tag), body);
    return text("int %s = (%s(&%s) >> 9) %% %d;\n%s", name, draw, state, nest.table_size,
                statement_using((term){name, nest.table_size - 1, false}));
}

static const char *number_for_an_index(void)
{
    return index_from(irregular_index().text).text;
}

static const char *index_from_local_array(void)
{
    const char *name = local_name("k"), *all;
    if (chance(50)) {
        all = text("int %s[3] = {%s", name, number_for_an_index());
        append(&all, ", %s};", number_for_an_index());
    } else {
        all = "";
        append(&nest.function->locals, "int %s[3] = {0};\n", name);
    }
    if (chance(70) || !*all) {
        const char *target = expand("%s[$n %% 3]", name);
        append(&all, "\n%s = %s;", target, number_for_an_index());
    }
    term index = {expand("%s[%s %% 3]", name, grouped(innermost().text)), nest.table_size - 1,
                  false};
    return text("%s\n%s", all, statement_using(index));
}

static const char *index_from_record_copy(void)
{
    static const char *const changes[] = {"", "", "$0.y[1] += $0.x;", "if ($c) $0.y[1] = 3;"};
    array *from = some_array(wants(DEPENDENCES, 50) ? OUTPUT : INPUT);
    if (!from->has_records)
        return named_index();
    const char *name = local_name("t"),
               *row = row_of(from, chance(50) ? irregular_index() : linear_index());
    const char *copy =
        expand("struct record@ %s, $0 = %s;\n%s\n%s = $0;", name, row, ANY_OF(changes), name);
    return text("%s\n%s", copy, statement_using(index_from(text("%s.y[1]", name))));
}

static const char *index_from_switch(void)
{
    static const char *const labels[] = {"case 2:", "default:", "case 0:\ncase 4:", "case 1:"};
    const char *name = local_name("k"), *all = expand("int %s = 0;\nswitch ($n %% 6) {", name);
    for (size_t i = chance(30); i < COUNT_OF(labels); i++) {
        if (chance(20))
            continue;
        append(&all, "\n%s\n%s += %s;", labels[i], name, number_for_an_index());
        if (chance(60))
            append(&all, "\n%s",
                   wants(MAY_CONTINUE, 15) ? "continue;"
                                           : expand(chance(70) ? "break;" : "if ($c) break;"));
    }
    return text("%s\n}\n%s", all, statement_using(index_from(name)));
}

const char *index_and_its_use(void)
{
    static const production ways[] = {{0, 3, NULL, named_index},
                                      {0, 3, NULL, drawn_index},
                                      {0, 2, NULL, carried_index},
                                      {0, 3, NULL, guarded_index},
                                      {0, 1, NULL, guarded_quotient},
                                      {0, 2, NULL, index_from_record_state},
                                      {0, 2, NULL, index_from_local_array},
                                      {0, 2, NULL, index_from_switch},
                                      {RECORDS, 20, NULL, index_from_record_copy}};
    return PRODUCE(ways);
}
