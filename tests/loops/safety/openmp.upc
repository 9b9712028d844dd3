/* OpenMP around loops and inside them. Each thread works on its neighbour's block. */
#include "check.h"

#include <omp.h>
#include <upc.h>
#include <upc_atomic.h>

enum { N = 600, FEW = 12 };

static shared[N] int from[N * THREADS], to[N * THREADS];
static int first, picks[N]; /* a permutation */
static upc_atomicdomain_t *domain;

/* Element i is `factor * i`. It is then cleared. */
static void check_multiples(int factor, int count)
{
    int found[N];
    upc_memget(found, &to[first], sizeof found);
    for (int i = 0; i < N; i++)
        CHECK(found[i] == (i < count ? factor * i : 0));
    upc_memset(&to[first], 0, sizeof found);
}

static void on_the_loop_itself(void)
{
#pragma omp parallel for num_threads(2)
    for (int i = first; i < first + N; i++)
        to[i] = 2 * from[i];
    check_multiples(2, N);
#pragma omp parallel for num_threads(2) collapse(2)
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < N / 3; j++)
            to[first + i * (N / 3) + j] += 3 * from[first + i * (N / 3) + j];
    check_multiples(3, N);
    for (int repeat = 0; repeat < 2; repeat++) {
#pragma omp simd
        for (int i = first; i < first + N; i++)
            to[i] += 2 * from[i];
    }
    check_multiples(4, N);
}

/* The inner loops are optimised, and run on two threads at once. */
static void around_loops(void)
{
    long sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (int part = 0; part < N; part += N / 3) {
        for (int i = first + part; i < first + part + N / 3; i++)
            sum += from[i];
        for (int i = part; i < part + N / 3; i++)
            to[first + picks[i]] += 5 * from[first + picks[i]];
    }
    CHECK(sum == N * (N - 1) / 2);
    check_multiples(5, N);
}

static void with_no_default_sharing(void)
{
    shared[] int *in = (shared[] int *)&from[first], *out = (shared[] int *)&to[first];
#pragma omp parallel num_threads(2) default(none) firstprivate(in, out) shared(picks)
    for (int i = omp_get_thread_num(), step = omp_get_num_threads(); i < N; i += step)
        out[picks[i]] = 6 * in[picks[i]];
    check_multiples(6, N);
}

static void around_atomics(void)
{
    long sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (int repeat = 0; repeat < 2; repeat++) {
        for (int i = 0; i < N; i++) {
            int old;
            upc_atomic_relaxed(domain, &old, UPC_ADD, &to[first + picks[i]], &picks[i], NULL);
            sum += old;
        }
    }
    CHECK(sum == N * (N - 1) / 2);
#pragma omp parallel for num_threads(2)
    for (int repeat = 0; repeat < 2; repeat++)
        for (int i = 0; i < N; i++)
            upc_atomic_relaxed(domain, NULL, UPC_ADD, &to[first + picks[i]], &picks[i], NULL);
    check_multiples(4, N);
}

static void double_on_another_thread(int i)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == omp_get_num_threads() - 1)
        to[first + i] *= 2;
}

static void with_a_region_inside(void)
{
    int wrong = 0;
    for (int i = 0; i < FEW; i++) {
        to[first + i] = i;
        double_on_another_thread(i);
        wrong += to[first + i] != 2 * i;
    }
    for (int i = 0; i < FEW; i++) {
        to[first + i] += i;
#pragma omp parallel for num_threads(2)
        for (int j = 0; j < 2; j++)
            if (j == 1)
                to[first + i] += i;
        wrong += to[first + i] != 4 * i;
    }
    CHECK(wrong == 0);
    check_multiples(4, FEW);
}

static void wait_for_the_team(void)
{
#pragma omp barrier
}

/* Two threads take turns to write, and each reads what the other wrote. */
static void with_synchronisation_inside(void)
{
    int wrong = 0;
#pragma omp parallel num_threads(2) reduction(+ : wrong)
    {
        int me = omp_get_thread_num(), team = omp_get_num_threads();
        for (int i = 0; i < FEW; i++) {
            if (i % team == me)
                to[first + i] = 7 * i;
            wait_for_the_team();
            wrong += to[first + i] != 7 * i;
        }
        wait_for_the_team();
        for (int i = 0; i < FEW; i++) {
#pragma omp critical
            to[first + i] = to[first + i] + (me == 0 ? 3 - team : 1) * i;
        }
    }
    CHECK(wrong == 0);
    check_multiples(9, FEW);
}

int main(void)
{
    domain = upc_all_atomicdomain_alloc(UPC_INT, UPC_ADD, 0);
    first = NEIGHBOUR * N;
    for (int i = 0; i < N; i++) {
        from[MYTHREAD * N + i] = i;
        picks[i] = i * 77 % N;
    }
    upc_barrier;
    on_the_loop_itself();
    around_loops();
    with_no_default_sharing();
    around_atomics();
    with_a_region_inside();
    with_synchronisation_inside();
    upc_barrier;
}
