#ifndef BASE_PREFETCH_H
#define BASE_PREFETCH_H

/* On x86-64 the builtin would ask only to read, unless the whole build were told of prefetchw. */
static inline void prefetch_for_writing(const void *line)
{
#ifdef __x86_64__
    __asm__ __volatile__("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

#endif
