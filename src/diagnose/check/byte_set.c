#include "diagnose/check/byte_set.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { WORD_BITS = 64, LEAF_BYTES = WORD_BITS * BYTE_SET_FAN_OUT };

/* Relaxed is enough: a correct program orders its accesses with the changes to their bits. */
typedef struct byte_leaf {
    _Atomic uint64_t words[BYTE_SET_FAN_OUT];
} byte_leaf;

typedef struct byte_branch {
    byte_leaf *_Atomic leaves[BYTE_SET_FAN_OUT];
} byte_branch;

static size_t branch_index(uintptr_t address)
{
    return address / LEAF_BYTES / BYTE_SET_FAN_OUT;
}

static size_t leaf_index(uintptr_t address)
{
    return address / LEAF_BYTES % BYTE_SET_FAN_OUT;
}

static void grow(byte_set *self, uintptr_t address)
{
    if (branch_index(address) >= BYTE_SET_FAN_OUT)
        return;
    byte_branch *branch = self->branches[branch_index(address)];
    if (!branch)
        self->branches[branch_index(address)] = branch = calloc(1, sizeof *branch);
    if (branch && !branch->leaves[leaf_index(address)])
        branch->leaves[leaf_index(address)] = calloc(1, sizeof(byte_leaf));
}

/* The start of a range, as far as one word has it. */
typedef struct slice {
    _Atomic uint64_t *word; /* NULL if there is none */
    uint64_t mask;
    size_t bytes;
} slice;

static inline slice slice_at(const byte_set *self, uintptr_t address, size_t bytes)
{
    byte_branch *branch =
        branch_index(address) < BYTE_SET_FAN_OUT ? self->branches[branch_index(address)] : NULL;
    byte_leaf *leaf = branch ? branch->leaves[leaf_index(address)] : NULL;
    if (!leaf)
        return (slice){NULL, 0, smaller(bytes, LEAF_BYTES - address % LEAF_BYTES)};
    bytes = smaller(bytes, WORD_BITS - address % WORD_BITS);
    return (slice){&leaf->words[address % LEAF_BYTES / WORD_BITS],
                   UINT64_MAX >> (WORD_BITS - bytes) << address % WORD_BITS, bytes};
}

static void change(byte_set *self, uintptr_t address, size_t bytes, bool adds)
{
    for (slice next; bytes > 0; address += next.bytes, bytes -= next.bytes) {
        if (adds)
            grow(self, address);
        next = slice_at(self, address, bytes);
        if (!next.word)
            continue;
        uint64_t others = atomic_load_explicit(next.word, memory_order_relaxed) & ~next.mask;
        atomic_store_explicit(next.word, others | (adds ? next.mask : 0), memory_order_relaxed);
    }
}

void byte_set_add(byte_set *self, const void *start, size_t bytes)
{
    change(self, (uintptr_t)start, bytes, true);
}

void byte_set_remove(byte_set *self, const void *start, size_t bytes)
{
    change(self, (uintptr_t)start, bytes, false);
}

size_t byte_set_find(const byte_set *self, const void *start, size_t bytes)
{
    slice next;
    for (size_t done = 0; done < bytes; done += next.bytes) {
        uintptr_t address = (uintptr_t)start + done;
        if (branch_index(address) >= BYTE_SET_FAN_OUT)
            break;
        next = slice_at(self, address, bytes - done);
        uint64_t found =
            next.word ? atomic_load_explicit(next.word, memory_order_relaxed) & next.mask : 0;
        if (found)
            return done + (size_t)__builtin_ctzll(found >> address % WORD_BITS);
    }
    return bytes;
}
