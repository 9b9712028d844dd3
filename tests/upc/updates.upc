/* Updates that are sent to their owner, or deferred in a loop, against the same in plain C. Each
 * thread has its own range of a cyclic table, so its targets are near and far, and race with
 * nothing. */
#include "check.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <upc.h>
#include <upc_atomic.h>

/* A loop is long enough for its updates to be deferred, and to fill their buffers. */
enum { SLOTS = 60, LONG_LOOP = 6000 };

#define SLOT(i) (MYTHREAD * SLOTS + (i))

static inline unsigned long next_random(unsigned long r)
{
    return r * 6364136223846793005U + 1442695040888963407U;
}

static inline int slot_of(unsigned long r)
{
    return (int)((r >> 40) % SLOTS);
}

/* Reading at once also shows that the read follows the update. */
#define TRY(start, change)                                                                         \
    for (int i = 0; i < 2; i++) {                                                                  \
        __typeof__(*model) x = start;                                                              \
        table[SLOT(i)] = x;                                                                        \
        table[SLOT(i)] change;                                                                     \
        x change;                                                                                  \
        CHECK(table[SLOT(i)] == x && !signbit((double)table[SLOT(i)]) == !signbit((double)x));     \
    }

/* The statements update t(index) with r. */
#define IN_A_LOOP(statements)                                                                      \
    for (int i = 0; i < SLOTS; i++)                                                                \
        table[SLOT(i)] = model[i] = 1;                                                             \
    for (unsigned long n = 0, r = 1; n < LONG_LOOP; n++) {                                         \
        r = next_random(r);                                                                        \
        statements(IN_TABLE);                                                                      \
    }                                                                                              \
    for (unsigned long n = 0, r = 1; n < LONG_LOOP; n++) {                                         \
        r = next_random(r);                                                                        \
        statements(IN_MODEL);                                                                      \
    }                                                                                              \
    for (int i = 0; i < SLOTS; i++)                                                                \
    CHECK(table[SLOT(i)] == model[i])

#define IN_TABLE(r) table[SLOT(slot_of(r))]
#define IN_MODEL(r) model[slot_of(r)]

/* No two of these commute, and none overflows a signed type. */
#define INTEGER_MIXTURE(t)                                                                         \
    t(r) &= 63;                                                                                    \
    t(r) *= 3;                                                                                     \
    t(r) -= (int)(r >> 60);                                                                        \
    t(r << 3) ^= (long)(r >> 58);                                                                  \
    t(r << 5)++;                                                                                   \
    t(r << 7) |= 4;                                                                                \
    if (n % 16 == 0)                                                                               \
    t(r << 9) = n % 100
#define REAL_MIXTURE(t)                                                                            \
    t(r) *= 0.5F;                                                                                  \
    t(r << 3) -= (int)(r >> 60);                                                                   \
    t(r << 5) += 0.1F

#define TEST_INTEGER(name, T)                                                                      \
    static void name(void)                                                                         \
    {                                                                                              \
        static shared T table[SLOTS * THREADS];                                                    \
        T model[SLOTS];                                                                            \
        TRY(100, += wide)                                                                          \
        TRY(100, -= wide)                                                                          \
        TRY(-1, -= least)                                                                          \
        TRY(-3, *= wide)                                                                           \
        TRY(-3, *= (signed char)-7)                                                                \
        TRY(-3, &= wide)                                                                           \
        TRY(-3, &= 0x7eU)                                                                          \
        TRY(100, |= (short)-32)                                                                    \
        TRY(100, ^= wide)                                                                          \
        TRY(-1, ++)                                                                                \
        TRY(0, --)                                                                                 \
        TRY(100, += -0.5)                                                                          \
        IN_A_LOOP(INTEGER_MIXTURE);                                                                \
    }

/* An operand of a wider type must not be rounded first. */
#define TEST_REAL(name, T, epsilon)                                                                \
    static void name(void)                                                                         \
    {                                                                                              \
        static shared T table[SLOTS * THREADS];                                                    \
        T model[SLOTS];                                                                            \
        TRY(0.1, += 0.7F)                                                                          \
        TRY(0.1, -= wide)                                                                          \
        TRY(0.1, *= -3)                                                                            \
        TRY(-0.0, += -0.0F)                                                                        \
        TRY(-0.0, += 0)                                                                            \
        TRY(-0.0, -= 0.0F)                                                                         \
        TRY(-0.0, -= -0.0F)                                                                        \
        TRY(1, -= INFINITY)                                                                        \
        TRY(0.5, ++)                                                                               \
        TRY(0.5, --)                                                                               \
        TRY(1, += (epsilon) * (1 + (epsilon) / 4))                                                 \
        IN_A_LOOP(REAL_MIXTURE);                                                                   \
        for (int i = 0; i < 2; i++) {                                                              \
            table[SLOT(i)] -= NAN;                                                                 \
            table[SLOT(i)] *= 0;                                                                   \
            CHECK(isnan(table[SLOT(i)]));                                                          \
        }                                                                                          \
    }

static volatile long wide = 0x1234567890abcdL;
static volatile int least = INT_MIN + 70000;

