#include "access/kernel.h"

#include "base/numbers.h"

/* Targets are prefetched in bursts of so many, which overlaps the most misses. */
enum { BURST = 128 };

UPL_IMPL_HELPER void execute(upl_impl_kind kind, size_t size, const run *operations,
                             void *const words[], char *results)
{
    const run all = *operations;
    const bool takes_a = !(all.op & (UPL_GET | UPL_INC | UPL_DEC)), takes_b = all.op == UPL_CSWAP;
    for (size_t first = 0; first < all.count; first += BURST) {
        const size_t end = smaller(first + BURST, all.count);
        for (size_t i = first; i < end; i++)
            __builtin_prefetch(words[i], 1);
        for (size_t i = first; i < end; i++) {
            const upl_impl_value a = {takes_a ? upl_impl_bits(all.a + i * all.stride, size) : 0};
            const upl_impl_value b = {takes_b ? upl_impl_bits(all.b + i * all.stride, size) : 0};
            upl_impl_execute(kind, size, all.op, UPL_RELAXED, words[i], &a, &b,
                             results ? results + i * size : NULL);
        }
    }
}

void kernel_execute(const run *operations, void *const words[], char *results)
{
#define EXECUTE(T, tag, kind, ...)                                                                 \
    case tag: execute(kind, sizeof(T), operations, words, results); break;
    switch (operations->type) {
        UPL_IMPL_NUMBER_TYPES(EXECUTE)
    default: __builtin_unreachable();
    }
}
