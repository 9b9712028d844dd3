/* axpy and the dot product, on blocked arrays. A dot product ends with each thread's own sum. */
#include "works.h"

enum { N = SHARE / 2 / sizeof(double), ALPHA = 3 };

static shared[N] double x[N * THREADS], y[N * THREADS];
static double *own_x, *own_y, own_dot;

KERNEL void axpy(double alpha)
{
    upc_forall (int i = 0; i < N * THREADS; i++; &y[i])
        y[i] += alpha * x[i];
}

KERNEL void axpy_pointers(int n, double alpha, shared[N] const double *u, shared[N] double *v)
{
    upc_forall (int i = 0; i < n; i++; &v[i])
        v[i] += alpha * u[i];
}

KERNEL void axpy_plain(int n, double alpha, const double *u, double *v)
{
    for (int i = 0; i < n; i++)
        v[i] += alpha * u[i];
}

KERNEL double dot(void)
{
    double sum = 0;
    upc_forall (int i = 0; i < N * THREADS; i++; &x[i])
        sum += x[i] * y[i];
    return sum;
}

KERNEL double dot_pointers(int n, shared[N] const double *u, shared[N] const double *v)
{
    double sum = 0;
    upc_forall (int i = 0; i < n; i++; &u[i])
        sum += u[i] * v[i];
    return sum;
}

KERNEL double dot_plain(int n, const double *u, const double *v)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += u[i] * v[i];
    return sum;
}

static void axpy_on_arrays(void)
{
    axpy(ALPHA);
}

static void axpy_on_pointers(void)
{
    axpy_pointers(N * THREADS, ALPHA, x, y);
}

static void axpy_in_c(void)
{
    axpy_plain(N, ALPHA, own_x, own_y);
}

static void check_axpy(uint64_t count)
{
    for (int i = 0; i < N; i++) {
        int place = MYTHREAD * N + i;
        double first = work_input(1, place);
        work_expect((size_t)place, own_y[i], first + (double)count * ALPHA * work_input(0, place));
        own_y[i] = first;
    }
}

static void dot_on_arrays(void)
{
    work_expect(0, dot(), own_dot);
}

static void dot_on_pointers(void)
{
    work_expect(0, dot_pointers(N * THREADS, x, y), own_dot);
}

static void dot_in_c(void)
{
    work_expect(0, dot_plain(N, own_x, own_y), own_dot);
}

void work_prepare(void)
{
    own_x = (double *)&x[MYTHREAD * N];
    own_y = (double *)&y[MYTHREAD * N];
    for (int i = 0; i < N; i++) {
        own_x[i] = work_input(0, MYTHREAD * N + i);
        own_y[i] = work_input(1, MYTHREAD * N + i);
        own_dot += own_x[i] * own_y[i];
    }
}

const work_form work_forms[] = {
    {"axpy", .pass = axpy_on_arrays, .check = check_axpy},
    {"axpy-pointers", .pass = axpy_on_pointers, .check = check_axpy},
    {"axpy-plain", .pass = axpy_in_c, .check = check_axpy},
    {"dot", .pass = dot_on_arrays},
    {"dot-pointers", .pass = dot_on_pointers},
    {"dot-plain", .pass = dot_in_c},
    {0},
};
