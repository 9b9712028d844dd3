/* Preloaded into traced programs, to show the tracer where each begins and when it allocates. */
#include "marks.h"

#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static bool is_marking;

/* Only Upland's programs take part, and not a launcher's, nor the upcrun above each rank. */
__attribute__((constructor)) static void begin(void)
{
    const char *rank = getenv("UPLAND_RANK") ? getenv("UPLAND_RANK") : getenv("PMIX_RANK");
    is_marking = (strstr(program_invocation_short_name, "upcrun") && !rank) ||
                 strstr(program_invocation_short_name, "joiner");
    mark_fails(is_marking ? MARK_LOADED : MARK_END, rank ? atoi(rank) : -1);
}

static bool is_refused(void)
{
    return is_marking && mark_fails(MARK_ALLOCATION, 0);
}

void *malloc(size_t size)
{
    return is_refused() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return is_refused() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return is_refused() ? NULL : __libc_realloc(ptr, size);
}
