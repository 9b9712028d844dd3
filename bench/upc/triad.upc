/* STREAM's triad, on cyclic arrays. */
#include "works.h"

enum { N = SHARE / 3 / sizeof(double), SCALE = 3 };

static shared double a[N * THREADS], b[N * THREADS], c[N * THREADS];
static double *own_a, *own_b, *own_c;

KERNEL void triad(double scale)
{
    upc_forall (int i = 0; i < N * THREADS; i++; i)
        a[i] = b[i] + scale * c[i];
}

KERNEL void triad_pointers(int n, shared double *x, shared const double *y, shared const double *z,
                           double scale)
{
    upc_forall (int i = 0; i < n; i++; &x[i])
        x[i] = y[i] + scale * z[i];
}

KERNEL void triad_plain(int n, double *x, const double *y, const double *z, double scale)
{
    for (int i = 0; i < n; i++)
        x[i] = y[i] + scale * z[i];
}

static void on_arrays(void)
{
    triad(SCALE);
}

static void on_pointers(void)
{
    triad_pointers(N * THREADS, a, b, c, SCALE);
}

static void in_c(void)
{
    triad_plain(N, own_a, own_b, own_c, SCALE);
}

static void check(uint64_t count)
{
    (void)count;
    for (int i = 0; i < N; i++) {
        int place = i * THREADS + MYTHREAD;
        work_expect((size_t)place, own_a[i], work_input(0, place) + SCALE * work_input(1, place));
        own_a[i] = 0;
    }
}

void work_prepare(void)
{
    own_a = (double *)&a[MYTHREAD];
    own_b = (double *)&b[MYTHREAD];
    own_c = (double *)&c[MYTHREAD];
    for (int i = 0; i < N; i++) {
        own_b[i] = work_input(0, i * THREADS + MYTHREAD);
        own_c[i] = work_input(1, i * THREADS + MYTHREAD);
    }
}

const work_form work_forms[] = {
    {"triad", .pass = on_arrays, .check = check},
    {"triad-pointers", .pass = on_pointers, .check = check},
    {"triad-plain", .pass = in_c, .check = check},
    {0},
};
