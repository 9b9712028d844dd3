/* A step of the seven-point stencil on cubes with ghost cells. The cubes form a ring along x, so
 * each cell of a face that is exchanged stands alone. The other ghosts are a fixed boundary. */
#include "works.h"

#include <assert.h>
#include <upc.h>
#include <upc_nb.h>

enum { N = SHARE < 1 << 20 ? 16 : 96, SIDE = N + 2, CELLS = SIDE * SIDE * SIDE };

typedef struct cube {
    shared[] double *u, *v;
} cube;

static shared cube cubes[THREADS];
static cube own, left, right;
static int generation;

static inline int cell(int z, int y, int x)
{
    return (z * SIDE + y) * SIDE + x;
}

static inline double relax(double centre, double neighbours)
{
    assert(centre >= 0);
    return 0.25 * centre + 0.125 * neighbours;
}

static void copy_face(const cube *to, int to_x, const cube *from, int from_x)
{
    for (int z = 1; z <= N; z++)
        for (int y = 1; y <= N; y++)
            to->u[cell(z, y, to_x)] = from->u[cell(z, y, from_x)];
}

static void sweep(const cube *c)
{
    for (int z = 1; z <= N; z++)
        for (int y = 1; y <= N; y++)
            for (int x = 1; x <= N; x++)
                c->v[cell(z, y, x)] = relax(c->u[cell(z, y, x)],
                                            c->u[cell(z - 1, y, x)] + c->u[cell(z + 1, y, x)] +
                                                c->u[cell(z, y - 1, x)] + c->u[cell(z, y + 1, x)] +
                                                c->u[cell(z, y, x - 1)] + c->u[cell(z, y, x + 1)]);
}

KERNEL void step(void)
{
    copy_face(&own, 0, &left, N);
    copy_face(&own, N + 1, &right, 1);
    sweep(&own);
    upc_barrier;
}

static void sweep_by_hand(const double *u, double *v)
{
    for (int z = 1; z <= N; z++)
        for (int y = 1; y <= N; y++)
            for (int x = 1; x <= N; x++)
                v[cell(z, y, x)] =
                    relax(u[cell(z, y, x)], u[cell(z - 1, y, x)] + u[cell(z + 1, y, x)] +
                                                u[cell(z, y - 1, x)] + u[cell(z, y + 1, x)] +
                                                u[cell(z, y, x - 1)] + u[cell(z, y, x + 1)]);
}

/* Both faces are packed in one pass, and unpacked in one. With two inboxes that take turns, the
 * barrier after the puts is the only one. */
KERNEL void step_by_hand(void)
{
    enum { LOW, HIGH, FACES };
    static shared[2 * FACES * N * N] double inboxes[THREADS][2][FACES][N * N];
    static double packed[FACES][N * N];
    static int turn;
    double *u = (double *)own.u;
    turn = !turn;

    for (int z = 1, k = 0; z <= N; z++)
        for (int y = 1; y <= N; y++, k++) {
            packed[LOW][k] = u[cell(z, y, 1)];
            packed[HIGH][k] = u[cell(z, y, N)];
        }
    upc_memput_nbi(inboxes[upc_threadof(left.u)][turn][HIGH], packed[LOW], sizeof packed[LOW]);
    upc_memput_nbi(inboxes[upc_threadof(right.u)][turn][LOW], packed[HIGH], sizeof packed[HIGH]);
    upc_synci();
    upc_barrier;

    const double *low = (double *)inboxes[MYTHREAD][turn][LOW];
    const double *high = (double *)inboxes[MYTHREAD][turn][HIGH];
    for (int z = 1, k = 0; z <= N; z++)
        for (int y = 1; y <= N; y++, k++) {
            u[cell(z, y, 0)] = low[k];
            u[cell(z, y, N + 1)] = high[k];
        }
    sweep_by_hand(u, (double *)own.v);
}

/* An x of 0 or N + 1 is the neighbour's cell. */
static double input(int z, int y, int x)
{
    const int around = (MYTHREAD * N + x + PAIR * N) % (PAIR * N);
    return work_input(generation, (z * SIDE + y) * PAIR * N + around);
}

static double output(int z, int y, int x)
{
    return relax(input(z, y, x), input(z - 1, y, x) + input(z + 1, y, x) + input(z, y - 1, x) +
                                     input(z, y + 1, x) + input(z, y, x - 1) + input(z, y, x + 1));
}

/* With new values, so that a stale ghost shows. */
static void refill(void)
{
    double *u = (double *)own.u, *v = (double *)own.v;
    generation++;
    for (int z = 0; z < SIDE; z++)
        for (int y = 0; y < SIDE; y++)
            for (int x = 1; x <= N; x++) {
                u[cell(z, y, x)] = input(z, y, x);
                v[cell(z, y, x)] = 0;
            }
}

static void check(uint64_t count)
{
    (void)count;
    const double *v = (double *)own.v;
    for (int z = 1; z <= N; z++)
        for (int y = 1; y <= N; y++)
            for (int x = 1; x <= N; x++)
                work_expect((size_t)cell(z, y, x), v[cell(z, y, x)], output(z, y, x));
    refill();
}

void work_prepare(void)
{
    own = (cube){upc_alloc(sizeof(double[CELLS])), upc_alloc(sizeof(double[CELLS]))};
    cubes[MYTHREAD] = own;
    upc_barrier;
    left = cubes[(MYTHREAD + THREADS - 1) % THREADS];
    right = cubes[(MYTHREAD + 1) % THREADS];
    refill();
}

const work_form work_forms[] = {
    {"faces", .pass = step, .check = check},
    {"faces-by-hand", .pass = step_by_hand, .check = check},
    {0},
};
