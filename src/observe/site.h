/* Places in the program's code, in a form that means the same on every rank. */
#ifndef OBSERVE_SITE_H
#define OBSERVE_SITE_H

#include "base/phrase.h"

/* A hash of the executable or library in the high 24 bits, and an offset in it. 0 is nowhere. */
typedef uint64_t site;

/* For an address within an instruction: of a return address, give one less. */
site site_at(uintptr_t address);

/* The modules that site_recall last found, the latest first. Zeroed, it is empty. */
typedef struct site_cache {
    struct site_span {
        uintptr_t start, size;
        site first;
    } recent[2];
} site_cache;

site site_recall_other(site_cache *cache, uintptr_t address);

/* site_at, for a fast path. It may be wrong for a library that took an unloaded one's place. */
static inline site site_recall(site_cache *cache, uintptr_t address)
{
    const uintptr_t within = address - cache->recent->start;
    return UPL_IMPL_LIKELY(within < cache->recent->size) ? cache->recent->first + within
                                                         : site_recall_other(cache, address);
}

/* Less than PATH_MAX, to fit on the smallest stack. */
typedef struct site_path {
    char text[1016];
} site_path;

/* Gives the path of its module, and its offset there. The path may lie in `scratch`, and otherwise
 * lasts while the module is loaded. */
bool site_locate(site where, site_path *scratch, const char **module, uint64_t *offset);

/* The addresses of the module that holds this one. */
void site_module_span(uintptr_t address, uintptr_t *start, uintptr_t *size);

/* Whether this code is one of Upland's libraries', libc's or the loader's. */
bool site_is_runtimes(uintptr_t address);

/* A thread's innermost calls in the program's own code, then zeros. More than one is kept since
 * without optimisation Upland's inline functions are compiled as the program's. */
enum { CALL_TRACE_LENGTH = 4 };
typedef struct call_trace {
    site sites[CALL_TRACE_LENGTH];
} call_trace;

/* The caller's. It takes a few microseconds, and the loader's lock; the first call loads the
 * unwinder. */
call_trace call_trace_here(void);

/* Where the innermost of those calls returns to, or 0. It costs nearly as much. */
uintptr_t site_programs_caller(void);

/* What backtrace(3) gave. All are return addresses, but for one that a signal interrupted. */
enum { CALL_STACK_DEPTH = 32 };
typedef struct call_stack {
    void *frames[CALL_STACK_DEPTH];
    int count;
    uintptr_t interrupted;
} call_stack;

call_trace call_trace_of(const call_stack *stack);

/* "file:line"; without -g, "function()" or "module+0x1234". Empty outside main. It takes tens of
 * milliseconds. */
phrase call_trace_phrase(const call_trace *calls);

#endif
