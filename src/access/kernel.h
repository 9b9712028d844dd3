/* The typed loop that performs a run: many relaxed operations of one type and kind, on this host's
 * memory. Queues, index lists and the handler of another host's runs all end here. */
#ifndef ACCESS_KERNEL_H
#define ACCESS_KERNEL_H

#include <upland/impl/core.h>
#include <upland/impl/queue.h>

/* Operand i of `a` is the element at a + i * stride, not aligned; with a stride of 0 it repeats.
 * Those that the operation does not take are not read. */
typedef struct run {
    upl_type type; /* of a number */
    upl_op op;     /* one that the type allows */
    size_t count;
    const char *a, *b;
    size_t stride;
    bool is_plain; /* each may be a load and then a store; it does not fetch */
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
                 whole->stride,
                 whole->is_plain};
}

/* Performs the operations in order, on `words`, which are mapped and aligned. Unless `results` is
 * NULL, it gets the old values side by side; it need not be aligned. */
void kernel_execute(const run *operations, void *const words[], char *results);

/* 32-bit indices of elements, `stride` bytes apart. */
typedef struct run_indices {
    const char *first;
    size_t stride;
} run_indices;

/* The same, on those elements of an array at `base`. */
void kernel_execute_indexed(const run *operations, char *base, run_indices indices, char *results);

/* The operations that a plain run may have. */
#define KERNEL_PLAIN_OPS (UPL_SET | UPL_AND | UPL_OR | UPL_XOR | UPL_ADD | UPL_MULT)

UPL_IMPL_HELPER void kernel_update_plainly(upl_impl_kind kind, size_t size, upl_op op, void *word,
                                           uint64_t operand)
{
    const uint64_t old = op == UPL_SET ? 0 : upl_impl_native(size, UPL_GET, false, word, 0, 0);
    upl_impl_native(size, UPL_SET, false, word, upl_impl_apply(kind, size, op, old, operand, 0), 0);
}

/* A lone operation, of any type and order, with no prefetch. */
void kernel_execute_one(upl_impl_request request, void *word, const upl_impl_value operands[2],
                        void *fetched);

#endif
