/* What works.c needs from UPC. */
#include "works.h"

#include <upc.h>
#include <upc_castable.h>

void *work_plain_array(size_t bytes)
{
    enum { CACHE_LINE = 64 }; /* as static shared arrays are aligned */
    char *start = upc_cast(upc_all_alloc(1, bytes + CACHE_LINE));
    return start ? start + -(uintptr_t)start % CACHE_LINE : NULL;
}

static void barrier(void)
{
    upc_barrier;
}

int main(void)
{
    works_serve(MYTHREAD, THREADS, barrier);
}
