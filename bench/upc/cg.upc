/* Some steps of conjugate gradients, for a sparse matrix in blocks of rows. Its columns are random,
 * or lie in a band. */
#include "works.h"

#include <assert.h>
#include <math.h>
#include <upc.h>
#include <upc_nb.h>
#include <upc_upland.h>

enum { ROWS = SHARE / 256, N = PAIR * ROWS, STEPS = 4, DIAGONALS = 6, BAND = ROWS / 256 };

typedef shared[ROWS] double *vector;

/* A thread's rows, compressed. */
typedef struct matrix {
    int first_row;
    shared[] int *start, *column;
    shared[] double *value;
    int lowest, highest; /* of the columns */
} matrix;

static matrix scattered, banded;
static shared[ROWS] double b[ROWS * THREADS], x[ROWS * THREADS], r[ROWS * THREADS],
    p[ROWS * THREADS], q[ROWS * THREADS];

static void multiply(const matrix *a, vector from, vector to)
{
    for (int i = 0; i < ROWS; i++) {
        double sum = 0;
        for (int k = a->start[i]; k < a->start[i + 1]; k++) {
            int j = a->column[k];
            assert(0 <= j && j < N);
            sum += a->value[k] * from[j];
        }
        to[a->first_row + i] = sum;
    }
}

static double dot(vector u, vector v)
{
    double sum = 0;
    upc_forall (int i = 0; i < N; i++; &u[i])
        sum += u[i] * v[i];
    return upl_reduce_double(sum, UPL_ADD);
}

/* to = u + scale v */
static void add_scaled(vector to, vector u, double scale, vector v)
{
    upc_forall (int i = 0; i < N; i++; &to[i])
        to[i] = u[i] + scale * v[i];
}

KERNEL void solve(const matrix *a)
{
    upc_forall (int i = 0; i < N; i++; &x[i]) {
        x[i] = 0;
        p[i] = r[i] = b[i];
    }
    double rho = dot(r, r);
    for (int step = 0; step < STEPS; step++) {
        upc_barrier;
        multiply(a, p, q);
        const double alpha = rho / dot(p, q), last_rho = rho;
        add_scaled(x, x, alpha, p);
        add_scaled(r, r, -alpha, q);
        rho = dot(r, r);
        add_scaled(p, r, rho / last_rho, p);
    }
}

/* By hand, each thread has room for all of p, and keeps its own part there. */
static shared[N] double copies[THREADS][N];

static double *own(vector v)
{
    return (double *)&v[MYTHREAD * ROWS];
}

static void multiply_by_hand(const matrix *a, const double *from, double *to)
{
    const int *start = (int *)a->start, *column = (int *)a->column;
    const double *value = (double *)a->value;
    for (int i = 0; i < ROWS; i++) {
        double sum = 0;
        for (int k = start[i]; k < start[i + 1]; k++) {
            int j = column[k];
            assert(0 <= j && j < N);
            sum += value[k] * from[j];
        }
        to[i] = sum;
    }
}

static double dot_by_hand(const double *u, const double *v)
{
    double sum = 0;
    for (int i = 0; i < ROWS; i++)
        sum += u[i] * v[i];
    return upl_reduce_double(sum, UPL_ADD);
}

static void add_scaled_by_hand(double *to, const double *u, double scale, const double *v)
{
    for (int i = 0; i < ROWS; i++)
        to[i] = u[i] + scale * v[i];
}

/* Gets from each other thread as much of its block as the columns span. */
static void fetch_halo(const matrix *a, double *whole)
{
    for (int thread = 0; thread < THREADS; thread++) {
        const int first = thread * ROWS, last = first + ROWS - 1;
        const int low = a->lowest > first ? a->lowest : first;
        const int high = a->highest < last ? a->highest : last;
        if (thread != MYTHREAD && low <= high)
            upc_memget_nbi(&whole[low], &copies[thread][low],
                           (size_t)(high - low + 1) * sizeof(double));
    }
    upc_synci();
}

