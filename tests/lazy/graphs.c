/* Seeded random graphs, demanded by many threads at once, against serial evaluation. A graph's
 * nodes are spread over four tables: dense and hashed, with eager and lazy claims. */
#include "lazy/tables.h"

#include <string.h>

enum { NODES = 3000, TABLES = 4, MOST_CHILDREN = 4, THREADS_DEMANDING = 6, GRAPHS = 60 };

typedef enum habit { PLAIN, YIELDS, PAUSES, SPARKS_CELL, SPARKS_SCOPED, TAIL, FAILS } habit;

typedef struct node {
    size_t children[MOST_CHILDREN], child_count;
    int table;
    habit habit;
    uint64_t value; /* 0 if it fails */
    atomic_int runs;
} node;

static node graph[NODES];
static upl_memo *tables[TABLES];
static uint64_t graph_seed;
static atomic_int results_made;

static bool is_hashed(int table)
{
    return table / 2;
}

static upl_claim claim_of(int table)
{
    return table % 2 ? UPL_CLAIM_LAZY : UPL_CLAIM_EAGER;
}

static uint64_t combine(uint64_t value, uint64_t child)
{
    value += child;
    return random_next(&value) | 1;
}

static habit draw_habit(uint64_t *seed, size_t index)
{
    uint64_t draw = random_below(seed, 40);
    if (index > NODES - 500 && random_below(seed, 200) == 0)
        return FAILS;
    return draw < FAILS && index > 0 ? (habit)draw : PLAIN;
}

/* Children come before their parents, so one pass also evaluates it. */
static void make_graph(uint64_t seed)
{
    graph_seed = seed;
    uint64_t reach = 2 + random_below(&seed, 200), table_choices = 1 + random_below(&seed, TABLES);
    uint64_t first_table = random_below(&seed, TABLES);
    memset(graph, 0, sizeof graph);
    for (size_t i = 0; i < NODES; i++) {
        node *each = &graph[i];
        each->table = (int)((first_table + random_below(&seed, table_choices)) % TABLES);
        each->habit = draw_habit(&seed, i);
        each->value = each->habit == FAILS ? 0 : i + 1;
        each->child_count = i == 0 ? 0 : 1 + random_below(&seed, MOST_CHILDREN);
        for (size_t c = 0; c < each->child_count; c++) {
            size_t child = each->children[c] = i - 1 - random_below(&seed, i < reach ? i : reach);
            each->value =
                each->value && graph[child].value ? combine(each->value, graph[child].value) : 0;
        }
        if (each->habit == TAIL) {
            each->table = graph[each->children[0]].table;
            each->value = each->value ? graph[each->children[0]].value : 0;
        }
    }
}

static upl_status demand(void *index, void *value)
{
    int table = graph[(size_t)index].table;
    if (is_hashed(table))
        return upl_memo_get_hashed(tables[table], &index, sizeof index, value, sizeof(uint64_t));
    return get(tables[table], (size_t)index, value);
}

static void spark(size_t index)
{
    int table = graph[index].table;
    if (is_hashed(table))
        upl_memo_spark_hashed(tables[table], &index, sizeof index);
    else
        upl_memo_spark(tables[table], index);
}

static upl_status demand_children(const node *parent, uint64_t *values)
{
    size_t first = parent->habit == TAIL, last = parent->child_count - 1;
    size_t end = parent->child_count - (parent->habit == SPARKS_SCOPED);
    upl_spark scoped;
    if (parent->habit == SPARKS_CELL)
        spark(parent->children[last]);
    if (parent->habit == SPARKS_SCOPED)
        upl_spark_begin(&scoped, demand, (void *)parent->children[last], &values[last]);

    upl_status status = UPL_OK;
    for (size_t c = first; c < end && status == UPL_OK; c++)
        status = demand((void *)parent->children[c], &values[c]);
    if (parent->habit != SPARKS_SCOPED)
        return status;
    if (status == UPL_OK)
        return upl_spark_demand(&scoped);
    upl_spark_discard(&scoped);
    return status;
}

DENSE(evaluate)
{
    node *self = &graph[index];
    self->runs++;
    uint64_t values[MOST_CHILDREN] = {0}, value = index + 1;
    upl_status status = demand_children(self, values);
    if (self->habit == YIELDS)
        sched_yield();
    if (status == UPL_OK && self->habit == PAUSES)
        status = upl_pause();
    if (status != UPL_OK || self->habit == FAILS)
        return status != UPL_OK ? status : upl_fail("node %zu", index);
    if (self->habit == TAIL && is_hashed(self->table))
        return upl_memo_tail_hashed(table, &self->children[0], sizeof(size_t));
    if (self->habit == TAIL)
        return upl_memo_tail(table, self->children[0]);

    for (size_t c = 0; c < self->child_count; c++)
        value = combine(value, values[c]);
    results_made++;
    return give(result, value);
}

static upl_status evaluate_hashed(upl_memo *table, const void *key, UNUSED size_t key_size,
                                  void *result, void *context)
{
    return evaluate(table, *(const size_t *)key, result, context);
}

static void check_node(size_t index)
{
    uint64_t value = 0;
    upl_status status = demand((void *)index, &value);
    if (status != (graph[index].value ? UPL_OK : UPL_ERR_FAILED) || value != graph[index].value)
        fail_msg("graph %d, node %zu: status %d, %s", (int)graph_seed, index, status,
                 upl_error_message());
}

static void demand_some(int number)
{
    uint64_t seed = graph_seed * THREADS_DEMANDING + (uint64_t)number;
    for (size_t part = 1; part <= 10; part++)
        check_node(part * (NODES / 10) - 1 - random_below(&seed, NODES / 10));
}

TEST(every_value_is_the_serial_one_and_eager_functions_run_once)
{
    for (uint64_t seed = 1; seed <= GRAPHS; seed++) {
        make_graph(seed);
        releases = results_made = 0;
        assert_ok(upl_pool_set_size(1 + (int)seed % 3));
        for (int t = 0; t < TABLES; t++) {
            upl_memo_options options = {sizeof(uint64_t), claim_of(t), NULL, count_release, NULL};
            assert_ok(is_hashed(t) ? upl_memo_create_hashed(evaluate_hashed, &options, &tables[t])
                                   : upl_memo_create(NODES, evaluate, &options, &tables[t]));
        }
        run_together(THREADS_DEMANDING, demand_some);

        for (size_t i = 0; i < NODES; i++)
            check_node(i);
        for (int t = 0; t < TABLES; t++)
            upl_memo_stop(tables[t]);
        for (int t = 0; t < TABLES; t++)
            upl_memo_destroy(tables[t]);
        for (size_t i = 0; i < NODES; i++)
            assert_true(graph[i].runs == 1 || claim_of(graph[i].table) == UPL_CLAIM_LAZY);
        assert_int_equal(releases, results_made);
    }
    assert_true(COUNTED(frames_squeezed) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_is_the_serial_one_and_eager_functions_run_once),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
