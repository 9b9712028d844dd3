/* The statements in a loop's body. Each has a whole line, and stands in a block. */
#include "loops/nests/nest.h"

static const char *update_of(const char *target)
{
    static const production updates[] = {
        {0, 8, " += $n", NULL},
        {0, 2, " -= $n", NULL},
        {HEADROOM, 2, " -= $i", NULL},
        {0, 3, "++", NULL},
        {0, 1, "--", NULL},
        {0, 1, " /= $n + 1", NULL},
        {INTEGERS, 4, " ^= $n", NULL},
        {INTEGERS, 1, " |= $n", NULL},
        {INTEGERS, 1, " &= $n", NULL},
        {INTEGERS, 1, " >>= 1", NULL},
        {WRAPPING, 2, " *= 2 * $n + 1", NULL},
        {HEADROOM, 2, " += $n / 3.0", NULL},
    };
    return text("%s%s;", target, PRODUCE(updates));
}

static const char *regular_update(void)
{
    return update_of(any_output());
}

static const char *irregular_update(void)
{
    return update_of(irregular_output());
}

/* One that is likely to use that index. */
const char *statement_using(term index)
{
    add_counter(index);
    if (wants(FETCHES, 70))
        return fetching_atomic();
    if (chance(40))
        return any_statement();
    if (chance(30))
        return text("sum = 31 * sum + (long)%s;", element_of(some_array(INPUT), index));
    const char *target = element_of(some_array(OUTPUT), index);
    return chance(50) ? update_of(target) : expand("%s = $v;", target);
}

static const char *call_with_results(void)
{
    const char *low = local_name("k"), *high = local_name("k");
    const char *helper =
        define("void", "int k0, int *k1, int *k2",
               "*k1 = k0 % 16;\nif (k0 < 16) {\n*k2 = 0;\nreturn;\n}\n*k2 = k0 / 16;");
    const char *call = expand("%s($n, &%s, &%s)", helper, low, high);
    return text("int %s, %s;\n%s;\nsum += %s;\n%s", low, high, call, high,
                statement_using((term){low, 15, false}));
}

static const char *row_address(array *of)
{
    return text("&%s", direct_row(of, folded(linear_index())));
}

static const char *call_of_swap(void)
{
    array *of = some_array(OUTPUT);
    const char *type = pointer_type(of), *first = row_address(of), *second = row_address(of);
    const char *helper =
        define("void", text("%s, %s", declarator(type, "v0"), declarator(type, "v1")),
               text("%s t2 = *v0;\n*v0 = *v1;\n*v1 = t2;", element_type(of)));
    return text("%s(%s, %s);", helper, first, second);
}

/* The library's own transfers must see, and be seen by, the nest's accesses. */
static const char *library_transfer(void)
{
    array *of = some_array(OUTPUT);
    if (of->is_private || of->has_records)
        return expand("$o = $v;");
    const char *address = row_address(of);
    return chance(50) ? expand("$T $0;\nupc_memget(&$0, %s, sizeof $0);\nsum += (long)$0;", address)
                      : expand("$T $0 = $n;\nupc_memput(%s, &$0, sizeof $0);", address);
}

static const char *record_copy(void)
{
    array *to = some_array(OUTPUT);
    if (!to->has_records)
        return regular_update();
    array *from = wants(DEPENDENCES, 50) ? to : twin_of(to);
    const char *target = row_of(to, wants(SCATTERS, 50) ? irregular_index() : linear_index());
    return text("%s = %s;", target,
                row_of(from, wants(GATHERS, 50) ? irregular_index() : linear_index()));
}

static const char *outlined_statement(void)
{
    return text("sum += %s;", outline_statement(any_statement));
}

/* No thread may leave a upc_forall early. */
static const char *long_jump(void)
{
    if (nest.scope.own.text)
        return expand("if ($n > 127) longjmp(escape, 1);\n$s");
    const char *jump =
        chance(50) ? "longjmp(escape, 1)" : text("%s()", define("void", "", "longjmp(escape, 1);"));
    return expand(chance(50) ? "$s\nif ($r) %s;" : "if ($r) %s;\n$s", jump);
}

