#include "fib.h"

#include "harness/clock.h"
#include "harness/serve.h"

#include <err.h>

/* fib(n) makes 2 fib(n + 1) - 1 calls. */
double fib_seconds(fib_function *fib, uint64_t calls)
{
    uint64_t n = 1, value = 1, next = 1;
    for (; 2 * next - 1 < calls; n++) {
        next += value;
        value = next - value;
    }
    uint64_t start = clock_now(), found = fib(n);
    double seconds = clock_seconds_since(start);
    if (found != value)
        errx(1, "fib(%zu) is %zu, not %zu", (size_t)n, (size_t)value, (size_t)found);
    return seconds * (double)calls / (double)(2 * next - 1);
}

static fib_function *served;

static double answer(const char *work, uint64_t calls)
{
    (void)work;
    return fib_seconds(served, calls);
}

void fib_serve(fib_function *fib)
{
    served = fib;
    serve(0, 1, answer);
}
