/* The log of an exact inspector, for generated code. */
#include "access/pipeline.h"

#include "access/cache.h"
#include "memory/types.h"
#include "memory/window.h"
#include "upc/face.h"

#include "upc/compiler_support/nest_interface.h"

#include <assert.h>

static_assert((int)__upc_most_sites == (int)PIPELINE_SITES &&
                  (int)__upc_largest_logged == (int)PIPELINE_LARGEST_READ,
              "generated code must agree with the log");

/* Returns false if that would take waiting, or the pointer is bad. */
static bool read_at_once(void *to, upl_ptr from, size_t bytes)
{
    void *word;
    if (word_type(bytes) && upl_impl_find(from, bytes, &word)) {
        const upl_impl_value none = {0};
        upl_impl_execute(UPL_IMPL_UNSIGNED, bytes, UPL_GET, UPL_RELAXED, word, &none, &none, to);
        return true;
    }
    if (!window_find(from, bytes))
        return cache_try_read(to, from, bytes);
    __upc_read(to, from.offset, from.rank, bytes, __upc_relaxed);
    return true;
}

int __upc_log_read(void *to, unsigned site, unsigned long offset, unsigned rank,
                   unsigned long bytes)
{
    return read_at_once(to, (upl_ptr){offset, rank, 0}, bytes) &&
           pipeline_log_read(site, to, bytes);
}

const void *__upc_replay_read(unsigned site, unsigned long offset, unsigned rank,
                              unsigned long bytes)
{
    static UPL_IMPL_THREAD_LOCAL upl_impl_value by_site[__upc_most_sites];
    void *unlogged = &by_site[site];
    const void *logged = pipeline_replay_read(site, bytes);
    if (logged)
        return logged;
    if (!read_at_once(unlogged, (upl_ptr){offset, rank, 0}, bytes))
        __upc_read(unlogged, offset, rank, bytes, __upc_relaxed);
    return unlogged;
}

int __upc_log_atomic(unsigned long domain, int fetches, int op, upl_ptr target, unsigned long size,
                     unsigned long a, unsigned long b)
{
    return pipeline_log_atomic((upl_domain){domain}, (upl_op)op, fetches, target, size, a, b);
}
