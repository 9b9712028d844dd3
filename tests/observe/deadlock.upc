/* Threads 0 to 2 each wait in a way of UPC's for one that never comes. */
#include <upc.h>
#include <upc_collective.h>

static shared int from, to[THREADS];

int main(void)
{
    upc_lock_t *lock = upc_all_lock_alloc();
    if (MYTHREAD == 3)
        upc_lock(lock);
    upc_barrier;
    if (MYTHREAD == 0)
        bupc_sem_wait(bupc_sem_alloc(0));
    if (MYTHREAD == 1)
        upc_lock(lock);
    upc_all_broadcast(to, &from, sizeof from, UPC_IN_MYSYNC | UPC_OUT_MYSYNC);
    return 0;
}
