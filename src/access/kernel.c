/* One loop, compiled for each type and operation, prefetches a fixed distance ahead of the target
 * that it updates. */
#include "access/kernel.h"

#include "base/numbers.h"

enum { DISTANCE = 32, BURST = 128 };

/* Minimum and maximum seldom write, and leave the line to its other readers. */
UPL_IMPL_HELPER void prefetch(upl_op op, const void *word)
{
    if (op & (UPL_GET | UPL_MIN | UPL_MAX))
        __builtin_prefetch(word);
    else
        upl_impl_prefetch_to_write(word);
}

/* The operations from `first` below `end`. The first three arguments are constants. */
UPL_IMPL_HELPER void perform(upl_impl_kind kind, size_t size, upl_op op, const run *operations,
                             void *const words[], char *results, size_t first, size_t end)
{
    const run all = *operations; /* or each locked instruction would have it read again */
    const bool takes_a = !(op & (UPL_GET | UPL_INC | UPL_DEC)), takes_b = op == UPL_CSWAP;
    if (kind == UPL_IMPL_FLOATING && (op & (UPL_AND | UPL_OR | UPL_XOR)))
        __builtin_unreachable();
    for (size_t i = first; i < end; i++) {
        if (UPL_IMPL_LIKELY(i + DISTANCE < end))
            prefetch(op, words[i + DISTANCE]);
        const uint64_t a = takes_a ? upl_impl_bits(all.a + i * all.stride, size) : 0;
        const uint64_t b = takes_b ? upl_impl_bits(all.b + i * all.stride, size) : 0;
        if (results) {
            const uint64_t old = upl_impl_on_number(kind, size, op, true, words[i], a, b);
            __builtin_memcpy(results + i * size, &old, size);
        } else {
            upl_impl_on_number(kind, size, op, false, words[i], a, b);
        }
    }
}

UPL_IMPL_HELPER void perform_typed(upl_impl_kind kind, size_t size, const run *operations,
                                   void *const words[], char *results, size_t first, size_t end)
{
#define CASE(op)                                                                                   \
    case op: perform(kind, size, op, operations, words, results, first, end); break
    switch (operations->op) {
        CASE(UPL_GET);
        CASE(UPL_SET);
        CASE(UPL_CSWAP);
        CASE(UPL_AND);
        CASE(UPL_OR);
        CASE(UPL_XOR);
        CASE(UPL_ADD);
        CASE(UPL_SUB);
        CASE(UPL_MULT);
        CASE(UPL_INC);
        CASE(UPL_DEC);
        CASE(UPL_MIN);
        CASE(UPL_MAX);
    default: __builtin_unreachable();
    }
#undef CASE
}

static void perform_any(const run *operations, void *const words[], char *results, size_t first,
                        size_t end)
{
#define CASE(T, tag, kind, ...)                                                                    \
    case tag: perform_typed(kind, sizeof(T), operations, words, results, first, end); break;
    switch (operations->type) {
        UPL_IMPL_NUMBER_TYPES(CASE)
    default: __builtin_unreachable();
    }
#undef CASE
}

/* Intel's processors go on prefetching during a locked instruction, so a steady stream of misses
 * hides the instructions' own time. On AMD's, prefetches spread among other work are three times
 * slower than in one tight burst. */
static bool prefers_bursts(void)
{
#ifdef __x86_64__
    return !__builtin_cpu_is("intel");
#else
    return true;
#endif
}

void kernel_execute(const run *operations, void *const words[], char *results)
{
    const size_t count = operations->count;
    const size_t step = prefers_bursts() ? BURST : count;
    const size_t head = prefers_bursts() ? BURST : DISTANCE;
    for (size_t first = 0; first < count; first += step) {
        for (size_t i = first; i < smaller(first + head, count); i++)
            prefetch(operations->op, words[i]);
        perform_any(operations, words, results, first, smaller(first + step, count));
    }
}
