/* The example's generator, search and validation, on every rank of a job. */
#include "support/ranks.h"

#include "bfs/validate.h"

#include <math.h>

enum { SCALE = 10, VERTICES = 1 << SCALE, EDGES = EDGE_FACTOR * VERTICES };

TEST(the_labels_are_permuted)
{
    for (int scale = 1; scale <= SCALE; scale++) {
        bool is_taken[VERTICES] = {0};
        for (vertex v = 0; v < 1U << scale; v++) {
            const vertex image = permute(v, scale);
            assert_in_range(image, 0, (1U << scale) - 1);
            assert_false(is_taken[image]);
            is_taken[image] = true;
        }
    }
    /* Unpermuted, the lower half of the vertices would have 76% of the edges. */
    int in_lower_half = 0;
    for (uint64_t i = 0; i < EDGES; i++)
        in_lower_half += kronecker_edge(i, 20).from < 1 << 19;
    assert_in_range(in_lower_half, EDGES * 47 / 100, EDGES * 53 / 100);
}

TEST(every_bit_of_an_edge_has_graph500s_probabilities)
{
    vertex unpermuted[VERTICES];
    for (vertex v = 0; v < VERTICES; v++)
        unpermuted[permute(v, SCALE)] = v;
    static const double wanted[2][2] = {{0.57, 0.19}, {0.19, 0.05}};
    for (int bit = 0; bit < SCALE; bit++) {
        double found[2][2] = {0};
        for (uint64_t i = 0; i < EDGES; i++) {
            const edge e = kronecker_edge(i, SCALE);
            found[unpermuted[e.from] >> bit & 1][unpermuted[e.to] >> bit & 1] += 1.0 / EDGES;
        }
        for (int i = 0; i < 4; i++)
            assert_true(fabs(found[i / 2][i % 2] - wanted[i / 2][i % 2]) < 0.015);
    }
}

/* Relaxes every edge until nothing changes. Returns the number in the root's component. */
static uint64_t find_distances(const edge_list *all, vertex root, int32_t distances[VERTICES])
{
    for (vertex v = 0; v < VERTICES; v++)
        distances[v] = v == root ? 0 : -1;
    uint64_t within;
    bool has_changed;
    do {
        within = has_changed = 0;
        for (size_t i = 0; i < 2 * all->count; i++) {
            const edge e = all->edges[i / 2];
            const int32_t near = distances[i % 2 ? e.from : e.to];
            int32_t *far = &distances[i % 2 ? e.to : e.from];
            within += near >= 0;
            if (near >= 0 && (*far < 0 || *far > near + 1)) {
                *far = near + 1;
                has_changed = true;
            }
        }
    } while (has_changed);
    return within / 2;
}

TEST(the_levels_are_the_distances)
{
    const edge_list all = kronecker_share(SCALE, 0, 1);
    const edge_list own = kronecker_share(SCALE, upl_rank(), upl_ranks());
    assert_int_equal(all.count, EDGES);
    const graph g = construct(SCALE, &own);
    assert_int_equal(upl_reduce_u32(g.count, UPL_ADD), VERTICES);
    tree t = tree_create(&g);
    const upl_mailbox mailbox = mailbox_for_searches(&t);
    const vertex roots[] = {permute(0, SCALE), permute(VERTICES - 1, SCALE), 0, VERTICES - 1};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        int32_t distances[VERTICES];
        const uint64_t edges = find_distances(&all, roots[i], distances);
        search(&g, roots[i], &t, mailbox);
        for (vertex v = 0; v < g.count; v++)
            assert_int_equal(t.labels[v].level, distances[g.first + v]);
        const verdict found = validate(&g, &own, roots[i], t.labels);
        assert_int_equal(found.faults, 0);
        assert_int_equal(found.edges, edges);
    }
    upl_mailbox_free(mailbox);
    tree_destroy(&t);
    graph_destroy(&g);
    free(all.edges);
    free(own.edges);
}

/*     0 - 7 - 3 - 4     2 - 6     1
 *      \ /
 *       5                             */
static edge small_graph[] = {{0, 7}, {5, 0}, {5, 7}, {3, 7}, {3, 4}, {4, 3}, {4, 4}, {2, 6}};

typedef struct change {
    vertex vertex;
    label label;
} change;

/* Of the right tree from vertex 0, with some labels changed. */
static verdict verdict_with(const change *changes, size_t count)
{
    const label none = {NO_VERTEX, -1};
    label labels[8] = {{0, 0}, none, none, {7, 2}, {3, 3}, {0, 1}, none, {0, 1}};
    for (size_t i = 0; i < count; i++)
        labels[changes[i].vertex] = changes[i].label;
    const graph g = graph_part(3, upl_rank(), upl_ranks());
    const edge_list input = {small_graph, upl_rank() == 0 ? COUNT_OF(small_graph) : 0, 0};
    return validate(&g, &input, 0, labels + g.first);
}

#define assert_only_fault(fault, ...)                                                              \
    do {                                                                                           \
        const change changes[] = {__VA_ARGS__};                                                    \
        assert_int_equal(verdict_with(changes, COUNT_OF(changes)).faults, 1U << (fault));          \
    } while (0)

TEST(validation_finds_a_breach_of_each_rule)
{
    const verdict right = verdict_with(NULL, 0);
    assert_int_equal(right.faults, 0);
    assert_int_equal(right.edges, 7);

    assert_only_fault(BAD_ROOT, {0, {7, 0}});
    assert_only_fault(BAD_PARENT_LEVEL, {3, {4, 2}});              /* a cycle */
    assert_only_fault(BAD_PARENT_LEVEL, {2, {6, 1}}, {6, {2, 2}}); /* one apart from the root */
    assert_only_fault(BAD_PARENT_LEVEL, {4, {4, 3}});              /* its own parent, by a loop */
    assert_only_fault(BAD_PARENT_LEVEL, {4, {3, 2}});
    assert_only_fault(LEVEL_SKIPPED, {5, {7, 2}}); /* a tree, but not breadth first */
    assert_only_fault(COMPONENT_NOT_SPANNED, {4, {NO_VERTEX, -1}});
    assert_only_fault(NO_EDGE_TO_PARENT, {3, {5, 2}});
    assert_only_fault(NO_EDGE_TO_PARENT, {1, {0, 1}});
    assert_only_fault(NO_EDGE_TO_PARENT, {4, {1000, 3}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_labels_are_permuted),
        cmocka_unit_test(every_bit_of_an_edge_has_graph500s_probabilities),
        cmocka_unit_test(the_levels_are_the_distances),
        cmocka_unit_test(validation_finds_a_breach_of_each_rule),
    };
    ranks_join();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
