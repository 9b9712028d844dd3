/* Reductions agree with a serial loop, for every type and operation, from any thread and phase. */
#include "check.h"

#include <bupc_collectivev.h>
#include <string.h>
#include <upc_collective.h>
#include <upc_upland.h>

#define MINE (UPC_IN_MYSYNC | UPC_OUT_MYSYNC)

/* Affine maps of bytes, composed: associative, but not commutative. */
static unsigned long compose(unsigned long f, unsigned long g)
{
    return ((f >> 8) * (g >> 8) & 0xFF) << 8 | (((f & 0xFF) * (g >> 8) + g) & 0xFF);
}

static unsigned long map_at(int index)
{
    return (unsigned long)(2 * (index % 128 * index % 128) + 1) << 8 |
           (unsigned long)(index * 37 % 256);
}

#define DEFINE_LAYOUT_TEST(name, BLOCK, LENGTH)                                                    \
    static void name(int first, int count)                                                         \
    {                                                                                              \
        static shared[BLOCK] unsigned long from[LENGTH], to[LENGTH];                               \
        static shared unsigned long results[THREADS], sums[THREADS];                               \
        upc_forall (int i = 0; i < (LENGTH); i++; &from[i])                                        \
            from[i] = map_at(i), to[i] = 0;                                                        \
        int root = (first + count) % THREADS;                                                      \
        upc_all_reduceUL(&results[root], &from[first], UPC_NONCOMM_FUNC, count, BLOCK, compose,    \
                         MINE);                                                                    \
        bupc_all_reduce_allUL(sums, &from[first], UPC_ADD, count, BLOCK, NULL, MINE);              \
        upc_all_prefix_reduceUL(&to[first], &from[first], UPC_NONCOMM_FUNC, count, BLOCK, compose, \
                                MINE);                                                             \
        unsigned long so_far = 0x100, sum = 0;                                                     \
        for (int i = 0; i < (LENGTH); i++) {                                                       \
            int is_in = i >= first && i < first + count;                                           \
            if (is_in)                                                                             \
                so_far = compose(so_far, map_at(i)), sum += map_at(i);                             \
            CHECK((int)upc_threadof(&to[i]) != MYTHREAD || to[i] == (is_in ? so_far : 0));         \
        }                                                                                          \
        CHECK(sums[MYTHREAD] == sum && (MYTHREAD != root || results[root] == so_far));             \
    }
DEFINE_LAYOUT_TEST(cyclic, 1, 40 * THREADS)
DEFINE_LAYOUT_TEST(blocked, 7, 40 * THREADS)
DEFINE_LAYOUT_TEST(one_block_each, 40, 40 * THREADS)
DEFINE_LAYOUT_TEST(indefinite, 0, 40)
DEFINE_LAYOUT_TEST(longer_than_a_buffer, 1000, 40000 * THREADS)

static void every_start_and_length(void)
{
    for (int first = 0; first < 40 * THREADS; first += 1 + first / 3) {
        for (int count = 1; first + count <= 40 * THREADS; count += 1 + count) {
            cyclic(first, count);
            blocked(first, count);
            one_block_each(first, count);
            if (first + count <= 40)
                indefinite(first, count);
        }
    }
    longer_than_a_buffer(1234, 40000 * THREADS - 1240);
}

/* Enough elements on a thread to use the lanes. One 2 and one 3 are among ones. */
#define CHECK_TYPE(T, reduce, is_integer)                                                          \
    do {                                                                                           \
        static shared[50] T from[50 * THREADS];                                                    \
        static shared T result;                                                                    \
        const int count = 50 * THREADS;                                                            \
        const struct {                                                                             \
            upc_op_t op;                                                                           \
            T value;                                                                               \
        } cases[] = {{UPC_ADD, (T)(count + 3)},                                                    \
                     {UPC_MULT, 6},                                                                \
                     {UPC_MIN, 1},                                                                 \
                     {UPC_MAX, 3},                                                                 \
                     {UPC_LOGAND, 1},                                                              \
                     {UPC_LOGOR, 1},                                                               \
                     {UPC_AND, 0},                                                                 \
                     {UPC_OR, 3},                                                                  \
                     {UPC_XOR, 1}};                                                                \
        upc_forall (int i = 0; i < count; i++; &from[i])                                           \
            from[i] = i == 20 ? 2 : i == count - 1 ? 3 : 1;                                        \
        for (int i = 0; i < ((is_integer) ? 9 : 6); i++) {                                         \
            reduce(&result, from, cases[i].op, count, 50, NULL, MINE);                             \
            CHECK(MYTHREAD != 0 || result == cases[i].value);                                      \
        }                                                                                          \
    } while (0)

