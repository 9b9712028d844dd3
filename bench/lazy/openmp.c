#include "fib.h"

static uint64_t fib(uint64_t n)
{
    if (n < 2)
        return n;
    uint64_t left = 0;
#pragma omp task shared(left)
    left = fib(n - 1);
    uint64_t right = fib(n - 2);
#pragma omp taskwait
    return left + right;
}

static uint64_t fib_in_team(uint64_t n)
{
    uint64_t value = 0;
#pragma omp parallel
#pragma omp single
    value = fib(n);
    return value;
}

int main(void)
{
    fib_serve(fib_in_team);
    return 0;
}
