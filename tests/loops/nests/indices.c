/* Indices, linear and irregular, with their bounds. */
#include "loops/nests/nest.h"

enum { LARGEST_PRODUCT = 40000 };

void add_counter(term counter)
{
    if (nest.scope.counter_count == MOST_COUNTERS)
        start_again();
    nest.scope.counters[nest.scope.counter_count++] = counter;
}

term innermost(void)
{
    int count = nest.scope.counter_count;
    return count > 0 ? nest.scope.counters[count - 1] : (term){"0", 0, false};
}

/* Not global. */
term folded(term index)
{
    if (!index.is_global)
        return index;
    return (term){chance(50) ? text("%s / THREADS", grouped(index.text))
                             : text("%s %% %d", grouped(index.text), index.most + 1),
                  index.most, false};
}

static term shifted(term index, int distance)
{
    if (!wants(HELPERS, 40))
        return (term){plus(index.text, distance), index.most + distance, index.is_global};
    const char *body = chance(50) ? "return i0 + i1;" : "i0 += i1;\nreturn i0;";
    return (term){text("%s(%s, %d)", define("int", "int i0, int i1", body), index.text, distance),
                  index.most + distance, index.is_global};
}

static term row_major(term row, term column)
{
    int width = column.most + between(1, 2);
    if (column.is_global || (long)width * (row.most + 1) > LARGEST_PRODUCT)
        return column;
    return (term){text("%s + %s", times(width, row.text), column.text), width * (row.most + 1) - 1,
                  row.is_global};
}

term linear_index(void)
{
    int count = nest.scope.counter_count;
    term x = innermost(), other = count > 1 ? nest.scope.counters[below(count - 1)] : x;
    switch (below(count > 1 ? 20 : 14)) {
    case 0:
    case 1: return shifted(x, between(1, 3));
    case 2:
        return x.most > LARGEST_PRODUCT ? x : (term){times(2, x.text), 2 * x.most + 1, x.is_global};
    case 3:
        x.text =
            text("%d%s - 1 - %s", x.most + 1, x.is_global ? " * THREADS" : "", grouped(x.text));
        return x;
    case 4: return chance(50) ? (term){"3", 3, false} : shifted(x, between(4, 70));
    case 14:
    case 15: return other;
    case 16:
        return (term){text("%s + %s", other.text, x.text), other.most + x.most + 1,
                      other.is_global || x.is_global};
    case 17:
    case 18:
    case 19: return row_major(other, x);
    default: return x;
    }
}

/* Into a table, from any number whose magnitude fits a long. */
term index_from(const char *number)
{
    return (term){text("(unsigned long)(long)%s %% %d", grouped(number), nest.table_size),
                  nest.table_size - 1, false};
}

static term looked_up(term at)
{
    bool is_global = chance(50);
    array *indices =
        new_indices("RANDOM", text("%d%s", nest.table_size, is_global ? " * THREADS" : ""));
    return (term){element_of(indices, at), nest.table_size - 1, is_global};
}

static term hashed(term x)
{
    if (!wants(HELPERS, 60))
        return index_from(text("%s * 2654435761u >> 7", grouped(x.text)));
    const char *hash = define("unsigned long", "unsigned long i0",
                              "i0 = (i0 + MYTHREAD) * 0x9e3779b97f4a7c15u;\n"
                              "i0 ^= i0 >> 29;\nreturn i0 >> 20;");
    return index_from(text("%s(%s)", hash, x.text));
}

term irregular_index(void)
{
    if (wants(DEPENDENCES, 15))
        return index_from(element_of(some_array(OUTPUT), linear_index()));
    switch (below(8)) {
    case 0:
    case 1: return hashed(innermost());
    case 2:
    case 3: return looked_up(looked_up(linear_index()));
    default: return looked_up(linear_index());
    }
}