const char *any_statement(void)
{
    static const production statements[] = {
        {0, 10, "$o = $v;", NULL},
        {0, 4, NULL, regular_update},
        {0, 3, "sum += (long)($v);", NULL},
        {0, 2, "sum = 31 * sum + (long)$i;", NULL},
        {DEPENDENCES, 8, "$o = $o + $n;", NULL},
        {DEPENDENCES, 3, "$s\nsum = 31 * sum + (long)$o;", NULL},
        {DEPENDENCES, 1, "sum = 31 * sum + (long)($o += $n);", NULL},
        {RECORDS, 4, NULL, record_copy},
        {GATHERS, 16, NULL, index_and_its_use},
        {SCATTERS, 20, NULL, irregular_update},
        {SCATTERS, 5, "$t = $v;", NULL},
        {SCATTERS, 12, NULL, index_and_its_use},
        {FETCHES, 20, NULL, index_and_its_use},
        {SCATTERS, 1, "sum = 31 * sum + (long)$t++;", NULL},
        {SCATTERS | DEPENDENCES, 8, "$s\nsum = 31 * sum + (long)$t;", NULL},
        {ATOMICS, 30, NULL, plain_atomic},
        {FETCHES, 40, NULL, fetching_atomic},
        {HELPERS, 2, NULL, call_with_results},
        {HELPERS | DEPENDENCES, 3, NULL, call_of_swap},
        {OUTLINING, 12, NULL, outlined_statement},
        {CONDITIONS, 8, "if ($c) {\n$s\n}", NULL},
        {CONDITIONS, 4, "if ($c) {\n$s\n} else {\n$s\n}", NULL},
        {CONDITIONS, 1, "switch ($n % 3) {\ncase 0: {\n$s\n}\nbreak;\ncase 1: {\n$s\n}\n}", NULL},
        {CONDITIONS | MAY_CONTINUE, 3, "if ($c) continue;\n$s", NULL},
        {ASSERTS, 8, "assert($i < 100);\n$s", NULL},
        {ASSERTS, 4, "$s\nif ($n < 0) exit(3);", NULL},
        {ASSERTS, 3, "if ($n > 127) give_up();\n$s", NULL},
        {ASSERTS, 2, "if ($n > 127) {\nfputs(\"too large\", stderr);\nabort();\n}\n$s", NULL},
        {EXITS | MAY_BREAK, 6, "if ($r) break;\n$s", NULL},
        {EXITS | MAY_BREAK, 6, "$s\nif ($r) break;", NULL},
        {EXITS | MAY_BREAK, 2, "if ($r) {\n$s\nbreak;\n}\n$s", NULL},
        {EXITS | MAY_CONTINUE, 3, "$s\nif ($c) continue;\n$s", NULL},
        {EXITS | MAY_RETURN, 4, "$s\nif ($r) return sum + $n;", NULL},
        {EXITS | MAY_RETURN, 4, "if ($r) goto done;\n$s", NULL},
        {EXITS, 1, "if ($c) goto $0;\n{\n$s\n}\n$0:;", NULL},
        {LONG_JUMPS, 16, NULL, long_jump},
        {STATEMENT_EXPRESSIONS, 3, "(void)({\n$s\n0;\n});", NULL},
        {STATEMENT_EXPRESSIONS | MAY_CONTINUE, 3, "$o = ({ if ($c) continue; $v; });", NULL},
        {STATEMENT_EXPRESSIONS | MAY_BREAK, 3, "$o = ({ if ($r) break; $v; });", NULL},
        {STATEMENT_EXPRESSIONS | MAY_RETURN, 1, "$o = ({ if ($r) return 1; $v; });", NULL},
        {OBSTACLES, 2, "$s\nif ($r) upc_fence;", NULL},
        {OBSTACLES, 3, "$s\nkeep($n);", NULL},
        {OBSTACLES, 6, NULL, library_transfer},
        {OBSTACLES, 8, NULL, outlined_statement},
    };
    return PRODUCE(statements);
}
