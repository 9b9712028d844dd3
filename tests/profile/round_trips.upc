/* For figures.c, on two hosts. Thread 0 alone touches the other's memory. */
#include <upc.h>
#include <upc_atomic.h>
#include <upc_nb.h>

/* The nodes of the list are too far apart, and in too odd an order, to be read ahead or copied. */
enum {
    NODES = 256,
    SPACING = 1 << 17,
    BLOCK = NODES * SPACING,
    DRAWS = 400,
    ROWS = 200,
    ROW = 512
};
static shared[BLOCK] int links[BLOCK * THREADS];
static shared long tickets[THREADS];

static int place_of(int node)
{
    return node * SPACING + node * node * node * 61 % (SPACING / 2);
}

static int chase(void)
{
    int at = 0;
    for (int i = 0; i < NODES; i++)
        at = links[BLOCK + at]; /* chases */
    return at;
}

/* Each address needs the last result. */
static long draw(upc_atomicdomain_t *adding)
{
    const long one = 1;
    long got = 0;
    for (int i = 0; i < DRAWS; i++)
        upc_atomic_relaxed(adding, &got, UPC_ADD, &tickets[got / DRAWS + 1], &one, 0); /* draws */
    return got;
}

static int read_without_round_trips(void)
{
    int row[ROW];
    for (int i = 0; i < ROWS; i++)
        upc_memget(row, &links[BLOCK + i * ROW], sizeof row);
    for (int i = 0; i < NODES; i++)
        upc_memget_nbi(&row[i], &links[BLOCK + i * SPACING], sizeof *row);
    upc_synci();
    return row[0];
}

int main(void)
{
    upc_atomicdomain_t *adding = upc_all_atomicdomain_alloc(UPC_LONG, UPC_ADD, 0);
    for (int i = 0; MYTHREAD == 1 && i < NODES; i++)
        links[BLOCK + place_of(i)] = place_of((i * 77 + 1) % NODES);
    upc_barrier;
    if (MYTHREAD == 1)
        return 0;
    if (chase() != 0 || draw(adding) != DRAWS - 1 || read_without_round_trips() != place_of(1))
        return 1;
    return tickets[1] != DRAWS;
}
