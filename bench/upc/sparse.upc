/* y = a x, for a matrix in blocks of compressed rows, with random columns. x is blocked or cyclic.
 */
#include "works.h"

#include <assert.h>

enum { MEAN = 14, ROWS = SHARE / 256, ENTRIES = ROWS * MEAN }; /* in a row; on a thread */

static shared[ROWS] int start[(ROWS + 1) * THREADS];
static shared[ENTRIES] int column[ENTRIES * THREADS];
static shared[ENTRIES] double value[ENTRIES * THREADS];
static shared[ROWS] double x[ROWS * THREADS], y[ROWS * THREADS];
static shared double cyclic_x[ROWS * THREADS];

static int *own_start, *own_column; /* the starts count from the thread's first entry */
static double *own_value, *own_y, *whole_x, product[ROWS];

static inline int is_column(int j)
{
    return 0 <= j && j < ROWS * THREADS;
}

KERNEL void multiply(void)
{
    upc_forall (int i = 0; i < ROWS * THREADS; i++; &y[i]) {
        double sum = 0;
        for (int k = start[i]; k < start[i + 1]; k++) {
            assert(is_column(column[k]));
            sum += value[k] * x[column[k]];
        }
        y[i] = sum;
    }
}

static double row_times(int i, shared const double *vector)
{
    double sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++) {
        assert(is_column(column[k]));
        sum += value[k] * vector[column[k]];
    }
    return sum;
}

KERNEL void multiply_cyclic(shared const double *vector)
{
    upc_forall (int i = 0; i < ROWS * THREADS; i++; &y[i])
        y[i] = row_times(i, vector);
}

KERNEL void multiply_plain(const int *starts, const int *columns, const double *values,
                           const double *vector, double *result)
{
    for (int i = 0; i < ROWS; i++) {
        double sum = 0;
        for (int k = starts[i]; k < starts[i + 1]; k++) {
            assert(is_column(columns[k]));
            sum += values[k] * vector[columns[k]];
        }
        result[i] = sum;
    }
}

static void on_cyclic(void)
{
    multiply_cyclic(cyclic_x);
}

static void in_c(void)
{
    multiply_plain(own_start, own_column, own_value, whole_x, own_y);
}

static void check(uint64_t count)
{
    (void)count;
    for (int i = 0; i < ROWS; i++) {
        work_expect((size_t)i, own_y[i], product[i]);
        own_y[i] = 0;
    }
}

void work_prepare(void)
{
    const int first_row = MYTHREAD * ROWS, first_entry = MYTHREAD * ENTRIES;
    own_start = work_own_array(sizeof(int[ROWS + 1]));
    own_column = (int *)&column[first_entry];
    own_value = (double *)&value[first_entry];
    own_y = (double *)&y[first_row];
    whole_x = work_plain_array(sizeof(double[PAIR * ROWS]));

    for (int i = 0; i <= ROWS; i++) {
        own_start[i] = i * MEAN + (i % ROWS ? work_draw(0, first_row + i, MEAN) - MEAN / 2 : 0);
        start[first_row + i] = first_entry + own_start[i];
    }
    for (int i = 0; i < ROWS; i++) {
        const int row = first_row + i;
        x[row] = cyclic_x[row] = whole_x[row] = work_input(0, row);
        for (int k = own_start[i]; k < own_start[i + 1]; k++) {
            own_column[k] = work_draw(1, first_entry + k, PAIR * ROWS);
            own_value[k] = work_input(1, first_entry + k);
            product[i] += own_value[k] * work_input(0, own_column[k]);
        }
    }
}

const work_form work_forms[] = {
    {"blocked", .pass = multiply, .check = check},
    {"cyclic", .pass = on_cyclic, .check = check},
    {"sparse-plain", .pass = in_c, .check = check},
    {0},
};
