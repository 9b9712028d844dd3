/* Each thread works on a contiguous range of arrays that are cyclic, or in small blocks, so the
 * owner keeps changing. A blend may take its elements in any order, and a scan may not. */
#include "works.h"

#include <assert.h>

enum { BLOCK = 16, PART = SHARE / 2 / sizeof(double), N = PAIR * PART - 100 };

static shared double cyclic_x[PART * THREADS], cyclic_y[PART * THREADS];
static shared[BLOCK] double blocks_x[PART * THREADS], blocks_y[PART * THREADS];
static double *plain_x, *plain_y;

static inline int min(int a, int b)
{
    return a < b ? a : b;
}

static inline int range_begin(int n, int thread)
{
    return min(thread * ((n + THREADS - 1) / THREADS), n);
}

static inline double blend(double x, double weight)
{
    return weight * x + (1 - weight);
}

KERNEL void blend_cyclic(int n, double weight)
{
    for (int i = range_begin(n, MYTHREAD); i < range_begin(n, MYTHREAD + 1); i++)
        cyclic_y[i] = blend(cyclic_x[i], weight);
}

KERNEL void blend_blocks(int n, double weight)
{
    for (int i = range_begin(n, MYTHREAD); i < range_begin(n, MYTHREAD + 1); i++)
        blocks_y[i] = blend(blocks_x[i], weight);
}

KERNEL void blend_plain(int n, double weight, const double *x, double *y)
{
    for (int i = range_begin(n, MYTHREAD); i < range_begin(n, MYTHREAD + 1); i++)
        y[i] = blend(x[i], weight);
}

KERNEL void scan_cyclic(int begin, int end, shared const double *x, shared double *y)
{
    double sum = 0;
    for (int i = begin; i < end; i++) {
        assert(x[i] >= 0);
        y[i] = sum += x[i];
    }
}

KERNEL void scan_blocks(int begin, int end, shared[BLOCK] const double *x, shared[BLOCK] double *y)
{
    double sum = 0;
    for (int i = begin; i < end; i++) {
        assert(x[i] >= 0);
        y[i] = sum += x[i];
    }
}

KERNEL void scan_plain(int begin, int end, const double *x, double *y)
{
    double sum = 0;
    for (int i = begin; i < end; i++) {
        assert(x[i] >= 0);
        y[i] = sum += x[i];
    }
}

static const double quarter = 0.25;
static int own_begin, own_end;

static void blend_on_cyclic(void)
{
    blend_cyclic(N, quarter);
}

static void blend_on_blocks(void)
{
    blend_blocks(N, quarter);
}

static void blend_in_c(void)
{
    blend_plain(N, quarter, plain_x, plain_y);
}

static void scan_on_cyclic(void)
{
    scan_cyclic(own_begin, own_end, cyclic_x, cyclic_y);
}

static void scan_on_blocks(void)
{
    scan_blocks(own_begin, own_end, blocks_x, blocks_y);
}

static void scan_in_c(void)
{
    scan_plain(own_begin, own_end, plain_x, plain_y);
}

/* Only one form has written it. */
static double take_result(int i)
{
    double result = cyclic_y[i] + blocks_y[i] + plain_y[i];
    cyclic_y[i] = blocks_y[i] = plain_y[i] = 0;
    return result;
}

static void check_blend(uint64_t count)
{
    (void)count;
    for (int i = own_begin; i < own_end; i++)
        work_expect((size_t)i, take_result(i), blend(work_input(0, i), quarter));
}

static void check_scan(uint64_t count)
{
    (void)count;
    double sum = 0;
    for (int i = own_begin; i < own_end; i++)
        work_expect((size_t)i, take_result(i), sum += work_input(0, i));
}

void work_prepare(void)
{
    plain_x = work_plain_array(sizeof(double[N]));
    plain_y = work_plain_array(sizeof(double[N]));
    own_begin = range_begin(N, MYTHREAD);
    own_end = range_begin(N, MYTHREAD + 1);
    for (int i = own_begin; i < own_end; i++)
        cyclic_x[i] = blocks_x[i] = plain_x[i] = work_input(0, i);
}

const work_form work_forms[] = {
    {"blend-cyclic", .pass = blend_on_cyclic, .check = check_blend},
    {"blend-blocks", .pass = blend_on_blocks, .check = check_blend},
    {"blend-plain", .pass = blend_in_c, .check = check_blend},
    {"scan-cyclic", .pass = scan_on_cyclic, .check = check_scan},
    {"scan-blocks", .pass = scan_on_blocks, .check = check_scan},
    {"scan-plain", .pass = scan_in_c, .check = check_scan},
    {0},
};