TEST_INTEGER(chars, char)
TEST_INTEGER(signed_chars, signed char)
TEST_INTEGER(unsigned_chars, unsigned char)
TEST_INTEGER(shorts, short)
TEST_INTEGER(unsigned_shorts, unsigned short)
TEST_INTEGER(ints, int)
TEST_INTEGER(unsigned_ints, unsigned)
TEST_INTEGER(longs, long)
TEST_INTEGER(unsigned_long_longs, unsigned long long)
TEST_REAL(floats, float, 0x1p-24)
TEST_REAL(doubles, double, 0x1p-53L)

static shared long table[SLOTS * THREADS];
static long model[SLOTS];

#define XOR(t) t(r) ^= (long)r
#define COUNT(t) t(r)++
#define ASSIGN(t) t(r) = (long)n
#define READ_BACK(t) t(r) += (t(r << 3) & 7) + 1

static void loops_of_one_kind(void)
{
    IN_A_LOOP(XOR);
    IN_A_LOOP(COUNT);
    IN_A_LOOP(ASSIGN);
    IN_A_LOOP(READ_BACK);
}

static long overwrite(int slot)
{
    table[slot] = 50;
    return 1;
}

static void operands_come_first_and_once(void)
{
    for (int i = 0; i < 2;) {
        const int slot = SLOT(i);
        table[SLOT(i++)] += overwrite(slot);
        CHECK(table[slot] == 51);
    }
}

static void members_may_be_misaligned(void)
{
    static shared struct __attribute__((packed)) {
        bool flag;
        long count;
    } records[SLOTS * THREADS];
    long total = 0;
    for (unsigned long n = 0, r = 1; n < LONG_LOOP / 10; n++) {
        r = next_random(r);
        records[SLOT(slot_of(r))].count += 0x101;
        records[SLOT(slot_of(r))].flag = r | 0x100;
    }
    for (int i = 0; i < SLOTS; i++) {
        CHECK(records[SLOT(i)].flag == (records[SLOT(i)].count != 0));
        total += records[SLOT(i)].count;
    }
    CHECK(total == LONG_LOOP / 10 * 0x101);
}

/* Atomics */

static upc_atomicdomain_t *domain;

__attribute__((noinline)) static void add_in_helper(int slot, long amount)
{
    upc_atomic_relaxed(domain, NULL, UPC_ADD, &table[slot], &amount, NULL);
}

#define TEST_ORDER(name, addition)                                                                 \
    static void name(int swaps)                                                                    \
    {                                                                                              \
        const long three = 3, mask = 255;                                                          \
        for (int i = 0; i < SLOTS; i++)                                                            \
            table[SLOT(i)] = model[i] = 0;                                                         \
        for (unsigned long n = 0, r = 1; n < LONG_LOOP; n++) {                                     \
            r = next_random(r);                                                                    \
            upc_atomic_relaxed(domain, NULL, UPC_MULT, &IN_TABLE(r), &three, NULL);                \
            const long amount = (long)n;                                                           \
            addition;                                                                              \
            upc_atomic_relaxed(domain, NULL, UPC_AND, &IN_TABLE(r), &mask, NULL);                  \
            if (swaps)                                                                             \
                upc_atomic_relaxed(domain, NULL, UPC_CSWAP, &IN_TABLE(r), &three, &mask);          \
            upc_atomic_relaxed(domain, NULL, UPC_DEC, &IN_TABLE(r << 3), NULL, NULL);              \
        }                                                                                          \
        for (unsigned long n = 0, r = 1; n < LONG_LOOP; n++) {                                     \
            r = next_random(r);                                                                    \
            IN_MODEL(r) = (IN_MODEL(r) * three + (long)n) & mask;                                  \
            if (swaps && IN_MODEL(r) == three)                                                     \
                IN_MODEL(r) = mask;                                                                \
            IN_MODEL(r << 3)--;                                                                    \
        }                                                                                          \
        for (int i = 0; i < SLOTS; i++)                                                            \
            CHECK(table[SLOT(i)] == model[i]);                                                     \
    }

TEST_ORDER(atomics_keep_their_order,
           upc_atomic_relaxed(domain, NULL, UPC_ADD, &IN_TABLE(r), &amount, NULL))
TEST_ORDER(so_do_those_of_a_helper, add_in_helper(SLOT(slot_of(r)), amount))

static void no_atomic_is_lost(void)
{
    static shared long bins[SLOTS * THREADS];
    const long one = 1;
    long total = 0;
    for (unsigned long n = 0, r = MYTHREAD; n < 10 * LONG_LOOP; n++) {
        r = next_random(r);
        upc_atomic_relaxed(domain, NULL, UPC_ADD, &bins[slot_of(r)], &one, NULL);
    }
    upc_barrier;
    for (int i = 0; i < SLOTS; i++)
        total += bins[i];
    CHECK(total == 10L * LONG_LOOP * THREADS);
}

int main(void)
{
    domain =
        upc_all_atomicdomain_alloc(UPC_LONG, UPC_ADD | UPC_MULT | UPC_AND | UPC_DEC | UPC_CSWAP, 0);
    chars();
    signed_chars();
    unsigned_chars();
    shorts();
    unsigned_shorts();
    ints();
    unsigned_ints();
    longs();
    unsigned_long_longs();
    floats();
    doubles();
    loops_of_one_kind();
    operands_come_first_and_once();
    members_may_be_misaligned();
    for (int swaps = 0; swaps <= 1; swaps++) {
        atomics_keep_their_order(swaps);
        so_do_those_of_a_helper(swaps);
    }
    no_atomic_is_lost();
    return 0;
}
