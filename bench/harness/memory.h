#ifndef BENCH_MEMORY_H
#define BENCH_MEMORY_H

#include "process.h"

/* Runs a command that must succeed and print little. Returns an upper bound on the peak bytes of
 * memory that it and its descendants held, counting shared pages once. */
double memory_peak(const char *command, process_output *output);

#endif
