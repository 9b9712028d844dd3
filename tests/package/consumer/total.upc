#include "share.h"

static shared int shares[THREADS];

int total(void)
{
    shares[MYTHREAD] = SHARE;
    upc_barrier;
    int sum = 0;
    for (int i = 0; i < THREADS; i++)
        sum += shares[i];
    return sum;
}
