/* The typed loop that performs a run: many relaxed operations of one type and kind, on this host's
 * memory. Queues, index lists and the handler of another host's runs all end here. */
#ifndef ACCESS_KERNEL_H
#define ACCESS_KERNEL_H

#include <upland/impl/queue.h>

/* Operand i of `a` is the element at a + i * stride, not aligned; with a stride of 0 it repeats.
 * Those that the operation does not take are not read. */
typedef struct run {
    upl_type type; /* of a number */
    upl_op op;     /* one that the type allows */
    size_t count;
    const char *a, *b;
    size_t stride;
} run;

/* `count` of its operations, from number `first`. */
static inline run run_slice(const run *whole, size_t first, size_t count)
{
    const size_t skipped = first * whole->stride;
    return (run){whole->type,
                 whole->op,
                 count,
                 whole->a ? whole->a + skipped : NULL,
                 whole->b ? whole->b + skipped : NULL,
                 whole->stride};
}

/* Performs the operations in order, on `words`, which are mapped and aligned. Unless `results` is
 * NULL, it gets the old values side by side; it need not be aligned. */
void kernel_execute(const run *operations, void *const words[], char *results);

/* A lone operation, of any type and order, with no prefetch. */
void kernel_execute_one(upl_impl_request request, void *word, const upl_impl_value operands[2],
                        void *fetched);

#endif
