#ifndef BENCH_ATOMICS_DEATH_H
#define BENCH_ATOMICS_DEATH_H

/* Starts a job of `ranks` (in decimal) and kills one rank. Returns the seconds from then until
 * upcrun has exited, having checked its status and that no rank is left. */
double death_seconds(const char *ranks);

#endif
