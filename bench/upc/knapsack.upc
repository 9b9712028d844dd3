/* The 0-1 knapsack by dynamic programming. best[i][c] is the most profit from the first i items
 * within a capacity of c. The capacities are blocked, so a thread reads the end of the block before
 * its own. */
#include "works.h"

#include <assert.h>
#include <string.h>
#include <upc.h>
#include <upc_nb.h>

enum { ITEMS = 64, BLOCK = SHARE / ITEMS / 2 / sizeof(int), HEAVIEST = BLOCK / 2 };

typedef struct item {
    int weight, profit;
} item;

static shared[BLOCK] int best[ITEMS + 1][BLOCK * THREADS];
static item items[ITEMS];
static int optimum[PAIR * BLOCK];

static inline int max(int a, int b)
{
    return a > b ? a : b;
}

KERNEL void solve(void)
{
    for (int i = 0; i < ITEMS; i++) {
        upc_forall (int c = 0; c < BLOCK * THREADS; c++; &best[i + 1][c]) {
            assert(best[i][c] >= 0);
            if (c < items[i].weight)
                best[i + 1][c] = best[i][c];
            else
                best[i + 1][c] = max(best[i][c], best[i][c - items[i].weight] + items[i].profit);
        }
        upc_barrier;
    }
}

static int *own_row(int i)
{
    return (int *)&best[i][MYTHREAD * BLOCK];
}

static void consider(int n, int *next, const int *without, const int *lighter, int profit)
{
    for (int c = 0; c < n; c++) {
        assert(without[c] >= 0);
        next[c] = max(without[c], lighter[c] + profit);
    }
}

/* The end of the block before comes while the rest of the row is made. */
KERNEL void solve_by_hand(void)
{
    static int halo[HEAVIEST];
    for (int i = 0; i < ITEMS; i++) {
        const int weight = items[i].weight, profit = items[i].profit, *row = own_row(i);
        const size_t halo_bytes = (size_t)weight * sizeof(int);
        int *next = own_row(i + 1);
        if (MYTHREAD > 0)
            upc_memget_nbi(halo, &best[i][MYTHREAD * BLOCK - weight], halo_bytes);
        consider(BLOCK - weight, next + weight, row + weight, row, profit);
        upc_synci();
        if (MYTHREAD > 0)
            consider(weight, next, row, halo, profit);
        else
            memcpy(next, row, halo_bytes);
        upc_barrier;
    }
}

static void check(uint64_t count)
{
    (void)count;
    const int *last = own_row(ITEMS);
    for (int c = 0; c < BLOCK; c++)
        work_expect((size_t)c, last[c], optimum[MYTHREAD * BLOCK + c]);
    for (int i = 1; i <= ITEMS; i++)
        upc_memset(&best[i][MYTHREAD * BLOCK], 0, sizeof(int[BLOCK]));
}

void work_prepare(void)
{
    for (int i = 0; i < ITEMS; i++) {
        const item next = items[i] = (item){1 + work_draw(0, i, HEAVIEST), work_input(0, i + 1)};
        for (int c = PAIR * BLOCK - 1; c >= next.weight; c--)
            optimum[c] = max(optimum[c], optimum[c - next.weight] + next.profit);
    }
}

const work_form work_forms[] = {
    {"knapsack", .pass = solve, .check = check},
    {"knapsack-by-hand", .pass = solve_by_hand, .check = check},
    {0},
};
