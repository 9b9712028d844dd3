/* For figures.c, on two threads. Thread 0 alone touches the other's memory. */
#include <upc.h>
#include <upc_atomic.h>

enum { BLOCK = 1000 };
static shared[BLOCK] double blocked[BLOCK * THREADS];
static shared long cyclic[BLOCK * THREADS];

static double sum_block(int owner)
{
    double sum = 0;
    for (int i = owner * BLOCK; i < (owner + 1) * BLOCK; i++) /* sweeps */
        sum += blocked[i];
    return sum;
}

static void scatter(const int *indices, int count)
{
    for (int i = 0; i < count; i++)
        cyclic[indices[i]] = i; /* scatters */
}

int main(void)
{
    upc_forall (int i = 0; i < BLOCK * THREADS; i++; &blocked[i])
        blocked[i] = 1;
    upc_barrier;
    if (MYTHREAD == 0) {
        int indices[100];
        for (int i = 0; i < 100; i++)
            indices[i] = i * 7;
        scatter(indices, 100);
        if (sum_block(1) != BLOCK)
            return 1;
    }
    upc_atomicdomain_t *adding = upc_all_atomicdomain_alloc(UPC_DOUBLE, UPC_ADD, 0);
    const double one = 1;
    upc_atomic_relaxed(adding, NULL, UPC_ADD, &blocked[BLOCK], &one, NULL); /* adds */
    upc_barrier;
    return MYTHREAD == 1 && blocked[BLOCK] != 3;
}
