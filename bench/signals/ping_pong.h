/* A ping-pong between pairs of ranks, named as in "ping-1-8192": a rank's partner is its number
 * xor the first figure, and the second is the bytes of a message. A repetition is one round trip
 * of every pair. Each message is checked. */
#ifndef BENCH_SIGNALS_PING_PONG_H
#define BENCH_SIGNALS_PING_PONG_H

#include "harness/clock.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_MESSAGE = 1 << 20 };

typedef struct messenger {
    int rank;
    uint64_t *from; /* with room for the largest */
    void (*send)(int partner, const uint64_t *from, size_t bytes);
    const uint64_t *(*receive)(int partner, size_t bytes);
    double (*slowest)(double seconds); /* also a barrier */
} messenger;

/* A message's last word is its number. Each of the others is its place plus the sender's rank. */
static inline double ping_pong(messenger with, const char *work, uint64_t trips)
{
    char *rest;
    const int partner = with.rank ^ (int)strtol(strchr(work, '-') + 1, &rest, 10);
    const size_t bytes = strtoul(rest + 1, NULL, 10), last = bytes / sizeof(uint64_t) - 1;
    for (size_t i = 0; i < last; i++)
        with.from[i] = i + (uint64_t)with.rank;
    with.slowest(0);
    const uint64_t start = clock_now();
    for (uint64_t trip = 1; trip <= trips; trip++) {
        with.from[last] = trip;
        if (with.rank < partner)
            with.send(partner, with.from, bytes);
        const uint64_t *got = with.receive(partner, bytes);
        if (got[last] != trip || (last > 0 && got[trip % last] != trip % last + (uint64_t)partner))
            errx(1, "rank %d got a wrong message in %s", with.rank, work);
        if (with.rank > partner)
            with.send(partner, with.from, bytes);
    }
    return with.slowest(clock_seconds_since(start));
}

#endif
