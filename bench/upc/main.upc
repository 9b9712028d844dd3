/* What works.c needs from UPC. */
#include "works.h"

#include <upc.h>
#include <upc_castable.h>

enum { CACHE_LINE = 64 }; /* as static shared arrays are aligned */

static void *aligned(char *start)
{
    return start ? start + -(uintptr_t)start % CACHE_LINE : NULL;
}

void *work_plain_array(size_t bytes)
{
    return aligned(upc_cast(upc_all_alloc(1, bytes + CACHE_LINE)));
}

void *work_own_array(size_t bytes)
{
    return aligned(upc_cast(upc_alloc(bytes + CACHE_LINE)));
}

static void barrier(void)
{
    upc_barrier;
}

int main(void)
{
    works_serve(MYTHREAD, THREADS, barrier);
}
