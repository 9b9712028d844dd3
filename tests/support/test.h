/* What every test includes: cmocka after its prerequisites, the API, and seeded random numbers. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <upland/upland.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The exit status of a test program that cannot run here. CTest lists it as skipped. */
#define TEST_SKIPPED 77

/* Declares a cmocka test, none of which uses the state argument. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != UPL_OK)                                                                      \
            fail_msg("%s: %s", #call, upl_error_message());                                        \
    } while (0)

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *seed)
{
    uint64_t x = *seed += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    return random_next(seed) % bound;
}

#endif
