/* A face of a block on another host moves as one strided transfer, and not a row at a time. */
#include "measure.h"

/* A block is far larger than any face, which no cache of lines could gather in so few. */
enum { Z = 96, Y = 96, X = 96, FEW = 4 };

static shared[Z * Y * X] int grid[Z * THREADS][Y][X], next[Z * THREADS][Y][X];
static int halo[Z][Y];

static int value_at(int z, int y, int x)
{
    return draw((z * Y + y) * X + x, 100);
}

static long sum_of_halo(void)
{
    long sum = 0;
    for (int a = 1; a < Z - 1; a++)
        for (int b = 1; b < Y - 1; b++)
            sum = 3 * sum % 1000003 + halo[a][b];
    return sum;
}

static inline int offset_of(int z, int y, int x)
{
    assert(x < X);
    return (z * Y + y) * X + x;
}

#define FACE(name, value)                                                                          \
    static long name(void)                                                                         \
    {                                                                                              \
        __attribute__((unused)) shared[] int *flat = (shared[] int *)grid[FAR * Z];                \
        for (int a = 1; a < Z - 1; a++)                                                            \
            for (int b = 1; b < Y - 1; b++)                                                        \
                halo[a][b] = value;                                                                \
        return sum_of_halo();                                                                      \
    }

FACE(z_face, grid[FAR * Z][a][b])
FACE(y_face, grid[FAR * Z + a][1][b])
FACE(x_face, grid[FAR * Z + a][b][1])
FACE(y_face_by_helper, flat[offset_of(a, 1, b)])
FACE(x_face_by_helper, flat[offset_of(a, b, 1)])
FACE(plain_z_face, value_at(0, a, b))
FACE(plain_y_face, value_at(a, 1, b))
FACE(plain_x_face, value_at(a, b, 1))

/* The block's sizes are known only at run time. */
static struct block {
    int z, y, x;
    shared[] int *data;
} far_block;

static long x_face_of_any_size(void)
{
    const struct block *from = &far_block;
    for (int z = 1; z < from->z - 1; z++)
        for (int y = 1; y < from->y - 1; y++)
            halo[z][y] = from->data[(z * from->y + y) * from->x + 1];
    return sum_of_halo();
}

static long x_face_there_and_back(void)
{
    for (int z = 1; z < Z - 1; z++)
        for (int y = 1; y < Y - 1; y++)
            next[FAR * Z + z][y][1] = grid[z][y][1];
    for (int z = 1; z < Z - 1; z++)
        for (int y = 1; y < Y - 1; y++)
            halo[z][y] = next[FAR * Z + z][y][1];
    return sum_of_halo();
}

/* Thread 0's first plane has the last thread's last for a neighbour. */
static long stencil(void)
{
    upc_forall (int z = 0; z < 4; z++; &next[z][0][0]) {
        int below = (z + Z * THREADS - 1) % (Z * THREADS);
        for (int y = 1; y < Y - 1; y++)
            for (int x = 1; x < X - 1; x++)
                next[z][y][x] =
                    grid[below][y][x] + grid[z + 1][y][x] + grid[z][y - 1][x] + grid[z][y][x + 1];
    }
    for (int y = 1; y < Y - 1; y++)
        for (int x = 1; x < X - 1; x++)
            halo[y][x] = next[0][y][x];
    return sum_of_halo();
}

FACE(plain_stencil,
     value_at(Z - 1, a, b) + value_at(1, a, b) + value_at(0, a - 1, b) + value_at(0, a, b + 1))

int main(int argc, char **argv)
{
    static const loop loops[] = {LOOP(z_face, plain_z_face, FEW),
                                 LOOP(y_face, plain_y_face, FEW),
                                 LOOP(x_face, plain_x_face, FEW),
                                 LOOP(y_face_by_helper, plain_y_face, 2 * FEW),
                                 LOOP(x_face_by_helper, plain_x_face, 2 * FEW),
                                 LOOP(x_face_of_any_size, plain_x_face, 6 * FEW),
                                 LOOP(x_face_there_and_back, plain_x_face, 2 * FEW),
                                 LOOP(stencil, plain_stencil, FEW)};
    for (int z = 0; z < Z; z++)
        for (int y = 0; y < Y; y++)
            for (int x = 0; x < X; x++)
                grid[MYTHREAD * Z + z][y][x] = value_at(z, y, x);
    far_block = (struct block){Z, Y, X, (shared[] int *)grid[FAR * Z]};
    return measure(loops, sizeof loops / sizeof *loops, argc > 1 ? argv[1] : NULL);
}
