/* A job to be killed. Each rank prints its rank and process id. The last one then sleeps, and the
 * others wait for it in a barrier. */
#include <upland/upland.h>

#include <stdio.h>
#include <unistd.h>

int main(void)
{
    upl_check(upl_init());
    printf("%d %d\n", upl_rank(), getpid());
    fflush(stdout);
    if (upl_rank() == upl_ranks() - 1)
        pause();
    upl_barrier();
    return 0;
}
