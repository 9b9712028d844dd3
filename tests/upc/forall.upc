/* Which thread runs which iterations of upc_forall. */
#include "check.h"

enum { COUNT = 12 };

shared[5] int array[COUNT * THREADS];

/* Checks that this thread runs just the iterations that have this owner. */
#define CHECK_OWNER(affinity, owner)                                                               \
    do {                                                                                           \
        unsigned ran = 0;                                                                          \
        int i;                                                                                     \
        upc_forall (i = 0; i < COUNT; i++; affinity)                                               \
            ran |= 1u << i;                                                                        \
        CHECK(i == COUNT);                                                                         \
        for (i = 0; i < COUNT; i++)                                                                \
            CHECK((int)(ran >> i & 1) == ((owner) % THREADS == MYTHREAD));                         \
    } while (0)

static void each_affinity_chooses_an_owner(void)
{
    static shared int two = 2;
    CHECK_OWNER(i, i);
    CHECK_OWNER(i / two, i / 2);
    CHECK_OWNER(~0UL - i, (int)((~0UL - i) % THREADS));
    CHECK_OWNER(&array[i], i / 5);
    CHECK_OWNER((shared void *)(array + i), i / 5);
    CHECK_OWNER(array, 0);
    CHECK_OWNER(continue, MYTHREAD);
    CHECK_OWNER(, MYTHREAD);
}

/* 1 if it is the controlling loop, or THREADS if it is within one. */
static int iterations(void)
{
    int count = 0;
    upc_forall (int i = 0; i < THREADS; i++; i)
        count++;
    return count;
}

static void only_the_outermost_affinity_controls(void)
{
    int (*indirect)(void) = iterations, count = 0;
    upc_forall (int i = 0; i < THREADS; i++; i)
        upc_forall (int j = 0; j < COUNT; j++; &array[j])
            count++;
    CHECK(count == COUNT);
    upc_forall (int i = 0; i < THREADS; i++; i) {
        CHECK(iterations() == THREADS && indirect() == THREADS);
        if (i >= 0)
            continue;
        CHECK(0);
    }
    upc_forall (int i = 0; i < 2; i++; continue)
        CHECK(iterations() == 1);
}

static void it_is_one_statement(void)
{
    int count = 0;
    if (THREADS < 0)
        upc_forall (int i = 0; i < THREADS; i++; i)
            count = -1;
    else
        upc_forall (shared[5] int *p = array; p < array + 5 * THREADS; p++; p)
            count++;
    CHECK(count == 5);
}

static void count_four(int **count)
{
    upc_forall (int i = 0; i < 4; i++; i)
        ++**count;
}

static void a_cleanup_function_is_nested_too(void)
{
    int count = 0;
    upc_forall (int i = 0; i < THREADS; i++; i) {
        int *counter __attribute__((cleanup(count_four), unused)) = &count;
    }
    CHECK(count == 4);
}

/* The sum's type depends on the enum's, which the C compiler chooses. */
static void an_affinity_keeps_a_sign_that_upcc_cannot_know(void)
{
    enum { NONE } none = NONE;
    unsigned long hash = 0x9e3779b97f4a7c15;
    long negative = -1;
    CHECK_OWNER(hash + none, (int)(hash % THREADS));
    CHECK_OWNER(negative + none, THREADS - 1);
}

int main(void)
{
    an_affinity_keeps_a_sign_that_upcc_cannot_know();
    a_cleanup_function_is_nested_too();
    each_affinity_chooses_an_owner();
    only_the_outermost_affinity_controls();
    it_is_one_statement();
}
