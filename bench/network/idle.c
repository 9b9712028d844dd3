/* Rank 0 sleeps while the other waits in a barrier. Prints the larger share of a core that either
 * took. Given an argument, each rank prints its process id instead, and waits to be ended. */
#include <upland/upland.h>

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    (void)argv;
    upl_check(upl_init());
    if (argc > 1 && printf("%d\n", getpid()) > 0)
        pause();
    double busy = seconds_on(CLOCK_PROCESS_CPUTIME_ID), start = seconds_on(CLOCK_MONOTONIC);
    if (upl_rank() == 0)
        nanosleep(&(struct timespec){.tv_nsec = 500 * 1000 * 1000}, NULL);
    upl_barrier();
    busy = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - busy;
    double share = upl_reduce_double(busy / (seconds_on(CLOCK_MONOTONIC) - start), UPL_MAX);
    return upl_rank() == 0 && printf("%f\n", share) < 0;
}