static void every_type_and_operation(void)
{
    CHECK_TYPE(signed char, upc_all_reduceC, 1);
    CHECK_TYPE(unsigned char, upc_all_reduceUC, 1);
    CHECK_TYPE(short, upc_all_reduceS, 1);
    CHECK_TYPE(unsigned short, upc_all_reduceUS, 1);
    CHECK_TYPE(int, upc_all_reduceI, 1);
    CHECK_TYPE(unsigned, upc_all_reduceUI, 1);
    CHECK_TYPE(long, upc_all_reduceL, 1);
    CHECK_TYPE(unsigned long, upc_all_reduceUL, 1);
    CHECK_TYPE(float, upc_all_reduceF, 0);
    CHECK_TYPE(double, upc_all_reduceD, 0);
    CHECK_TYPE(long double, upc_all_reduceLD, 0);
}

static double term(int thread)
{
    return (thread % 2 ? -1e16 : 1e16) / (1 + thread / 2 % 3) + 1.0 / (thread + 3);
}

static double tree_sum(int first, int size)
{
    if (size == 1)
        return term(first);
    return first + size / 2 < THREADS
               ? tree_sum(first, size / 2) + tree_sum(first + size / 2, size / 2)
               : tree_sum(first, size / 2);
}

static void a_sum_has_the_same_bits_for_any_root_and_any_hosts(void)
{
    for (int root = 0; root < THREADS; root++) {
        double sum = bupc_allv_reduce(double, term(MYTHREAD), root, UPC_ADD);
        CHECK(MYTHREAD != root || sum == tree_sum(0, 1 << 20));
    }
}

static void private_values_travel(void)
{
    struct pair {
        int thread;
        char tag;
    } own = {MYTHREAD, 'x'}, all[THREADS], *found;
    int numbers[THREADS], calls = 0, last = THREADS - 1;
    CHECK(bupc_allv_reduce_all(long long, (calls++, MYTHREAD), UPC_MAX) == last && calls == 1);
    CHECK(bupc_allv_prefix_reduce(char, 2, UPC_ADD) == 2 * MYTHREAD + 2);
    CHECK(bupc_allv_broadcast(struct pair, own, last).thread == last);
    CHECK(bupc_allv_permute(struct pair, own, NEIGHBOUR).thread == (MYTHREAD + last) % THREADS);
    found = bupc_allv_gather_all(struct pair, own, all);
    CHECK(found == all && all[NEIGHBOUR].thread == NEIGHBOUR && all[last].tag == 'x');
    bupc_allv_gather(int, 10 * MYTHREAD, last, numbers);
    CHECK(bupc_allv_scatter(int, last, numbers) == 10 * MYTHREAD);
    struct {
        char text[5000];
    } large = {{0}};
    large.text[4999] = (char)(MYTHREAD + 1);
    CHECK(bupc_allv_broadcast(__typeof__(large), large, last).text[4999] == THREADS);
}

typedef struct {
    double least;
    int where;
} located;

static void keep_least(const void *context, void *total, const void *elements, size_t count,
                       void *running)
{
    located *best = total;
    const located *next = elements;
    CHECK(strcmp(context, "context") == 0 && !running);
    for (; count-- > 0; next++)
        *best = next->least < best->least ? *next : *best;
}

static void the_c_api_reduces_structs(void)
{
    static shared[2] located from[4 * THREADS];
    static shared located result[THREADS];
    upc_forall (int i = 0; i < 4 * THREADS; i++; &from[i])
        from[i] = (located){i >= 3 ? 1 : 2, i};
    upl_array_reduce_all(upl_ptr_from_shared(result), upl_ptr_from_shared(from), 4 * THREADS, 2,
                         (upl_reducer){keep_least, "context", .size = sizeof(located)},
                         UPL_OWN_DATA);
    CHECK(result[MYTHREAD].where == 3);
}

int main(void)
{
    every_start_and_length();
    every_type_and_operation();
    a_sum_has_the_same_bits_for_any_root_and_any_hosts();
    private_values_travel();
    the_c_api_reduces_structs();
}
