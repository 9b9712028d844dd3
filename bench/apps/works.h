/* What the two sides share beyond the examples' headers: the inputs, and the check of results. */
#ifndef BENCH_APPS_WORKS_H
#define BENCH_APPS_WORKS_H

#include "bfs/graph.h"
#include "wordcount/text.h"

#include "wordcount/map.h"

/* A repetition of the work "search" is a search from each root. */
enum { SCALE = 20, ROOTS = 4 };

/* This rank's share of the file that BENCH_TEXT names. */
text works_open_text(int rank, int ranks);

/* Of every key and count, and of every vertex's level. Sum them over the ranks. The second also
 * fails unless each parent is a neighbour. */
uint64_t works_digest_map(const map *own);
uint64_t works_digest_tree(const graph *g, const tree *t);

/* Fails unless every digest of that name, from any worker of this run, has been the same. */
void works_agree(const char *name, uint64_t digest);

#endif
