/* Reading memory that the program may never read: it may be unmapped, freed, or being written by
 * another thread. No signal is raised, and no sanitizer reports it. */
#ifndef BASE_READABLE_H
#define BASE_READABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For a function that reads such memory, and calls nothing that does. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))

enum { READABLE_PAGE = 4096 };

/* Some pages that were readable when they were tried. Zeroed, it is empty. */
typedef struct readable_pages {
    bool has_any;
    uintptr_t ends[1024]; /* each page's last byte, by its number */
} readable_pages;

void readable_forget(readable_pages *self);

/* Copies the bytes and returns true, or else gives zeros. Each page costs a system call, unless it
 * is among the `known`, which may be NULL. It keeps errno. */
bool readable_try_copy(readable_pages *known, void *to, const void *from, size_t bytes);

/* For bytes that are mapped. No aligned word of them is torn, nor an aligned pair of words if
 * the processor has such loads. */
void readable_copy(void *to, const void *from, size_t bytes);

bool is_under_valgrind(void);

#endif
