/* A worker's side of the protocol in worker.h, for a job of any number of ranks. Every rank calls
 * it, and gets every request. Rank 0's answer is the one that counts. */
#ifndef BENCH_SERVE_H
#define BENCH_SERVE_H

#include <stdint.h>

/* Does the work, checks it, and returns the seconds that it took. */
typedef double serve_function(const char *work, uint64_t repetitions);

/* Answers requests until there are no more. */
void serve(int rank, int ranks, serve_function *answer);

/* Binds the caller to one of the processors that it may use, dealing them out by rank. */
void serve_pin(int rank);

#endif
