/* The work "fib", whose repetitions are calls of a function that offers one of its two to others.
 */
#ifndef BENCH_LAZY_FIB_H
#define BENCH_LAZY_FIB_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t fib_function(uint64_t n);

/* Computes the least Fibonacci number that takes at least `calls` calls, checks it, and returns the
 * seconds for that many. */
double fib_seconds(fib_function *fib, uint64_t calls);

/* For a worker that has no other work. */
void fib_serve(fib_function *fib);

#ifdef __cplusplus
}
#endif

#endif
