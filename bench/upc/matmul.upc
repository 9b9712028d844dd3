/* c = a b, all three in blocks of rows. b is square, and a and c are as tall as the size allows. */
#include "works.h"

#include <upc_castable.h>

enum {
    N = SHARE < 1 << 20 ? 120 : 40,
    ROWS = (SHARE / sizeof(double) - N * N) / 2 / N,
    B_ROWS = N / PAIR
};

static shared[ROWS * N] double a[ROWS * THREADS][N], c[ROWS * THREADS][N];
static shared[B_ROWS * N] double b[B_ROWS * THREADS][N];
static double (*own_a)[N], (*whole_b)[N], (*own_c)[N];

KERNEL void matmul(void)
{
    upc_forall (int i = 0; i < ROWS * THREADS; i++; &c[i][0]) {
        for (int j = 0; j < N; j++) {
            double sum = 0;
            for (int k = 0; k < N; k++)
                sum += a[i][k] * b[k][j];
            c[i][j] = sum;
        }
    }
}

KERNEL void matmul_plain(double x[][N], double y[][N], double z[][N])
{
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < N; j++) {
            double sum = 0;
            for (int k = 0; k < N; k++)
                sum += x[i][k] * y[k][j];
            z[i][j] = sum;
        }
    }
}

static void in_c(void)
{
    matmul_plain(own_a, whole_b, own_c);
}

/* Freivalds' test: c w = a (b w). No weight is zero, so any one wrong element shows. */
static void check(uint64_t count)
{
    (void)count;
    double weighted_b[N] = {0};
    for (int k = 0; k < N; k++)
        for (int j = 0; j < N; j++)
            weighted_b[k] += work_input(1, k * N + j) * work_input(2, j);
    for (int i = 0; i < ROWS; i++) {
        int row = MYTHREAD * ROWS + i;
        double found = 0, wanted = 0;
        for (int j = 0; j < N; j++) {
            found += own_c[i][j] * work_input(2, j);
            wanted += work_input(0, row * N + j) * weighted_b[j];
            own_c[i][j] = 0;
        }
        work_expect((size_t)row, found, wanted);
    }
}

void work_prepare(void)
{
    own_a = upc_cast(&a[MYTHREAD * ROWS][0]);
    own_c = upc_cast(&c[MYTHREAD * ROWS][0]);
    whole_b = work_plain_array(sizeof(double[N][N]));
    for (int i = 0; i < ROWS; i++)
        for (int k = 0; k < N; k++)
            own_a[i][k] = work_input(0, (MYTHREAD * ROWS + i) * N + k);
    for (int k = MYTHREAD * B_ROWS; k < (MYTHREAD + 1) * B_ROWS; k++)
        for (int j = 0; j < N; j++)
            b[k][j] = whole_b[k][j] = work_input(1, k * N + j);
}

const work_form work_forms[] = {
    {"matmul", .pass = matmul, .check = check},
    {"matmul-plain", .pass = in_c, .check = check},
    {0},
};
