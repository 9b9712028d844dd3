/* One rank's super-k-mers, in bins by minimiser, and the counting of their k-mers. Plain C.
 *
 * All sightings of a k-mer are in one bin, and a bin is small, so it is counted in the cache. A bin
 * merges what repeats before it grows, so memory follows the distinct k-mers, not the input. */
#ifndef KMERS_BINS_H
#define KMERS_BINS_H

#include "kmers_split.h"

#include <upland/upland.h>

#include <stdlib.h>

enum { BINS = 2048, FIRST_CAPACITY = 256 };

typedef struct bin {
    super_kmer *entries;
    size_t count, capacity;
    size_t kmers_seen; /* distinct ones, when they were last counted */
} bin;

typedef struct kmer_count {
    uint64_t kmer, count;
} kmer_count;

/* Zeroed but for k, it is empty. */
typedef struct bin_set {
    size_t k;
    bin bins[BINS];

    /* For the bin at hand: a hash table of places in an array, and its k-mers. */
    uint32_t *slots;
    kmer_count *counts;
    size_t slot_capacity;
} bin_set;

static void *resize(void *array, size_t count, size_t size)
{
    array = reallocarray(array, count, size);
    if (!array)
        upl_abort(1, "no memory for more k-mers; use more hosts");
    return array;
}

/* Zeroes at least twice as many slots as keys, and returns their number's logarithm. */
static int clear_slots(bin_set *self, size_t keys)
{
    if (keys > INT32_MAX)
        upl_abort(1, "one bin has over 2^31 k-mers; use more ranks");
    int bits = 64 - __builtin_clzll(2 * keys + 1);
    size_t slots = (size_t)1 << bits;
    if (slots > self->slot_capacity) {
        self->slots = resize(self->slots, slots, sizeof *self->slots);
        self->counts = resize(self->counts, slots / 2 + 1, sizeof *self->counts);
        self->slot_capacity = slots;
    }
    memset(self->slots, 0, slots * sizeof *self->slots);
    return bits;
}

static inline size_t slot_of(uint64_t key, int bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline uint64_t reverse_complement(uint64_t kmer, size_t k)
{
    const uint64_t nibbles = UINT64_C(0x0f0f0f0f0f0f0f0f), pairs = UINT64_C(0x3333333333333333);
    kmer = __builtin_bswap64(~kmer);
    kmer = (kmer & nibbles) << 4 | (kmer >> 4 & nibbles);
    kmer = (kmer & pairs) << 2 | (kmer >> 2 & pairs);
    return kmer >> (64 - 2 * k);
}

/* Returns the bin's distinct canonical k-mers, which last until the next call on the set. */
static const kmer_count *count_kmers(bin_set *self, const bin *from, size_t *distinct)
{
    const size_t k = self->k;
    const super_kmer *end = from->entries + from->count;
    size_t kmers = 0;
    for (const super_kmer *entry = from->entries; entry < end; entry++)
        kmers += super_kmer_length(entry) - k + 1;

    const int bits = clear_slots(self, kmers);
    const uint64_t mask = (UINT64_C(1) << 2 * k) - 1, last_slot = (UINT64_C(1) << bits) - 1;
    uint32_t *slots = self->slots, used = 0;
    kmer_count *counts = self->counts; /* from 1, since 0 marks an empty slot */
    for (const super_kmer *entry = from->entries; entry < end; entry++) {
        packed_bases bases = super_kmer_bases(entry);
        uint64_t reverse = reverse_complement((uint64_t)bases, k), copies = entry->copies;
        for (size_t left = super_kmer_length(entry) - k + 1; left > 0; left--) {
            uint64_t forward = (uint64_t)bases & mask, kmer = forward < reverse ? forward : reverse;
            size_t slot = slot_of(kmer, bits);
            while (slots[slot] && counts[slots[slot]].kmer != kmer)
                slot = (slot + 1) & last_slot;
            if (slots[slot]) {
                counts[slots[slot]].count += copies;
            } else {
                slots[slot] = ++used;
                counts[used] = (kmer_count){kmer, copies};
            }
            bases >>= 2;
            reverse = (reverse << 2 | (~(uint64_t)bases >> 2 * (k - 1) & 3)) & mask;
        }
    }
    *distinct = used;
    return counts + 1;
}

/* Merges equal super-k-mers, or most of them: a slot only remembers the latest that hashed to it.
 */
static void merge_copies(bin_set *self, bin *b)
{
    const int bits = clear_slots(self, 2 * b->count);
    super_kmer *entries = b->entries;
    uint32_t kept = 0;
    for (size_t i = 0, count = b->count; i < count; i++) {
        super_kmer entry = entries[i];
        uint32_t *slot = &self->slots[slot_of(entry.low + entry.high, bits)];
        super_kmer *twin = &entries[*slot];
        if (*slot < kept && twin->low == entry.low && twin->high == entry.high &&
            twin->copies <= UINT32_MAX - entry.copies) {
            twin->copies += entry.copies;
        } else {
            *slot = kept;
            entries[kept++] = entry;
        }
    }
    b->count = kept;
}

/* A few k-mers can make very many super-k-mers, if k is small or the sequence is simple. Then an
 * entry for each k-mer takes less room. Only counting tells, so each try waits for three times as
 * many entries as the last found k-mers. */
static void merge_kmers(bin_set *self, bin *b)
{
    if (b->count < 3 * b->kmers_seen)
        return;
    const kmer_count *counts = count_kmers(self, b, &b->kmers_seen);
    size_t needed = 0;
    for (size_t i = 0; i < b->kmers_seen; i++)
        needed += 1 + counts[i].count / UINT32_MAX;
    if (needed >= b->count)
        return;

    b->count = 0;
    for (size_t i = 0; i < b->kmers_seen; i++) {
        super_kmer entry = super_kmer_make(counts[i].kmer, self->k);
        for (uint64_t left = counts[i].count; left > 0; left -= entry.copies) {
            entry.copies = left < UINT32_MAX ? (uint32_t)left : UINT32_MAX;
            b->entries[b->count++] = entry;
        }
    }
}

/* Leaves at least a third of the bin free. */
static void make_room(bin_set *self, bin *b)
{
    if (b->count > 0) {
        merge_copies(self, b);
        merge_kmers(self, b);
    }
    if (3 * b->count >= 2 * b->capacity) {
        b->capacity = b->capacity ? 2 * b->capacity : FIRST_CAPACITY;
        b->entries = resize(b->entries, b->capacity, sizeof *b->entries);
    }
}

static inline void bins_prefetch(const bin_set *self, size_t index)
{
    const bin *b = &self->bins[index];
    if (b->entries)
        __builtin_prefetch(b->entries + b->count, 1);
}

static inline void bins_add(bin_set *self, size_t index, super_kmer entry)
{
    bin *b = &self->bins[index];
    if (b->count == b->capacity)
        make_room(self, b);
    b->entries[b->count++] = entry;
}

/* Empties a bin, and returns its distinct k-mers, which last until the next call on the set. */
static const kmer_count *bins_take(bin_set *self, size_t index, size_t *distinct)
{
    bin *b = &self->bins[index];
    *distinct = 0;
    if (b->count == 0)
        return NULL;
    merge_copies(self, b);
    const kmer_count *counts = count_kmers(self, b, distinct);
    free(b->entries);
    *b = (bin){0};
    return counts;
}

static void bins_clear(bin_set *self)
{
    for (size_t i = 0; i < BINS; i++)
        free(self->bins[i].entries);
    free(self->slots);
    free(self->counts);
    *self = (bin_set){.k = self->k};
}

#endif
