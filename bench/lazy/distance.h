/* The inputs for edit distances, and the plain loop that checks them. Peer.hs has the same letters.
 */
#ifndef BENCH_LAZY_DISTANCE_H
#define BENCH_LAZY_DISTANCE_H

#include <stdint.h>

enum { DISTANCE_LONGEST = 20000 };

static inline void distance_letters(char *letters, uint32_t count, uint32_t seed)
{
    for (uint32_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        letters[i] = "ACGT"[seed >> 30];
    }
}

static inline uint32_t least(uint32_t x, uint32_t y)
{
    return x < y ? x : y;
}

static inline uint32_t distance_by_loop(const char *a, const char *b, uint32_t length)
{
    static uint32_t row[DISTANCE_LONGEST + 1];
    for (uint32_t j = 0; j <= length; j++)
        row[j] = j;
    for (uint32_t i = 1; i <= length; i++) {
        uint32_t diagonal = row[0], left = row[0] = i;
        for (uint32_t j = 1; j <= length; j++) {
            uint32_t above = row[j];
            row[j] = left = least(left + 1, least(above + 1, diagonal + (a[i - 1] != b[j - 1])));
            diagonal = above;
        }
    }
    return row[length];
}

#endif
