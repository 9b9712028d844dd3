/* Job-wide memo tables. Each rank has a hashed table of the cells that it has demanded, which does
 * all that concerns its own threads. That table's function claims the cell in global memory, and
 * then either calls the program's function or waits for the rank that did. */
#ifndef LAZY_SPREAD_H
#define LAZY_SPREAD_H

#include "lazy/evaluator.h"

#include <upland/domain.h>
#include <upland/pointer.h>

/* A cell in global memory. Its result follows. */
typedef struct spread_cell {
    uint64_t word; /* through the domain: as in cell.h, but a claim names a rank */
    uint64_t index;
    upl_ptr needs; /* a job-wide cell that its function last had to wait for; set with `index` */
} spread_cell;

typedef struct spread {
    size_t count;
    upl_dense_function *function;
    upl_ptr cells;
    upl_layout layout;
    upl_domain_u64 words;
    struct notices *failures;
} spread;

/* Call before demanding an unfinished cell, so that cycles can be found. */
void spread_note_demand(const evaluator *self, const spread *target, size_t index);

/* Fails, for all ranks, the cell of the newest job-wide function, which is being unwound. */
void spread_abandon(evaluator *self, failure cause);

/* Collective, before and after the table is stopped on this rank. */
void spread_await_ranks(const spread *self);
void spread_destroy(spread *self);

#endif
