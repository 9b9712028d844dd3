/* The edit distance of two random sequences of 20,000 letters. */
#ifndef BENCH_LAZY_ALIGN_H
#define BENCH_LAZY_ALIGN_H

/* The example, as a whole process that reads its files, with a pool of this many threads. */
double align_seconds(const char *threads);

/* The plain loop alone, in the harness's own process. */
double loop_seconds(const char *unused);

#endif
