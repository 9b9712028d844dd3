/* One loop, compiled for each type and operation, prefetches a fixed distance ahead of the target
 * that it updates. */
#include "access/kernel.h"

#include "base/numbers.h"
#include "memory/window.h"

enum { DISTANCE = 32, BURST = 128, SAMPLES = 8, LARGE_SPREAD = 64 << 20 };

/* Minimum and maximum seldom write, and leave the line to its other readers. */
UPL_IMPL_HELPER void prefetch(upl_op op, bool bypasses_caches, const void *word)
{
    if (bypasses_caches)
        __builtin_prefetch(word, 0, 0);
    else if (op & (UPL_GET | UPL_MIN | UPL_MAX))
        __builtin_prefetch(word);
    else
        upl_impl_prefetch_to_write(word);
}

/* A run's operations from `first` below `end`. */
typedef struct portion {
    const run *operations;
    void *const *words;
    char *results;
    size_t first, end;
    bool bypasses_caches;
} portion;

/* The first three arguments are constants. Everything is copied, or each locked instruction would
 * have it read again. */
UPL_IMPL_HELPER void perform(upl_impl_kind kind, size_t size, upl_op op, portion part)
{
    const run all = *part.operations;
    const bool takes_a = !(op & (UPL_GET | UPL_INC | UPL_DEC)), takes_b = op == UPL_CSWAP;
    if (kind == UPL_IMPL_FLOATING && (op & (UPL_AND | UPL_OR | UPL_XOR)))
        __builtin_unreachable();
    for (size_t i = part.first; i < part.end; i++) {
        if (UPL_IMPL_LIKELY(i + DISTANCE < part.end))
            prefetch(op, part.bypasses_caches, part.words[i + DISTANCE]);
        const uint64_t a = takes_a ? upl_impl_bits(all.a + i * all.stride, size) : 0;
        const uint64_t b = takes_b ? upl_impl_bits(all.b + i * all.stride, size) : 0;
        if (part.results) {
            const uint64_t old = upl_impl_on_number(kind, size, op, true, part.words[i], a, b);
            __builtin_memcpy(part.results + i * size, &old, size);
        } else {
            upl_impl_on_number(kind, size, op, false, part.words[i], a, b);
        }
    }
}

UPL_IMPL_HELPER void perform_typed(upl_impl_kind kind, size_t size, portion part)
{
#define CASE(op)                                                                                   \
    case op: perform(kind, size, op, part); break
    switch (part.operations->op) {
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

static void perform_any(portion part)
{
#define CASE(T, tag, kind, ...)                                                                    \
    case tag: perform_typed(kind, sizeof(T), part); break;
    switch (part.operations->type) {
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

/* A guess, from a few targets' positions in their zones, that their array is far larger than the
 * caches. Its lines would then only evict the page tables, which every miss needs. */
static bool seems_large(void *const words[], size_t count)
{
    if (count <= DISTANCE)
        return false;
    const uint64_t zone_size = this_job.memory->zone_size;
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        const uint64_t position = window_place_of(words[i]) % zone_size;
        least = smaller(least, position);
        most = larger(most, position);
    }
    return most - least > LARGE_SPREAD;
}

void kernel_execute(const run *operations, void *const words[], char *results)
{
    const size_t count = operations->count;
    const bool bursts = prefers_bursts();
    const size_t step = bursts ? BURST : count, head = bursts ? BURST : DISTANCE;
    portion part = {operations, words, .bypasses_caches = !bursts && seems_large(words, count)};
    part.results = results;
    for (; part.first < count; part.first = part.end) {
        part.end = smaller(part.first + step, count);
        for (size_t i = part.first; i < smaller(part.first + head, count); i++)
            prefetch(operations->op, part.bypasses_caches, words[i]);
        perform_any(part);
    }
}

void kernel_execute_one(upl_impl_request request, void *word, const upl_impl_value operands[2],
                        void *fetched)
{
#define EXECUTE(T, tag, kind, ...)                                                                 \
    case tag:                                                                                      \
        upl_impl_execute(kind, sizeof(T), request.op, request.fenced, word, &operands[0],          \
                         &operands[1], fetched);                                                   \
        break;
    switch (request.type) {
        UPL_IMPL_TYPES(EXECUTE)
    }
}
