/* Reading memory that the program may never read: it may be unmapped, freed, or being written by
 * another thread. No signal is raised, and no sanitizer reports it. */
#ifndef BASE_READABLE_H
#define BASE_READABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For a function that reads such memory, and calls nothing that does. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))

enum { READABLE_PAGE = 4096, READABLE_PAGES = 1024 };

/* Some pages that were readable when they were tried. Zeroed, it is empty. */
typedef struct readable_pages {
    bool has_any;
    uintptr_t ends[READABLE_PAGES]; /* each page's last byte, by its number */
} readable_pages;

void readable_forget(readable_pages *self);

typedef uint16_t __attribute__((may_alias)) any_u16;
typedef uint32_t __attribute__((may_alias)) any_u32;
typedef uint64_t __attribute__((may_alias)) any_u64;

void readable_copy_any(void *to, const void *from, size_t bytes);

/* For bytes that are mapped. No aligned word of them is torn, nor an aligned pair of words if the
 * processor has such loads. */
UNSANITIZED static inline void readable_copy(void *to, const void *from, size_t bytes)
{
    if (bytes == 4 && (uintptr_t)from % 4 == 0)
        __builtin_memcpy(to, &(uint32_t){*(const volatile any_u32 *)from}, 4);
    else if (bytes == 8 && (uintptr_t)from % 8 == 0)
        __builtin_memcpy(to, &(uint64_t){*(const volatile any_u64 *)from}, 8);
    else
        readable_copy_any(to, from, bytes);
}

static inline uintptr_t *readable_entry(readable_pages *known, uintptr_t address)
{
    return &known->ends[address / READABLE_PAGE % READABLE_PAGES];
}

bool readable_try_copy_slowly(readable_pages *known, void *to, const void *from, size_t bytes);

/* Copies the bytes and returns true, or else gives zeros. Each page costs a system call, unless it
 * is among the `known`, which may be NULL. It keeps errno. */
static inline bool readable_try_copy(readable_pages *known, void *to, const void *from,
                                     size_t bytes)
{
    const uintptr_t first = (uintptr_t)from, last_in_page = first | (READABLE_PAGE - 1);
    if (!known || *readable_entry(known, first) != last_in_page || bytes - 1 > last_in_page - first)
        return readable_try_copy_slowly(known, to, from, bytes);
    readable_copy(to, from, bytes);
    return true;
}

bool is_under_valgrind(void);

#endif
