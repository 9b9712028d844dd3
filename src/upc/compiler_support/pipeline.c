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

/* Returns false unless it is a word of this host's that is mapped. */
UPL_IMPL_HELPER bool read_word(void *to, upl_ptr from, size_t bytes)
{
    const upl_impl_value none = {0};
    void *word;
    if (!word_type(bytes) || !upl_impl_find(from, bytes, &word))
        return false;
    upl_impl_execute(UPL_IMPL_UNSIGNED, bytes, UPL_GET, UPL_RELAXED, word, &none, &none, to);
    return true;
}

/* Returns false if that would take waiting, or the pointer is bad. */
static bool read_otherwise(void *to, upl_ptr from, size_t bytes)
{
    if (!window_find(from, bytes))
        return cache_try_read(to, from, bytes);
    __upc_read(to, from.offset, from.rank, bytes, __upc_relaxed);
    return true;
}

ALWAYS_INLINE bool log_read(void *to, unsigned site, upl_ptr from, size_t bytes)
{
    return (read_word(to, from, bytes) || read_otherwise(to, from, bytes)) &&
           pipeline_log_read(site, to, bytes);
}

int __upc_log_read(void *to, unsigned site, unsigned long offset, unsigned rank,
                   unsigned long bytes)
{
    const upl_ptr from = {offset, rank, 0};
    switch (bytes) {
    case sizeof(uint32_t): return log_read(to, site, from, sizeof(uint32_t));
    case sizeof(uint64_t): return log_read(to, site, from, sizeof(uint64_t));
    default: return log_read(to, site, from, bytes);
    }
}

__attribute__((noinline)) static const void *read_unlogged(upl_ptr from, size_t bytes)
{
    static UPL_IMPL_THREAD_LOCAL upl_impl_value value;
    if (!read_word(&value, from, bytes))
        __upc_read(&value, from.offset, from.rank, bytes, __upc_relaxed);
    return &value;
}

const void *__upc_replay_read(unsigned site, unsigned long offset, unsigned rank,
                              unsigned long bytes)
{
    const void *logged = pipeline_replay_read(site, bytes);
    return logged ? logged : read_unlogged((upl_ptr){offset, rank, 0}, bytes);
}

int __upc_log_atomic(unsigned long domain, int fetches, int op, upl_ptr target, unsigned long size,
                     unsigned long a, unsigned long b)
{
    return pipeline_log_atomic((upl_domain){domain}, (upl_op)op, fetches, target, size, a, b);
}
