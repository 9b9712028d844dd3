/* Graph500's Kronecker graph, and one rank's part of it and of a search, in private memory. */
#ifndef BFS_GRAPH_H
#define BFS_GRAPH_H

#include <upland/upland.h>

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A graph has 2^scale vertices, and EDGE_FACTOR times as many undirected edges. */
enum { EDGE_FACTOR = 16, LARGEST_SCALE = 31 };

typedef uint32_t vertex;

#define NO_VERTEX UINT32_MAX

typedef struct edge {
    vertex from, to;
} edge;

static inline void *resize(void *array, size_t count, size_t size)
{
    array = realloc(array, (count + 1) * size);
    if (!array)
        upl_abort(1, "no memory for %zu elements of %zu bytes", count, size);
    return array;
}

/* ---- The edges ---- */

/* The number at any position of SplitMix64's sequence. */
static inline uint64_t random_at(uint64_t position)
{
    uint64_t x = (position + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/* A fixed permutation of the vertices: each step can be undone, modulo 2^scale. */
static inline vertex permute(uint64_t v, int scale)
{
    for (uint64_t round = 0; round < 3; round++) {
        v = (v * (random_at(~round) | 1) + round + 1) & ((UINT64_C(1) << scale) - 1);
        v ^= v >> (scale + 1) / 2;
    }
    return (vertex)v;
}

/* Descends into a quadrant of the adjacency matrix for each bit of the two ends. An edge depends
 * only on its number, so any rank can make it, and the graph is the same for any number of them. */
static inline edge kronecker_edge(uint64_t number, int scale)
{
    enum { A = 57, B = 19, C = 19 }; /* percent; the last quadrant has the other 5 */
    uint64_t from = 0, to = 0;
    for (int bit = 0; bit < scale; bit++) {
        const uint64_t draw = (random_at(number * LARGEST_SCALE + (uint64_t)bit) >> 32) * 100 >> 32;
        const bool is_lower = draw >= A + B;
        from = from << 1 | is_lower;
        to = to << 1 | ((draw >= A) ^ is_lower ^ (draw >= A + B + C));
    }
    return (edge){permute(from, scale), permute(to, scale)};
}

/* Every vertex once, in an order that has nothing to do with its degree. */
static inline vertex candidate_root(uint64_t number, int scale)
{
    return permute(permute(number, scale), scale);
}

typedef struct edge_list {
    edge *edges;
    size_t count, capacity;
} edge_list;

static inline void edge_list_append(edge_list *list, const edge *edges, size_t count)
{
    if (list->count + count > list->capacity) {
        list->capacity = 2 * (list->count + count);
        list->edges = resize(list->edges, list->capacity, sizeof(edge));
    }
    memcpy(list->edges + list->count, edges, count * sizeof(edge));
    list->count += count;
}

/* One of `shares` parts of the graph's edges, which include loops and repeats. */
static inline edge_list kronecker_share(int scale, int share, int shares)
{
    const uint64_t all = (uint64_t)EDGE_FACTOR << scale;
    edge_list list = {0};
    for (uint64_t number = (uint64_t)share; number < all; number += (uint64_t)shares) {
        const edge made = kronecker_edge(number, scale);
        edge_list_append(&list, &made, 1);
    }
    return list;
}

/* ---- A rank's part of the graph ---- */

enum { PREFETCH_DISTANCE = 512 }; /* neighbours */

/* Each rank owns a range of vertices, and has their neighbours in compressed sparse rows. Its
 * arrays are indexed by a vertex less `first`. */
typedef struct graph {
    int scale, ranks;
    vertex first, count;
    size_t *starts; /* of each vertex's neighbours, and the end of the last's */
    vertex *neighbours;
} graph;

static inline int owner_of(const graph *g, vertex v)
{
    return (int)((uint64_t)v * (uint64_t)g->ranks >> g->scale);
}

static inline bool owns(const graph *g, vertex v)
{
    return v - g->first < g->count;
}

/* With no neighbours yet. */
static inline graph graph_part(int scale, int rank, int ranks)
{
    const int64_t vertices = INT64_C(1) << scale;
    const int64_t first = (vertices * rank + ranks - 1) / ranks;
    const int64_t end = (vertices * (rank + 1) + ranks - 1) / ranks;
    return (graph){scale, ranks, .first = (vertex)first, .count = (vertex)(end - first)};
}

/* A counting sort of the edges that lead from the part's vertices. */
static inline void graph_set_neighbours(graph *g, const edge_list *list)
{
    g->starts = resize(NULL, g->count + 1, sizeof *g->starts);
    g->neighbours = resize(NULL, list->count + PREFETCH_DISTANCE, sizeof *g->neighbours);
    memset(g->starts, 0, (g->count + 1) * sizeof *g->starts);
    for (size_t i = 0; i < list->count; i++)
        g->starts[list->edges[i].from - g->first]++;
    for (vertex i = 0; i < g->count; i++)
        g->starts[i + 1] += g->starts[i];
    for (size_t i = 0; i < list->count; i++)
        g->neighbours[--g->starts[list->edges[i].from - g->first]] = list->edges[i].to;
}

typedef struct vertex_range {
    const vertex *begin, *end;
} vertex_range;

static inline vertex_range neighbours_of(const graph *g, vertex v)
{
    const size_t *start = &g->starts[v - g->first];
    return (vertex_range){g->neighbours + start[0], g->neighbours + start[1]};
}

/* For a sweep that has come this far. The processor's own prefetching stops at each page. */
static inline void prefetch_neighbours(const vertex *current)
{
    __builtin_prefetch(current + PREFETCH_DISTANCE);
}

/* False for another rank's vertex. */
static inline bool has_neighbours(const graph *g, vertex v)
{
    return owns(g, v) && neighbours_of(g, v).begin < neighbours_of(g, v).end;
}

static inline void graph_destroy(const graph *g)
{
    free(g->starts);
    free(g->neighbours);
}

/* ---- A rank's part of a search ---- */

typedef struct label {
    vertex parent; /* the root's is itself; NO_VERTEX if the search has not come here */
    int32_t level;
} label;

typedef struct tree {
    vertex first, count; /* as in the graph */
    label *labels;
    uint64_t *visited;  /* a bit for each label with a parent; unlike those, it fits in the cache */
    uint64_t *expanded; /* and for each that has been in the frontier */
    vertex *frontier;
    size_t frontier_size;
    int32_t level; /* of the vertices now being visited: one more than the frontier's */
} tree;

static inline size_t bitmap_words(vertex bits)
{
    return bits / 64 + 1;
}

static inline tree tree_create(const graph *g)
{
    return (tree){g->first,
                  g->count,
                  .labels = resize(NULL, g->count, sizeof(label)),
                  .visited = resize(NULL, bitmap_words(g->count), sizeof(uint64_t)),
                  .expanded = resize(NULL, bitmap_words(g->count), sizeof(uint64_t)),
                  .frontier = resize(NULL, g->count, sizeof(vertex))};
}

static inline void tree_destroy(const tree *t)
{
    free(t->labels);
    free(t->visited);
    free(t->expanded);
    free(t->frontier);
}

/* Each edge's far end, which this rank owns, joins the tree unless it has already. */
static inline void tree_visit(tree *t, const edge *edges, size_t count)
{
    const vertex first = t->first;
    uint64_t *visited = t->visited;
    for (const edge *e = edges; e < edges + count; e++) {
        const vertex i = e->to - first;
        if (visited[i / 64] >> i % 64 & 1)
            continue;
        visited[i / 64] |= UINT64_C(1) << i % 64;
        t->labels[i] = (label){e->from, t->level};
    }
}

/* Leaves only the root in the tree. */
static inline void tree_start(tree *t, const graph *g, vertex root)
{
    for (vertex i = 0; i < t->count; i++)
        t->labels[i] = (label){NO_VERTEX, -1};
    for (size_t word = 0; word < bitmap_words(t->count); word++)
        t->visited[word] = t->expanded[word] = 0;
    t->level = 0;
    if (owns(g, root))
        tree_visit(t, &(edge){root, root}, 1);
}

/* Makes the newly visited vertices the frontier, and returns their number. They are in order, so
 * their neighbours are read in one sweep through memory. */
static inline size_t tree_next_level(tree *t)
{
    size_t size = 0;
    for (size_t word = 0; word < bitmap_words(t->count); word++) {
        for (uint64_t bits = t->visited[word] & ~t->expanded[word]; bits; bits &= bits - 1)
            t->frontier[size++] = t->first + (vertex)word * 64 + (vertex)__builtin_ctzll(bits);
        t->expanded[word] = t->visited[word];
    }
    t->level++;
    return t->frontier_size = size;
}

#endif
