/* Ten functions of 70 atomic calls each: every operation, relaxed and strict, fetching or not, on a
 * static array and through a pointer. */
#include <upc_atomic.h>

#define CALL(function, op, target, a, b)                                                           \
    function(domain, &old, op, target, a, b);                                                      \
    sum += old;                                                                                    \
    x++

#define UPDATE(function, op, target, a, b) function(domain, 0, op, target, a, b)

#define FOUR_WAYS(op, a, b)                                                                        \
    CALL(upc_atomic_relaxed, op, &array[i++], a, b);                                               \
    CALL(upc_atomic_strict, op, pointer, a, b);                                                    \
    UPDATE(upc_atomic_relaxed, op, pointer, a, b);                                                 \
    UPDATE(upc_atomic_strict, op, &scalar, a, b)

#define NINE_OPERATIONS                                                                            \
    FOUR_WAYS(UPC_SET, &x, 0);                                                                     \
    FOUR_WAYS(UPC_CSWAP, &x, &y);                                                                  \
    FOUR_WAYS(UPC_ADD, &x, 0);                                                                     \
    FOUR_WAYS(UPC_SUB, &x, 0);                                                                     \
    FOUR_WAYS(UPC_MULT, &y, 0);                                                                    \
    FOUR_WAYS(UPC_INC, 0, 0);                                                                      \
    FOUR_WAYS(UPC_DEC, 0, 0);                                                                      \
    FOUR_WAYS(UPC_MIN, &x, 0);                                                                     \
    FOUR_WAYS(UPC_MAX, &y, 0)

/* A real number has no bitwise operations. */
#define BITWISE                                                                                    \
    FOUR_WAYS(UPC_AND, &x, 0);                                                                     \
    FOUR_WAYS(UPC_OR, &y, 0);                                                                      \
    FOUR_WAYS(UPC_XOR, &x, 0)
#define ARITHMETIC                                                                                 \
    FOUR_WAYS(UPC_ADD, &y, 0);                                                                     \
    FOUR_WAYS(UPC_SUB, &y, 0);                                                                     \
    FOUR_WAYS(UPC_MULT, &x, 0)

/* 36 + 12 + 12 + 2 calls in a row, and 8 in a loop. */
#define DEFINE(name, T, MORE)                                                                      \
    T name(upc_atomicdomain_t *domain, shared T *pointer, int i, int rounds, T x, T y)             \
    {                                                                                              \
        static shared T scalar, array[64 * THREADS];                                               \
        T sum = 0, old;                                                                            \
        NINE_OPERATIONS;                                                                           \
        MORE;                                                                                      \
        ARITHMETIC;                                                                                \
        CALL(upc_atomic_relaxed, UPC_GET, pointer, 0, 0);                                          \
        CALL(upc_atomic_strict, UPC_GET, &scalar, 0, 0);                                           \
        while (rounds-- > 0) {                                                                     \
            FOUR_WAYS(UPC_ADD, &x, 0);                                                             \
            FOUR_WAYS(UPC_CSWAP, &x, &y);                                                          \
        }                                                                                          \
        return sum;                                                                                \
    }

DEFINE(on_i8, signed char, BITWISE)
DEFINE(on_u8, unsigned char, BITWISE)
DEFINE(on_i16, short, BITWISE)
DEFINE(on_u16, unsigned short, BITWISE)
DEFINE(on_i32, int, BITWISE)
DEFINE(on_u32, unsigned, BITWISE)
DEFINE(on_i64, long, BITWISE)
DEFINE(on_u64, unsigned long, BITWISE)
DEFINE(on_float, float, ARITHMETIC)
DEFINE(on_double, double, ARITHMETIC)
