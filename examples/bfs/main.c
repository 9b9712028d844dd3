/* bfs: breadth-first search of a Graph500-style graph that is spread over the ranks.
 *
 *     cc -O2 main.c -o bfs $(pkg-config --cflags --libs upland)
 *     upcrun ./bfs [SCALE [ROOTS]]
 *
 * It generates a graph of 2^SCALE vertices, searches it from each of ROOTS random vertices,
 * validates each search, and prints the edges traversed in a second. The generator's parameters and
 * the validation are Graph500's, but its random numbers are not, so the figures are not official.
 *
 * Read search.h next, then validate.h, whose handler sends. graph.h is sequential C. */
#define _GNU_SOURCE

#include "search.h"
#include "validate.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

/* Collective: the time when the last rank calls it. */
static double seconds_at_barrier(void)
{
    upl_barrier();
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Collective. Returns the seconds that the search took for each edge. */
static double search_and_report(const graph *g, const edge_list *input, vertex root, tree *t,
                                upl_mailbox mailbox)
{
    const double start = seconds_at_barrier();
    search(g, root, t, mailbox);
    const double seconds = seconds_at_barrier() - start;

    const verdict found = validate(g, input, root, t->labels);
    if (found.faults)
        upl_abort(1, "the search from %" PRIu32 " is wrong: %s", root,
                  fault_text((fault)__builtin_ctz(found.faults)));
    uint64_t reached = 0;
    for (vertex i = 0; i < t->count; i++)
        reached += t->labels[i].parent != NO_VERTEX;
    reached = upl_reduce_u64(reached, UPL_ADD);
    if (upl_rank() == 0)
        printf("root %" PRIu32 ": %" PRIu64 " vertices, %" PRIu64 " edges, %" PRId32
               " levels, valid; %.3g s\n",
               root, reached, found.edges, t->level - 1, seconds);
    return seconds / (double)found.edges;
}

static int number_in(const char *text, int most)
{
    char *end;
    const long number = strtol(text, &end, 10);
    if (*end || number < 1 || number > most)
        upl_abort(2, "usage: bfs [SCALE [ROOTS]]; \"%s\" is not a number from 1 to %d", text, most);
    return (int)number;
}

int main(int argc, char **argv)
{
    upl_check(upl_init());
    if (argc > 3)
        upl_abort(2, "usage: bfs [SCALE [ROOTS]]");
    const int scale = argc > 1 ? number_in(argv[1], LARGEST_SCALE) : 16;
    const int wanted = argc > 2 ? number_in(argv[2], 1 << 20) : 8;

    const edge_list input = kronecker_share(scale, upl_rank(), upl_ranks());
    const double start = seconds_at_barrier();
    const graph g = construct(scale, &input);
    const double seconds = seconds_at_barrier() - start;
    if (upl_rank() == 0)
        printf("graph of %" PRIu64 " vertices and %" PRIu64 " edges; built in %.3g s\n",
               UINT64_C(1) << scale, (uint64_t)EDGE_FACTOR << scale, seconds);

    tree t = tree_create(&g);
    const upl_mailbox mailbox = mailbox_for_searches(&t);
    int roots = 0;
    double seconds_per_edge = 0; /* summed over the roots */
    for (uint64_t i = 0; roots < wanted && i < UINT64_C(1) << scale; i++) {
        const vertex root = candidate_root(i, scale);
        if (upl_reduce_u32(has_neighbours(&g, root), UPL_OR)) {
            seconds_per_edge += search_and_report(&g, &input, root, &t, mailbox);
            roots++;
        }
    }
    if (upl_rank() == 0)
        printf("%.3g edges a second, the harmonic mean of %d searches\n", roots / seconds_per_edge,
               roots);

    upl_mailbox_free(mailbox);
    tree_destroy(&t);
    graph_destroy(&g);
    free(input.edges);
    return 0;
}
