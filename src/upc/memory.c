/* Allocation, and the parts of a pointer. */
#include "base/numbers.h"
#include "memory/heap.h"
#include "upc/face.h"

#include <upland/heap.h>

/* One block needs no room on the other threads. */
static upl_layout layout_of(size_t blocks, size_t bytes)
{
    return (upl_layout){bytes, blocks > 1};
}

/* Only a lack of memory gives null. */
static upl_ptr or_null(upl_status status, const upl_ptr *memory)
{
    if (status != UPL_ERR_MEMORY)
        upl_check(status);
    return *memory;
}

EXPORTED upl_ptr upc_alloc(size_t bytes)
{
    FACE(__func__);
    upl_ptr memory = UPL_NULL;
    return or_null(upl_alloc(bytes, &memory), &memory);
}

EXPORTED upl_ptr upc_global_alloc(size_t blocks, size_t bytes)
{
    FACE(__func__);
    upl_ptr memory = UPL_NULL;
    return or_null(
        upl_alloc_global(bytes ? blocks : 0, layout_of(blocks, larger(bytes, 1)), &memory),
        &memory);
}

EXPORTED upl_ptr upc_all_alloc(size_t blocks, size_t bytes)
{
    COLLECTIVE_FACE(__func__);
    upl_ptr memory = UPL_NULL;
    return or_null(upl_alloc_all(bytes ? blocks : 0, layout_of(blocks, larger(bytes, 1)), &memory),
                   &memory);
}

EXPORTED void upc_free(upl_ptr memory)
{
    FACE(__func__);
    upl_free(upl_ptr_add_bytes(memory, 0));
}

EXPORTED void upc_all_free(upl_ptr memory)
{
    COLLECTIVE_FACE(__func__);
    upl_free_all(upl_ptr_add_bytes(memory, 0));
}

EXPORTED size_t upc_threadof(upl_ptr pointer)
{
    return pointer.rank;
}

EXPORTED size_t upc_phaseof(upl_ptr pointer)
{
    return pointer.phase;
}

EXPORTED size_t upc_addrfield(upl_ptr pointer)
{
    return heap_address(this_job.memory, pointer);
}

/* For a cast to an integer, which a program's own upc_addrfield must not change. */
unsigned long __upc_addrfield(upl_ptr pointer)
{
    return heap_address(this_job.memory, pointer);
}

EXPORTED upl_ptr upc_resetphase(upl_ptr pointer)
{
    return upl_ptr_add_bytes(pointer, 0);
}

/* A block's bytes may be more than a upl_layout holds. */
EXPORTED size_t upc_affinitysize(size_t total, size_t block, size_t thread)
{
    size_t threads = (size_t)upl_ranks();
    if (thread >= threads)
        fatal("upc_affinitysize: there is no thread %zu; the job's last is %zu", thread,
              threads - 1);
    if (block == 0)
        return thread == 0 ? total : 0;
    size_t blocks = total / block, last = blocks % threads;
    return blocks / threads * block + (thread < last ? block : thread == last ? total % block : 0);
}
