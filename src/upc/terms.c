#include "upc/terms.h"

#include "job/job.h"
#include "memory/heap.h"

static const upl_impl_term terms[] = {
    {"a thread of rank", "thread", "*"},
    {"rank", "thread", NULL},
    {"ranks", "threads", NULL},
    {"the team's", "the job's", "*"},
    {"upl_barrier_wait first (in UPC, upc_wait), and make collective calls from one thread at a "
     "time",
     "upc_wait first", NULL},
    {"upl_barrier_notify", "upc_notify", "*"},
    {"upl_abort or upc_global_exit", "upc_global_exit", "*"},
    {"upl_free_all", "upc_all_free", "*"},
    {"upl_free", "upc_free", "*"},
    {"upl_domain_create", "upc_all_atomicdomain_alloc", "*"},
    {"upl_domain_free", "upc_all_atomicdomain_free", "*"},
    {"after upl_init", "in main or later", "*"},
    {"UPL_I8", "UPC_INT8", "*"},
    {"UPL_I16", "UPC_INT16", "*"},
    {"UPL_I32", "UPC_INT32", "*"},
    {"UPL_I64", "UPC_INT64", "*"},
    {"UPL_U8", "UPC_UINT8", "*"},
    {"UPL_U16", "UPC_UINT16", "*"},
    {"UPL_U32", "UPC_UINT32", "*"},
    {"UPL_U64", "UPC_UINT64", "*"},
    {"UPL_LONG_DOUBLE", "UPC_LDOUBLE", "*"},
    {"UPL_PTR", "UPC_PTS", "*"},
    {"UPL_", "UPC_", "*"},
    {0},
};

static const upl_impl_term parameters[] = {
    {"count", "nblocks", "upc_all_alloc"},
    {"size", "nbytes", "upc_all_alloc"},
    {"block", "", "upc_all_alloc"},
    {"bytes", "a size of", "bupc_allv_*"},
    {"bytes", "nbytes", "*"},
    {"count", "nelems", "*"},
    {"block size", "blk_size", "*"},
    {"destination", "dst at", "*"},
    {"source", "src at", "*"},
    {"permutation", "perm at", "*"},
    {"reduction", "op", "*"},
    {"a barrier on", "flags for a barrier on", "*"},
    {"hint", "hints", "*"},
    {0},
};

/* What upc_addrfield gives. */
static bool find_address(uint64_t offset, uint64_t *address)
{
    if (this_job.memory)
        *address = heap_address(this_job.memory, (upl_ptr){.offset = offset});
    return this_job.memory;
}

const upl_impl_face upc_face = {
    .name = "UPC",
    .routines = "!(upl_*)",
    .terms = terms,
    .parameters = parameters,
    .address_term = "shared address",
    .find_address = find_address,
};
