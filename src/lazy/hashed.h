/* A growing set of cells, found by keys of bytes. Any thread may use it. Cells never move. */
#ifndef LAZY_HASHED_H
#define LAZY_HASHED_H

#include <upland/lazy.h>

typedef struct hashed_cells hashed_cells;

typedef struct hashed_key {
    const void *bytes;
    size_t size;
} hashed_key;

/* Each cell has a zeroed result `*result_offset` bytes after it. Returns NULL if memory is short.
 */
hashed_cells *hashed_create(size_t result_size, size_t *result_offset);

/* Shows each cell to `visit` before freeing it. */
void hashed_destroy(hashed_cells *set, void (*visit)(upl_cell *cell, void *context), void *context);

/* Adds an empty cell if the key has none. Returns NULL if memory is short. */
upl_cell *hashed_find(hashed_cells *set, hashed_key key);

/* The set's own copy, aligned for any basic type, with a zero byte after it. */
hashed_key hashed_key_of(const hashed_cells *set, const upl_cell *cell);

#endif
