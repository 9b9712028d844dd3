/* A loop of each kind, in C89. The C compiler has nothing to say of these, so it must have nothing
 * to say of what the optimiser makes of them. warnings.c compiles it, with a line in the place of
 * MISTAKE. */
#include <assert.h>
#include <math.h>
#include <stddef.h>
#include <upc_atomic.h>

#ifndef MISTAKE
#define MISTAKE
#endif

enum { N = 64 };

shared double x[N * THREADS];
shared[N] double y[N * THREADS];
shared[N] int row[N * THREADS], column[N * THREADS];
shared[N * N] float grid[THREADS][N][N];
upc_atomicdomain_t *domain;

double run(shared[] int *p, int *list, int n, unsigned count, size_t size);

static int min(int a, int b)
{
    return a < b ? a : b;
}

static double at(int i)
{
    assert(i >= 0);
    MISTAKE;
    return x[i];
}

static int fetch_add(shared[N] int *target, int amount)
{
    int old;
    upc_atomic_relaxed(domain, &old, UPC_ADD, target, &amount, NULL);
    return old;
}

static double ranges(shared[] int *p, int n, unsigned count, size_t size)
{
    double sum = 0, last;
    int i, j, t;
    unsigned u;
    size_t s;
    upc_forall (i = 1; i < n; i++; &y[i]) {
        MISTAKE;
        y[i] = y[i - 1] + at(i);
    }
    for (u = 0; u < count; u++)
        x[u] = sqrt(y[u]);
    for (s = size; s-- > 0;)
        sum += p[s];
    for (t = 0; t < n; t += 8)
        for (i = t; i < min(t + 8, n); i++)
            for (j = 1; j < N - 1; j++) {
                MISTAKE;
                grid[MYTHREAD][i][j] += grid[0][j][i];
            }
    i = 0;
    do
        last = x[i];
    while (++i < n);
    return sum + last;
}

static int windows(shared[] int *p, int *list, int n)
{
    int i = 0, j = 0, k = 0;
    while (i < n && j < n) {
        MISTAKE;
        if (row[i] <= column[j])
            p[k++] = row[i++];
        else
            p[k++] = column[j++];
    }
    while (n--)
        *list++ = *p++;
    for (i = 0; i < k; i++) {
        if (p[i] < 0)
            return i;
        if (p[i] == 0)
            goto done;
    }
done:
    return k;
}

static void irregular(int *list, int n)
{
    register int i;
    int k;
    upc_forall (i = 0; i < n; i++; i / N) {
        double sum = 0;
        for (k = row[i]; k < row[i + 1]; k++) {
            MISTAKE;
            sum += at(column[k]) * x[list[k]];
        }
        y[i] = sum;
    }
    for (i = 0; i < n; i++)
        column[list[i]] ^= i;
    for (i = 0; i < n; i++) {
        int place = fetch_add(&row[list[i]], 1);
        MISTAKE;
        x[place] = i;
    }
    for (i = 0; i < n; i++)
        upc_atomic_relaxed(domain, NULL, UPC_INC, &row[list[i]], NULL, NULL);
}

double run(shared[] int *p, int *list, int n, unsigned count, size_t size)
{
    irregular(list, n);
    return ranges(p, n, count, size) + windows(p, list, n);
}
