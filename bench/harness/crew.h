/* Timing work that several threads do at once. */
#ifndef BENCH_CREW_H
#define BENCH_CREW_H

enum { CREW_LARGEST = 8 };

/* Runs `task` in `size` threads, which are pinned to the cores in turn and start together. Returns
 * the seconds from the first start to the last end. */
double crew_run(int size, void (*task)(int member));

#endif
