#include "collective/move/copy.h"

#include <upland/impl/compiler.h>

#if defined(__x86_64__) && !defined(UPL_IMPL_THREAD_SANITIZER)

#include <emmintrin.h>

/* glibc reads each line of the destination first. The processor's own copy does not, which pays
 * once the blocks come from memory rather than from the cache. */
void copy_long(void *to, const void *from, size_t bytes)
{
    __asm__ __volatile__("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

/* The fence orders the non-temporal stores before whichever store shows them to another rank. */
static void copy_past_cache(char *to, const char *from, size_t bytes)
{
    size_t done = smaller(-(uintptr_t)to % CACHE_LINE, bytes);
    memcpy(to, from, done);
    for (; done + CACHE_LINE <= bytes; done += CACHE_LINE) {
#pragma GCC unroll 4
        for (size_t i = 0; i < CACHE_LINE; i += sizeof(__m128i))
            _mm_stream_si128((void *)(to + done + i),
                             _mm_loadu_si128((const void *)(from + done + i)));
    }
    memcpy(to + done, from + done, bytes - done);
    _mm_sfence();
}

#else

void copy_long(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

static void copy_past_cache(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

#endif

void copy_backwards(char *to, const char *from, size_t bytes)
{
    enum { CHUNK = 64 * 1024 };
    for (size_t step; bytes > 0 && to != from; bytes -= step) {
        step = smaller(bytes, CHUNK);
        copy_long(to + bytes - step, from + bytes - step, step);
    }
}

void copy_part(void *to, const void *from, size_t bytes, bool bypasses_cache)
{
    if (bypasses_cache && to != from && bytes > 0)
        copy_past_cache(to, from, bytes);
    else
        copy_block(to, from, bytes);
}