KERNEL void solve_by_hand(const matrix *a)
{
    double *whole_p = (double *)copies[MYTHREAD], *own_p = whole_p + a->first_row;
    double *own_b = own(b), *own_x = own(x), *own_r = own(r), *own_q = own(q);
    for (int i = 0; i < ROWS; i++) {
        own_x[i] = 0;
        own_p[i] = own_r[i] = own_b[i];
    }
    double rho = dot_by_hand(own_r, own_r);
    for (int step = 0; step < STEPS; step++) {
        upc_barrier;
        fetch_halo(a, whole_p);
        multiply_by_hand(a, whole_p, own_q);
        const double alpha = rho / dot_by_hand(own_p, own_q), last_rho = rho;
        add_scaled_by_hand(own_x, own_x, alpha, own_p);
        add_scaled_by_hand(own_r, own_r, -alpha, own_q);
        rho = dot_by_hand(own_r, own_r);
        add_scaled_by_hand(own_p, own_r, rho / last_rho, own_p);
    }
}

/* The residual that the steps kept must be the true one, which any wrong or stale read of p spoils,
 * and must have shrunk. */
static void check(const matrix *a)
{
    double *whole_x = (double *)copies[MYTHREAD];
    double *own_b = own(b), *own_x = own(x), *own_r = own(r), *own_q = own(q);
    for (int thread = 0; thread < THREADS; thread++)
        upc_memget(&whole_x[thread * ROWS], &x[thread * ROWS], sizeof(double[ROWS]));
    multiply_by_hand(a, whole_x, own_q);
    for (int i = 0; i < ROWS; i++)
        if (!(fabs(own_b[i] - own_q[i] - own_r[i]) < 1e-8))
            work_fail((size_t)i, own_r[i], own_b[i] - own_q[i]);
    const double shrinkage = dot_by_hand(own_r, own_r) / dot_by_hand(own_b, own_b);
    if (!(shrinkage < 0.01))
        work_fail(N, shrinkage, 0);
    for (int i = 0; i < ROWS; i++)
        own_x[i] = own_r[i] = 0;
}

/* A random three quarters of some diagonals of a symmetric matrix, whose rows and columns are then
 * both renumbered: number[place[i]] is i. The main diagonal dominates. */
static matrix draw_matrix(const int place[], const int number[])
{
    enum { ROOM = ROWS * (2 * DIAGONALS + 1) };
    matrix a = {.first_row = MYTHREAD * ROWS,
                .start = upc_alloc(sizeof(int[ROWS + 1])),
                .column = upc_alloc(sizeof(int[ROOM])),
                .value = upc_alloc(sizeof(double[ROOM])),
                .lowest = N};
    int *start = (int *)a.start, *column = (int *)a.column, k = 0;
    double *value = (double *)a.value;
    for (int i = 0; i < ROWS; i++) {
        const int here = place[a.first_row + i];
        for (int d = -DIAGONALS; d <= DIAGONALS; d++) {
            const int there = here + d * BAND / DIAGONALS;
            if (there < 0 || there >= N || (d != 0 && work_draw(d * d, here + there, 4) == 0))
                continue;
            const int j = column[k] = number[there];
            value[k++] = d == 0 ? 3 * DIAGONALS : -work_input(0, here + there) / 1024.0;
            a.lowest = j < a.lowest ? j : a.lowest;
            a.highest = j > a.highest ? j : a.highest;
        }
        start[i + 1] = k;
    }
    return a;
}

void work_prepare(void)
{
    static int place[N], number[N];
    for (int i = 0; i < N; i++)
        number[i] = place[i] = i;
    banded = draw_matrix(place, number);
    for (int i = 0; i < N; i++)
        number[place[i] = (int)work_shuffle((uint32_t)i, N)] = i;
    scattered = draw_matrix(place, number);
    upc_forall (int i = 0; i < N; i++; &b[i])
        b[i] = work_input(1, i);
}

static void on_random(void)
{
    solve(&scattered);
}

static void on_banded(void)
{
    solve(&banded);
}

static void on_random_by_hand(void)
{
    solve_by_hand(&scattered);
}

static void on_banded_by_hand(void)
{
    solve_by_hand(&banded);
}

static void check_random(uint64_t count)
{
    (void)count;
    check(&scattered);
}

static void check_banded(uint64_t count)
{
    (void)count;
    check(&banded);
}

const work_form work_forms[] = {
    {"random", .pass = on_random, .check = check_random},
    {"random-by-hand", .pass = on_random_by_hand, .check = check_random},
    {"banded", .pass = on_banded, .check = check_banded},
    {"banded-by-hand", .pass = on_banded_by_hand, .check = check_banded},
    {0},
};
