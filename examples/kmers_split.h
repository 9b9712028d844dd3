/* Cuts sequences into super-k-mers. Plain C.
 *
 * A k-mer's minimiser is the least hash of the 8-mers in it, taken from either strand. So all
 * sightings of a k-mer have the same minimiser, and its neighbours mostly do too. A super-k-mer is
 * a stretch of bases whose k-mers have one minimiser: for k = 21, about 7 k-mers in 27 bases.
 *
 * The work goes by blocks, in passes of fixed length that the compiler turns into vector code. */
#ifndef KMERS_SPLIT_H
#define KMERS_SPLIT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MAX_K = 31, MAX_BASES = 47 };

/* A, C, G and T are 0 to 3, so a base's complement is its inverse. The first base is in the lowest
 * two bits, and a one follows the last. */
__extension__ typedef unsigned __int128 packed_bases;

typedef struct super_kmer {
    uint64_t low; /* with `high`, its packed_bases */
    uint32_t high;
    union {
        uint32_t minimiser; /* when it is found */
        uint32_t bin;       /* on the way to its owner */
        uint32_t copies;    /* in the bin */
    };
} super_kmer;

/* Of the first `length` bases. */
static inline super_kmer super_kmer_make(packed_bases bases, size_t length)
{
    packed_bases end = (packed_bases)1 << 2 * length;
    bases = (bases & (end - 1)) | end;
    return (super_kmer){.low = (uint64_t)bases, .high = (uint32_t)(bases >> 64)};
}

static inline packed_bases super_kmer_bases(const super_kmer *self)
{
    return (packed_bases)self->high << 64 | self->low;
}

static inline size_t super_kmer_length(const super_kmer *self)
{
    int bits = self->high ? 95 - __builtin_clz(self->high) : 63 - __builtin_clzll(self->low);
    return (size_t)bits / 2;
}

enum {
    BLOCK = 4096,
    PADDED = BLOCK + 64, /* a pass may read past the block, for results that nothing uses */
    BREAK = 'N',         /* no k-mer spans it */
    NO_MINIMISER = 0
};

#define BASE_LETTERS "ACGTUacgtu"

typedef struct splitter {
    size_t k, length;
    uint8_t letters[PADDED]; /* each is one of BASE_LETTERS, or BREAK */

    /* At each position, the bases that start there. */
    uint8_t ones[PADDED], fours[PADDED];
    uint16_t eights[PADDED];

    uint16_t packed[PADDED / 8]; /* the block, at two bits a base */
    int16_t minima[2][PADDED];
    uint16_t starts[PADDED];
} splitter;

/* Takes as many letters as there is room for, and returns their number. */
static inline size_t splitter_append(splitter *self, const char *letters, size_t count)
{
    size_t room = BLOCK - self->length, taken = count < room ? count : room;
    memcpy(self->letters + self->length, letters, taken);
    self->length += taken;
    return taken;
}

static void pack_bases(splitter *self)
{
    const uint8_t *ones = self->ones, *fours = self->fours;
    for (size_t i = 0; i < BLOCK; i++) /* these two bits of ASCII tell the bases apart */
        self->ones[i] = (self->letters[i] ^ self->letters[i] >> 1) >> 1 & 3;
    for (size_t i = 0; i < BLOCK; i++)
        self->fours[i] =
            (uint8_t)(ones[i] | ones[i + 1] << 2 | ones[i + 2] << 4 | ones[i + 3] << 6);
    for (size_t i = 0; i < BLOCK; i++)
        self->eights[i] = (uint16_t)(fours[i] | fours[i + 4] << 8);
    for (size_t i = 0; i < BLOCK / 8; i++)
        self->packed[i] = self->eights[8 * i];
}

/* The same for both strands, and never NO_MINIMISER: `never_least` exceeds its other strand. */
static inline int16_t hash_8_mer(uint16_t bases)
{
    const uint16_t never_least = 0x7e5b, odd = 0x9e37;
    uint16_t other = (uint16_t)(bases << 8 | bases >> 8);
    other = (uint16_t)((other & 0x0f0f) << 4 | (other >> 4 & 0x0f0f));
    other = (uint16_t) ~((other & 0x3333) << 2 | (other >> 2 & 0x3333));
    uint16_t least = (int16_t)bases < (int16_t)other ? bases : other;
    return (int16_t)((unsigned)(least ^ never_least) * odd);
}

static void take_lesser(int16_t *restrict to, const int16_t *restrict a, const int16_t *restrict b)
{
    for (size_t i = 0; i < BLOCK; i++)
        to[i] = (int16_t)(a[i] < b[i] ? a[i] : b[i]);
}

/* Returns the minimiser of the k-mer at each position. If k is under 8, there are so few k-mers
 * that all share one. */
static const int16_t *find_minimisers(splitter *self)
{
    const size_t k = self->k;
    for (size_t i = 0; i < BLOCK; i++)
        self->minima[0][i] = hash_8_mer(self->eights[i]);
    int16_t *minima = self->minima[0], *spare = self->minima[1];
    if (k < 8)
        memset(minima, NO_MINIMISER + 1, BLOCK * sizeof *minima);

    /* Each entry is the least hash in the `width` bases from there. */
    for (size_t width = 8, step; width < k; width += step) {
        step = width - 7 < k - width ? width - 7 : k - width;
        int16_t *wider = spare;
        take_lesser(wider, minima, minima + step);
        spare = minima;
        minima = wider;
    }

    const uint8_t *letters = self->letters, *end = letters + self->length;
    for (const uint8_t *at = letters; (at = memchr(at, BREAK, (size_t)(end - at)));) {
        size_t after = (size_t)(++at - letters), spoiled = after < k ? after : k;
        memset(minima + after - spoiled, NO_MINIMISER, spoiled * sizeof *minima);
    }
    return minima;
}

/* Lists where each run of equal minimisers starts, and then where the last ends. No branch could be
 * predicted here. Returns the number of runs. */
static size_t find_runs(const int16_t *minimisers, size_t kmers, uint16_t *restrict starts)
{
    size_t runs = 1;
    starts[0] = 0;
#pragma GCC unroll 8
    for (size_t i = 1; i < kmers; i++) {
        starts[runs] = (uint16_t)i;
        runs += minimisers[i] != minimisers[i - 1];
    }
    starts[runs] = (uint16_t)kmers;
    return runs;
}

/* Cuts up the letters so far, and keeps the last k - 1, with which later k-mers start. Returns the
 * number of super-k-mers. */
static inline size_t splitter_drain(splitter *self, super_kmer found[restrict static BLOCK])
{
    const size_t k = self->k, most = MAX_BASES - k + 1;
    if (self->length < k)
        return 0;
    pack_bases(self);
    const int16_t *minimisers = find_minimisers(self);
    size_t kmers = self->length - k + 1, count = 0;
    size_t runs = find_runs(minimisers, kmers, self->starts);

    for (size_t run = 0; run < runs; run++) {
        size_t start = self->starts[run], end = self->starts[run + 1];
        uint16_t minimiser = (uint16_t)minimisers[start];
        for (; start < end; start += most) {
            packed_bases bases;
            memcpy(&bases, &self->packed[start / 8], sizeof bases);
            size_t length = (end - start < most ? end - start : most) + k - 1;
            found[count] = super_kmer_make(bases >> 2 * (start % 8), length);
            found[count].minimiser = minimiser;
            count += minimiser != NO_MINIMISER;
        }
    }
    memmove(self->letters, self->letters + kmers, k - 1);
    self->length = k - 1;
    return count;
}

#endif
