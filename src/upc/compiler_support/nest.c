/* Loop nests and their inspectors, for generated code. */
#include "access/nest.h"

#include "access/cache.h"
#include "access/hint.h"
#include "access/mirror.h"
#include "access/stage.h"
#include "upc/face.h"

#include "upc/compiler_support/nest_interface.h"

#include <assert.h>
#include <errno.h>

static_assert((int)__upc_defers_marked == NEST_DEFERS_MARKED &&
                  (int)__upc_defers_atomics == NEST_DEFERS_ATOMICS &&
                  (int)__upc_pipelines == NEST_PIPELINES &&
                  (int)__upc_private_rank == OBJECT_PRIVATE_RANK &&
                  sizeof(struct __upc_pair) == sizeof(pointer_pair),
              "a nest's description passes through unchanged");
static_assert(sizeof(inspector_pass) <= offsetof(struct __upc_pass, rest) &&
                  offsetof(inspector_pass, commits) == offsetof(struct __upc_pass, commits) &&
                  offsetof(inspector_pass, number) == offsetof(struct __upc_pass, state),
              "so does a pass");

unsigned long __upc_open_nest(unsigned allows, const struct __upc_pair *pairs, unsigned count)
{
    return nest_open(allows, (const pointer_pair *)pairs, count);
}

unsigned long __upc_enter_nest(unsigned allows)
{
    return __upc_job.has_other_hosts ? nest_open(allows, NULL, 0) : 0;
}

void __upc_close_nest(unsigned long bit)
{
    if (bit != 0)
        nest_close(bit);
}

void __upc_renew_views(void)
{
    if (own_cache.overlay)
        mirrors_refresh_old();
}

void __upc_abandon_nests(void)
{
    stages_abandon();
    nest_close(NEST_OUTERMOST);
}

void __upc_try_read(void *to, unsigned long offset, unsigned rank, unsigned long bytes)
{
    cache_read_or_zero(to, (upl_ptr){offset, rank, 0}, bytes);
}

void __upc_try_load(void *to, const void *from, unsigned long bytes)
{
    readable_try_copy(own_cache.active ? &own_cache.active->inspections.pages : NULL, to, from,
                      bytes);
}

/* A slice may call log or sqrt on a wrong guess. */
int __upc_next_pass(struct __upc_pass *pass, unsigned long bit)
{
    if (pass->state == 0)
        pass->rest[0] = (unsigned long)errno;
    const bool goes_on = inspect_next_pass((inspector_pass *)pass, bit);
    errno = (int)pass->rest[0];
    return goes_on;
}

void __upc_prefetch_bytes(unsigned long offset, unsigned rank, unsigned long bytes)
{
    hint_prefetch(offset, rank, bytes);
}

/* A long range is cut short: read-ahead serves the rest as well. */
void __upc_prefetch_elements(__upc_ptr first, long stride, unsigned long count, unsigned long size,
                             unsigned long block)
{
    enum { MOST_STEPS = 4096 };
    const uint64_t apart = stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
    const upl_layout layout = {size, (uint32_t)block};
    if (first.rank >= (unsigned)__upc_n || (block != 0 && first.phase >= block))
        return;
    for (int step = 0; count > 0 && step < MOST_STEPS && !hints_are_enough(); step++) {
        /* Those that follow in this block go as one range, if they are side by side. */
        const uint64_t in_block = block == 0   ? count
                                  : stride > 0 ? block - first.phase
                                               : first.phase + 1UL;
        const uint64_t run = apart == 1 ? smaller(smaller(count, in_block), UINT32_MAX) : 1;
        hint_prefetch(first.offset - (stride < 0 ? (run - 1) * size : 0), first.rank, run * size);
        count = stride == 0 ? 0 : count - run;
        if (count > 0)
            first = upl_ptr_add(first, (ptrdiff_t)(run * (uint64_t)stride), layout);
    }
}

int __upc_peek(void *to, unsigned long offset, unsigned rank, unsigned long bytes)
{
    return hint_peek(to, offset, rank, bytes);
}

int __upc_peek_private(void *to, const void *from, unsigned long bytes)
{
    return hint_peek_private(to, from, bytes);
}
