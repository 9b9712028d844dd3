/* The short rows of a sparse matrix that is kept in cyclic arrays, and lists that hang from the
 * vertices of a graph. They take few batches, and a row is not given a buffer of its own, which
 * would cost far more than its accesses. */
#include "measure.h"

enum { PART = 4000, LENGTH = 5, SLOT = 8 };

#define ROWS (PART * THREADS)
#define FEW (ROWS * LENGTH / 400)

typedef struct matrix {
    shared long *starts;
    shared int *columns;
    shared long *values;
} matrix;

typedef struct vertex {
    int degree;
    shared[] int *neighbours;
} vertex;

static matrix input, output;
static shared int *order;
static shared vertex *graph;

static long buffered_strips;

_Bool __real_stage_begin(void *stage, size_t budget);
_Bool __wrap_stage_begin(void *stage, size_t budget);

_Bool __wrap_stage_begin(void *stage, size_t budget)
{
    buffered_strips++;
    return __real_stage_begin(stage, budget);
}

static long start_of(int row)
{
    return (long)row * LENGTH - row % 2;
}

/* Those of one row rise. */
static int column_at(long k)
{
    return draw(k, 40) + (int)(k % LENGTH) * (ROWS / LENGTH);
}

static int place_of(int row)
{
    return (int)((row * 7919L + 1) % ROWS);
}

static long product(void)
{
    long sum = 0;
    for (int i = 0; i < ROWS; i++) {
        for (long k = input.starts[i]; k < input.starts[i + 1]; k++)
            sum += input.values[k] * order[input.columns[k]];
    }
    return sum;
}

static long plain_product(void)
{
    long sum = 0;
    for (long k = 0; k < start_of(ROWS); k++)
        sum += k * place_of(column_at(k));
    return sum;
}

static long scatter_rows(void)
{
    for (int i = 0; i < ROWS; i++) {
        long to = order[i] * SLOT, from = input.starts[i], length = input.starts[i + 1] - from;
        for (long k = 0; k < length; k++) {
            output.columns[to + k] = input.columns[from + k];
            output.values[to + k] = input.values[from + k];
        }
    }
    return 0;
}

static long gather_rows(void)
{
    for (int i = 0; i < ROWS; i++) {
        long to = (long)i * SLOT, from = order[i];
        for (long k = input.starts[from]; k < input.starts[from + 1]; k++) {
            output.columns[to] = input.columns[k];
            output.values[to++] = input.values[k];
        }
    }
    return 0;
}

static long count_wrong(int is_scattered)
{
    long wrong = 0;
    for (int i = 0; i < ROWS; i++) {
        int from = is_scattered ? i : place_of(i);
        long to = (long)(is_scattered ? place_of(i) : i) * SLOT;
        for (long k = start_of(from); k < start_of(from + 1); k++, to++)
            wrong += output.columns[to] != column_at(k) || output.values[to] != k;
    }
    return wrong;
}

static long wrongly_scattered(void)
{
    return count_wrong(1);
}

static long wrongly_gathered(void)
{
    return count_wrong(0);
}

static long common_neighbours(void)
{
    long count = 0;
    for (int v = 0; v < ROWS; v++) {
        vertex other = graph[order[v]];
        int a = 0, b = 0;
        while (a < graph[v].degree && b < other.degree) {
            int p = graph[v].neighbours[a], q = other.neighbours[b];
            count += p == q;
            a += p <= q;
            b += q <= p;
        }
    }
    return count;
}

static long plain_common_neighbours(void)
{
    long count = 0;
    for (int v = 0; v < ROWS; v++) {
        for (int k = 0; k < LENGTH; k++)
            count += column_at(v * LENGTH + k) == column_at(place_of(v) * LENGTH + k);
    }
    return count;
}

static matrix allocate(void)
{
    matrix made;
    made.starts = upc_all_alloc(ROWS + 1, sizeof(long));
    made.columns = upc_all_alloc(ROWS * SLOT, sizeof(int));
    made.values = upc_all_alloc(ROWS * SLOT, sizeof(long));
    return made;
}

int main(int argc, char **argv)
{
    const loop loops[] = {LOOP(product, plain_product, FEW),
                          LOOP(scatter_rows, wrongly_scattered, FEW),
                          LOOP(gather_rows, wrongly_gathered, FEW),
                          LOOP(common_neighbours, plain_common_neighbours, 2 * FEW)};
    input = allocate();
    output = allocate();
    order = upc_all_alloc(ROWS, sizeof(int));
    graph = upc_all_alloc(ROWS, sizeof(vertex));
    upc_forall (int i = 0; i <= ROWS; i++; i)
        input.starts[i] = start_of(i);
    upc_forall (long k = 0; k < start_of(ROWS); k++; k) {
        input.columns[k] = column_at(k);
        input.values[k] = k;
    }
    upc_forall (int v = 0; v < ROWS; v++; v) {
        order[v] = place_of(v);
        graph[v] = (vertex){LENGTH, upc_alloc(LENGTH * sizeof(int))};
        for (int k = 0; k < LENGTH; k++)
            graph[v].neighbours[k] = column_at(v * LENGTH + k);
    }
    int status = measure(loops, sizeof loops / sizeof *loops, argc > 1 ? argv[1] : NULL);
    if (MYTHREAD == 0)
        printf("%ld strips had buffers\n", buffered_strips);
    CHECK(buffered_strips < ROWS / 4);
    return status;
}
