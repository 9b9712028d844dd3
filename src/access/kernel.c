/* One loop, compiled for each type and operation, prefetches a fixed distance ahead of the target
 * that it updates. */
#include "access/kernel.h"

#include "base/numbers.h"
#include "memory/types.h"
#include "memory/window.h"

enum { DISTANCE = 32, PLAIN_DISTANCE = 64, BURST = 128, SAMPLES = 8, LARGE_SPREAD = 64 << 20 };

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
    void *const *words; /* the targets; or else the next two give them */
    char *base;
    run_indices indices;
    char *results;
    size_t first, end;
    size_t prefetching_end; /* those below it prefetch the target that is a distance ahead */
    bool bypasses_caches;
} portion;

typedef enum loop_form { BY_ADDRESS, BY_INDEX, PLAINLY_BY_INDEX } loop_form;

UPL_IMPL_HELPER void *element_at(char *base, size_t size, const char *index)
{
    return base + size * upl_impl_bits(index, sizeof(uint32_t));
}

UPL_IMPL_HELPER void *target_of(loop_form form, size_t size, const portion *part, size_t i)
{
    return form == BY_ADDRESS
               ? part->words[i]
               : element_at(part->base, size, part->indices.first + i * part->indices.stride);
}

/* With no locked instruction, it is the loop's own that take the time, so it has few. */
UPL_IMPL_HELPER void perform_plainly(upl_impl_kind kind, size_t size, upl_op op, portion part)
{
    const size_t stride = part.operations->stride, step = part.indices.stride;
    const char *operand = part.operations->a + part.first * stride;
    const char *index = part.indices.first + part.first * step;
    for (const char *end = part.indices.first + part.prefetching_end * step; index < end;
         index += step, operand += stride) {
        prefetch(op, part.bypasses_caches,
                 element_at(part.base, size, index + PLAIN_DISTANCE * step));
        kernel_update_plainly(kind, size, op, element_at(part.base, size, index),
                              upl_impl_bits(operand, size));
    }
    for (const char *end = part.indices.first + part.end * step; index < end;
         index += step, operand += stride)
        kernel_update_plainly(kind, size, op, element_at(part.base, size, index),
                              upl_impl_bits(operand, size));
}

/* The first four arguments are constants. Everything is copied, or each locked instruction would
 * have it read again. */
UPL_IMPL_HELPER void perform(loop_form form, upl_impl_kind kind, size_t size, upl_op op,
                             portion part)
{
    const run all = *part.operations;
    const bool takes_a = !(op & (UPL_GET | UPL_INC | UPL_DEC)), takes_b = op == UPL_CSWAP;
    if ((kind == UPL_IMPL_FLOATING && (op & (UPL_AND | UPL_OR | UPL_XOR))) ||
        (form == PLAINLY_BY_INDEX && !(op & KERNEL_PLAIN_OPS)))
        __builtin_unreachable();
    if (form == PLAINLY_BY_INDEX) {
        perform_plainly(kind, size, op, part);
        return;
    }
    for (size_t i = part.first; i < part.end; i++) {
        if (i < part.prefetching_end)
            prefetch(op, part.bypasses_caches, target_of(form, size, &part, i + DISTANCE));
        void *word = target_of(form, size, &part, i);
        const uint64_t a = takes_a ? upl_impl_bits(all.a + i * all.stride, size) : 0;
        const uint64_t b = takes_b ? upl_impl_bits(all.b + i * all.stride, size) : 0;
        if (part.results) {
            const uint64_t old = upl_impl_on_number(kind, size, op, true, word, a, b);
            __builtin_memcpy(part.results + i * size, &old, size);
        } else {
            upl_impl_on_number(kind, size, op, false, word, a, b);
        }
    }
}

UPL_IMPL_HELPER void perform_typed(loop_form form, upl_impl_kind kind, size_t size, portion part)
{
#define CASE(op)                                                                                   \
    case op: perform(form, kind, size, op, part); break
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

UPL_IMPL_HELPER void perform_any(loop_form form, portion part)
{
#define CASE(T, tag, kind, ...)                                                                    \
    case tag: perform_typed(form, kind, sizeof(T), part); break;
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
UPL_IMPL_HELPER bool seems_large(loop_form form, size_t size, const portion *part)
{
    if (part->operations->count <= DISTANCE)
        return false;
    const uint64_t zone_size = this_job.memory->zone_size;
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        const uint64_t position = window_place_of(target_of(form, size, part, i)) % zone_size;
        least = smaller(least, position);
        most = larger(most, position);
    }
    return most - least > LARGE_SPREAD;
}

UPL_IMPL_HELPER void execute(loop_form form, portion part)
{
    const size_t count = part.operations->count, size = type_table[part.operations->type].size;
    const bool bursts = prefers_bursts();
    const size_t distance = form == PLAINLY_BY_INDEX ? PLAIN_DISTANCE : DISTANCE;
    const size_t step = bursts ? BURST : count, head = bursts ? BURST : distance;
    part.bypasses_caches = !bursts && seems_large(form, size, &part);
    for (; part.first < count; part.first = part.end) {
        part.end = smaller(part.first + step, count);
        part.prefetching_end = larger(part.end, distance) - distance;
        for (size_t i = part.first; i < smaller(part.first + head, count); i++)
            prefetch(part.operations->op, part.bypasses_caches, target_of(form, size, &part, i));
        perform_any(form, part);
    }
}

void kernel_execute(const run *operations, void *const words[], char *results)
{
    execute(BY_ADDRESS, (portion){operations, words, .results = results});
}

void kernel_execute_indexed(const run *operations, char *base, run_indices indices, char *results)
{
    portion whole = {operations, .indices = indices};
    whole.base = base;
    whole.results = results;
    if (operations->is_plain)
        execute(PLAINLY_BY_INDEX, whole);
    else
        execute(BY_INDEX, whole);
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
