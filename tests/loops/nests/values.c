/* Elements, numbers and conditions. None has a side effect that the nest could notice. */
#include "loops/nests/nest.h"

const char *any_input(void)
{
    term index = wants(GATHERS, 55) ? irregular_index() : linear_index();
    return element_of(some_array(INPUT), index);
}

const char *any_output(void)
{
    if (nest.scope.own.text && chance(75))
        return element_of(some_array(OWNED), nest.scope.own);
    term index = linear_index();
    return element_of(some_array(OUTPUT), index);
}

const char *irregular_output(void)
{
    term index = irregular_index();
    return element_of(some_array(OUTPUT), index);
}

static const char *from_counter(void)
{
    return text("(int)(%s & 127)", grouped(innermost().text));
}

static const char *call_helper(void)
{
    static const char *const bodies[] = {
        "return i0 > i1 ? i0 : i1;",
        "return i0 < i1 ? i0 : i1;",
        "if (i0 > i1) return i0 - i1;\nif (i0 == i1) return 7;\nreturn i1 - i0;",
        "int v2 = i0;\nif (v2 < 20) v2 = 20;\nelse if (v2 > i1) v2 = i1;\nreturn v2;",
        "while (i1) {\nint v2 = i0 % i1;\ni0 = i1;\ni1 = v2;\n}\nreturn i0;",
        "for (int i2 = 0; i2 < 7; i2++) if (i0 >> i2 & i1 & 1) return i2;\nreturn i1;",
        "return i1 ? #(i1, i0 % i1) : i0;",
        "switch (i0 % 3) {\ncase 0: return i1;\ncase 1: i0 /= 2;\n}\nreturn i0;",
        "assert(i0 >= 0);\nreturn (i0 + i1) / 2;",
        "return i1 ? i0 / i1 : 0;"};
    return expand("%s($n, $n)", define("int", "int i0, int i1", ANY_OF(bodies)));
}

/* The order of two such calls does not matter, but their number does. */
static const char *call_counting_helper(void)
{
    const char *calls = global_name("calls");
    append(&nest.globals, "static unsigned %s;\n", calls);
    append(&nest.setup, "%s = 0;\n", calls);
    append(&nest.results, "keep(%s);\n", calls);
    return expand("%s($n)", define("int", "int i0", text("%s += i0 + 1;\nreturn i0;", calls)));
}

/* Likewise, with a count in memory that nothing else uses. */
static const char *count_in_memory(void)
{
    array *counts = new_array(OUTPUT, int_type);
    counts->is_reserved = true;
    return expand("(%s += $n, $n)", element_of(counts, linear_index()));
}

static const char *call_helper_that_writes(void)
{
    return outline_value(count_in_memory);
}

/* The helper's global has the name of one of the caller's variables. */
static const char *call_helper_with_hidden_global(void)
{
    const char *name = global_name("g");
    append(&nest.globals, "static int %s = 40;\n", name);
    append(&nest.function->locals, "int %s = 3;\n", name);
    const char *helper = define("int", "int i0", text("return i0 / 2 + %s;", name));
    return expand("(%s($n) + %s)", helper, name);
}

static const char *outlined_number(void)
{
    return outline_value(small_number);
}

const char *small_number(void)
{
    static const production numbers[] = {
        {0, 30, "(int)$i", NULL},
        {0, 6, NULL, from_counter},
        {0, 3, "5", NULL},
        {DEPENDENCES, 10, "(int)((long)$o & 127)", NULL},
        {DEPENDENCES | GATHERS, 8, "(int)((long)$t & 127)", NULL},
        {HELPERS, 12, NULL, call_helper},
        {HELPERS, 2, NULL, call_counting_helper},
        {HELPERS, 2, NULL, call_helper_with_hidden_global},
        {OUTLINING, 14, NULL, outlined_number},
        {OUTLINING, 3, NULL, call_helper_that_writes},
        {MATH, 4, "(int)sqrt($i)", NULL},
        {MATH, 3, "(int)fmax($i, $n)", NULL},
        {MATH, 3, "abs($n - 50)", NULL},
        {MATH, 3, "declared_const($n)", NULL},
        {MATH, 3, "declared_pure($n)", NULL},
        {CONDITIONS, 6, "($c ? $n : $n)", NULL},
        {STATEMENT_EXPRESSIONS, 6, "({ int $0 = $n, $1 = $n; $0 > $1 ? $0 : $1; })", NULL},
        {STATEMENT_EXPRESSIONS, 4, "({ int $0 = $n; if ($0 & 1) $0 = $n; $0; })", NULL},
        {STATEMENT_EXPRESSIONS | ASSERTS, 6, "({ int $0 = $n; assert($0 < 128); $0; })", NULL},
    };
    return PRODUCE(numbers);
}

const char *any_value(void)
{
    static const production values[] = {{0, 3, "$i", NULL},
                                        {0, 4, "$n", NULL},
                                        {0, 2, "$n + $i", NULL},
                                        {0, 1, "3 * $n + $n", NULL}};
    return PRODUCE(values);
}

static const char *test_of_counter(void)
{
    term x = innermost();
    return chance(50) ? text("%s %% %d == 1", grouped(x.text), between(2, 5))
                      : text("%s > %d", x.text, below(x.most + 1));
}

const char *any_condition(void)
{
    static const production conditions[] = {{0, 6, "$i < 60", NULL},
                                            {0, 4, NULL, test_of_counter},
                                            {0, 1, "$n > 30 && $n < 80", NULL},
                                            {0, 1, "$n < 20 || $n > 70", NULL},
                                            {DEPENDENCES, 3, "$o > 50", NULL}};
    return PRODUCE(conditions);
}

const char *rare_condition(void)
{
    term x = innermost();
    if (chance(35))
        return text("%s == %d", grouped(x.text), below(x.most + 2));
    return expand("$n %s && %s >= %d", x.most > 100 ? "== 77" : "> 85", grouped(x.text),
                  below(x.most + 1));
}
