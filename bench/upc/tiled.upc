/* c += a b, by tiles that do not divide the matrices. Rows of tiles are dealt out in turn. */
#include "works.h"

#include <assert.h>
#include <upc.h>

enum { N = 176, TILE = 32, BAND = TILE * N, BANDS = (N + TILE - 1) / TILE };

typedef shared[BAND] double *matrix;

static matrix shared_a, shared_b, shared_c;
static double *plain_a, *plain_b, *plain_c, product[N * N];

static inline int min(int x, int y)
{
    return x < y ? x : y;
}

static inline int at(int n, int i, int j)
{
    return i * n + j;
}

KERNEL void multiply(int n, matrix a, matrix b, matrix c)
{
    upc_forall (int ii = 0; ii < n; ii += TILE; &c[at(n, ii, 0)])
        for (int kk = 0; kk < n; kk += TILE)
            for (int jj = 0; jj < n; jj += TILE)
                for (int i = ii; i < min(ii + TILE, n); i++)
                    for (int k = kk; k < min(kk + TILE, n); k++) {
                        double factor = a[at(n, i, k)];
                        assert(factor >= 0);
                        for (int j = jj; j < min(jj + TILE, n); j++)
                            c[at(n, i, j)] += factor * b[at(n, k, j)];
                    }
}

KERNEL void multiply_plain(int n, const double *a, const double *b, double *c)
{
    for (int ii = MYTHREAD * TILE; ii < n; ii += THREADS * TILE)
        for (int kk = 0; kk < n; kk += TILE)
            for (int jj = 0; jj < n; jj += TILE)
                for (int i = ii; i < min(ii + TILE, n); i++)
                    for (int k = kk; k < min(kk + TILE, n); k++) {
                        double factor = a[at(n, i, k)];
                        assert(factor >= 0);
                        for (int j = jj; j < min(jj + TILE, n); j++)
                            c[at(n, i, j)] += factor * b[at(n, k, j)];
                    }
}

static void in_upc(void)
{
    multiply(N, shared_a, shared_b, shared_c);
}

static void in_c(void)
{
    multiply_plain(N, plain_a, plain_b, plain_c);
}

static void check(uint64_t count)
{
    upc_forall (int i = 0; i < N * N; i++; &shared_c[i]) {
        work_expect((size_t)i, shared_c[i] + plain_c[i], (double)count * product[i]);
        shared_c[i] = plain_c[i] = 0;
    }
}

void work_prepare(void)
{
    shared_a = upc_all_alloc(BANDS, sizeof(double[BAND]));
    shared_b = upc_all_alloc(BANDS, sizeof(double[BAND]));
    shared_c = upc_all_alloc(BANDS, sizeof(double[BAND]));
    plain_a = work_plain_array(sizeof product);
    plain_b = work_plain_array(sizeof product);
    plain_c = work_plain_array(sizeof product);
    upc_forall (int i = 0; i < N * N; i++; &shared_a[i]) {
        shared_a[i] = plain_a[i] = work_input(0, i);
        shared_b[i] = plain_b[i] = work_input(1, i);
        for (int k = 0; k < N; k++)
            product[i] += work_input(0, at(N, i / N, k)) * work_input(1, at(N, k, i % N));
    }
}

const work_form work_forms[] = {
    {"tiled", .pass = in_upc, .check = check},
    {"tiled-plain", .pass = in_c, .check = check},
    {0},
};
