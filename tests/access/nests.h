/* Drives the library as a loop nest's generated code does. Rank 0 reads, and the rest hold data. */
#ifndef TESTS_ACCESS_NESTS_H
#define TESTS_ACCESS_NESTS_H

#include "net/pair.h"
#include "upc/compiler_support/interface.h"

#include "access/cache.h"
#include "upc/compiler_support/nest_interface.h"

static inline unsigned long open_nest(void)
{
    return __upc_open_nest(0, NULL, 0);
}

static inline uint64_t read_word(upl_ptr at)
{
    uint64_t value;
    __upc_read(&value, at.offset, at.rank, sizeof value, __upc_relaxed);
    return value;
}

static inline void write_word(upl_ptr at, uint64_t value)
{
    __upc_write(at.offset, at.rank, &value, sizeof value, __upc_relaxed);
}

static inline bool peek_word(upl_ptr at, uint64_t *value)
{
    return __upc_peek(value, at.offset, at.rank, sizeof *value);
}

static inline void prefetch_word(upl_ptr at)
{
    __upc_prefetch_bytes(at.offset, at.rank, sizeof(uint64_t));
}

/* The tests of cache_traffic.c. */
int run_traffic_tests(void);

#endif
