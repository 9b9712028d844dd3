// bench-lazy-tbb THREADS. parallel_invoke keeps its tasks on the stack, and so beats task_group.
#include "fib.h"

#include <cstdlib>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_invoke.h>

static uint64_t fib(uint64_t n)
{
    if (n < 2)
        return n;
    uint64_t left = 0, right = 0;
    tbb::parallel_invoke([&] { left = fib(n - 1); }, [&] { right = fib(n - 2); });
    return left + right;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                std::strtoul(argv[1], nullptr, 10));
    fib_serve(fib);
    return 0;
}
