/* A helper means the same within a loop as outside one. Each statement runs in a loop, and then in
 * a function that is called for each iteration, where nothing is inlined. Thread 0 alone runs them.
 */
#include "check.h"

#include <alloca.h>
#include <stddef.h>
#include <string.h>
#include <upc.h>

enum { N = 60, SHIFT = 2 };

#define LAST (THREADS - 1)

shared[N] int a[THREADS][N];
shared[4] int grid[N * THREADS][4];
static int scale = 3, calls;
static long sum;

typedef unsigned char byte;
typedef int triple[3];
typedef shared[] int *far_pointer;
struct pair {
    int first, rest[2];
};

static far_pointer p;

/* clang-format off */
/* Returns */
static int from_loop(int i) { for (int j = 0; j < 5; j++) if (p[i + j] % 4 == 0) return j; return -1; }
static int from_nest(int i) { for (int j = 0; j < 3; j++) { int k = 0; do { if (p[i + k] % 5 == j) return 10 * j + k; } while (++k < 3); calls++; } return 99; }
static int from_switch(int i) { switch (p[i] % 4) { case 0: return 1; case 1: break; case 2: if (i & 1) return 2; /* falls through */ default: calls++; } return 3; }
static int from_both(int i) { for (;; i++) { switch (p[i] % 3) { case 0: continue; case 1: return i; } if (i > 3) break; } return -i; }
static int from_bare_case(int i) { for (;; i++) switch (p[i] % 2) case 1: return i; }
static int from_else(int i) { if (p[i] & 1) return 1; else if (p[i] & 2) return 2; else return 3; }
static int from_dangling(int i) { if (i & 1) while (p[i] > 20) return 1; else calls++; return 2; }
static int from_expression(int i) { int v = ({ if (p[i] & 1) return 5; p[i]; }); return v + ({ for (int j = 0; j < 2; j++) if (j == i) return 6; 1; }); }
static int from_condition(int i) { int j = 0; while (({ if (p[i + j] % 3 == 0) return j; j < 3; })) j++; calls++; return 7; }
static int from_step(int i) { for (int j = 0; j < 3; ({ if (p[i + j] % 3 == 0) return j; j++; })) calls++; return 7; }
static int from_argument(int i) { return 1 + from_loop(({ if (p[i] & 1) return 8; i; })); }
static int by_goto(int i) { if (p[i] & 1) goto odd; return 0; odd: return 1; }
static int with_comma(int i) { return calls++, p[i]; }
static void store(int i, int value) { if (value & 1) return; p[i] = value; }
static void store_twice(int i) { store(i, i); if (i > 9) { store(i + 1, 2 * i); return; } calls++; }
static int recursive(int i, int depth) { return depth ? p[i] + 2 * recursive(i + 1, depth - 1) : 0; }

/* Parameters and results */
static int by_array(shared[] const int row[], int i) { return row[i]; }
static int by_matrix(shared[4] int rows[][4], int i) { return rows[i][i % 4] + rows[i + 1][0]; }
static int by_sized(int counts[static const 2], int i) { return counts[1] += p[i]; }
static int by_typedef(triple counts, far_pointer from) { counts++; return *counts + *from; }
static int by_variable_size(int n, int rows[][n], int i) { n = 0; return rows[1][n] + p[i]; }
static int by_function(int f(int), int (*g)(int i), int i) { return f(i) + g(p[i] % 9); }
static int narrowing(byte b, _Bool is, float real, register const int i) { return b + is + (int)(real * 3) + p[i]; }
static byte narrow_result(int i) { return p[i] * 37; }
static _Bool truth(int i) { return p[i] & 6; }
static int changing(int i, struct pair both) { int *at = &i; *at += 1; both.first++; return p[i++] + both.first; }
static struct pair record(int i) { struct pair made = {.first = p[i], {i, p[i + 1]}}; return made; }
static shared[] int *place(int i) { return &p[p[i] % 7]; }
static int or_null(far_pointer from, int i) { return from ? from[i] : p[0]; }
static void add(shared[] int *restrict to, shared[] const int *restrict from) { *to += *from % 9; }

/* Names */
static int with_global(int i) { return scale * p[i + SHIFT]; }
static int with_types(int i) { byte b = (byte)(p[i] * 9); return b + (int)sizeof(struct pair); }
static int with_own_types(int i) { typedef short byte; enum { SHIFT = 1 }; struct pair { char first; } s = {2}; byte b = 300; return p[i + SHIFT] + b + s.first + (int)sizeof(struct pair); }
static int with_members(int first) { struct pair rest = {.first = first}; return rest.first + p[first] + (int)offsetof(struct pair, rest); }
static int with_extern(int i) { int v = p[i], a = 1; { extern shared[N] int a[THREADS][N]; int abs(int); v += abs(a[0][i]); } return v + a; }
static int with_shadows(int i) { int v = p[i]; { int v = i, i = v + 1; calls += p[i]; } for (int i = 0; i < 2; i++) v += i; return v; }
static int hiding_for_callee(int scale) { int SHIFT = 1; return with_global(scale + SHIFT); }
static int with_static(int i) { static int count; count = i ? count + 1 : 0; return p[i] + count; }
static int with_own_name(int i) { return p[i] + (int)sizeof __func__ + __func__[i % 5]; }
static int with_alloca(int i) { char *room = alloca(1 << 18); memset(room, i, 1 << 18); return p[i] + ((volatile char *)room)[i]; }
static int with_forall(int i) { int count = 0; upc_forall (int j = 0; j < 6; j++; j) count += p[i + j]; return count; }
static int later(int i);

/* Effects */
static int next(void) { return p[calls++ % N]; }
static int bump(int i) { p[i] += 2; return 1; }
static int bump_calls(int i) { calls += p[i]; return 1; }
static int advance(int *i) { return p[(*i)++]; }

#define CASES(CASE) \
    CASE(returns_1, sum += from_loop(i) + from_nest(i) + from_switch(i)) \
    CASE(returns_2, sum += from_both(i) + from_else(i) + from_dangling(i)) \
    CASE(returns_3, sum += from_bare_case(i)) \
    CASE(returns_4, sum += from_expression(i) + from_argument(i)) \
    CASE(returns_5, sum += from_condition(i)) \
    CASE(returns_6, sum += from_step(i)) \
    CASE(returns_7, sum += by_goto(i) + with_comma(i) + recursive(i, 7); store_twice(i)) \
    CASE(arrays, triple t = {1, i, 3}; sum += by_array(p, i) + by_matrix(grid, i) + by_typedef(t, p + i); sum += by_sized(t, i)) \
    CASE(variable_size, int rows[2][2] = {{1, 2}, {i, 4}}; sum += by_variable_size(2, rows, i)) \
    CASE(functions, sum += by_function(from_loop, from_else, i)) \
    CASE(conversions, sum += narrowing(i * 50, i << 8 & 256, 1.0 / (i + 1), i + 0.5) + narrow_result(i) + truth(i) + sizeof narrow_result(i)) \
    CASE(records, struct pair both = record(i); sum += changing(i, both) + both.first + record(i + 1).rest[1]) \
    CASE(pointers, *place(i) += 1; place(i)[1] = i; sum += or_null(0, i) + or_null(NULL, i) + or_null(p, i)) \
    CASE(restricted, add(p + i + 1, p + i)) \
    CASE(hidden_variable, int scale = 1; sum += with_global(i) + scale) \
    CASE(hidden_constant, enum { SHIFT = 5 }; sum += with_global(i) + SHIFT) \
    CASE(hidden_type, typedef long byte; sum += with_types(i) + sizeof(byte)) \
    CASE(hidden_tag, struct pair { char c; }; sum += with_types(i) + sizeof(struct pair)) \
    CASE(declared_tag, struct pair; sum += with_types(i)) \
    CASE(own_types, sum += with_own_types(i + SHIFT)) \
    CASE(members, sum += with_members(i) + with_shadows(i) + hiding_for_callee(i)) \
    CASE(externs, sum += with_extern(i)) \
    CASE(statics, sum += with_static(i) + with_own_name(i) + later(i)) \
    CASE(stack, sum += with_alloca(i)) \
    CASE(forall, sum += with_forall(i); upc_forall (int j = 0; j < 3; j++; truth(j)) sum += with_forall(j)) \
    CASE(in_clauses, for (int j = truth(i); j < from_else(j); j += bump(j)) sum += from_loop(j)) \
    CASE(in_operands, sum += ({ from_loop(i); }) + (truth(i) ? from_else(i) : narrow_result(i)); (void)(truth(i) && bump(i)); i & 1 ? store(i, 4) : (void)bump(i)) \
    CASE(in_declarations, int v[2] = {from_loop(i), truth(i)}; __typeof__(narrow_result(i)) b = 255; sum += v[0] + v[1] + ++b + _Generic(truth(i), _Bool: 1, default: 2)) \
    CASE(nested, sum += from_loop(from_else(from_switch(i))) + by_array(place(i), truth(i))) \
    CASE(jump_in_argument, for (int j = 0; j < 4; j++) sum += from_loop(({ if (j == i % 4) break; j; }))) \
    CASE(unsequenced, sum += next() * next() + (bump(i) + bump(i))) \
    CASE(updated_by_callee, p[i] += bump(i)) \
    CASE(scattered_by_callee, p[i * i % 7] += bump(i * i % 7)) \
    CASE(private_by_callee, calls += bump_calls(i)) \
    CASE(stepped_by_callee, for (int j = 0; j < 9; j++) sum += advance(&j))
/* clang-format on */

#define DEFINE(name, ...)                                                                          \
    static void name##_in_loop(void)                                                               \
    {                                                                                              \
        for (int i = 0; i < N / 2; i++) {                                                          \
            sum *= 3 - i % 3;                                                                      \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }                                                                                              \
    __attribute__((noinline)) static void name##_once(int i)                                       \
    {                                                                                              \
        sum *= 3 - i % 3;                                                                          \
        __VA_ARGS__;                                                                               \
    }

CASES(DEFINE)

static const int offset = 4;

static int later(int i)
{
    return p[i + offset];
}

typedef struct state {
    long sum, calls;
    int row[N];
} state;

static void reset(void)
{
    int row[N];
    for (int i = 0; i < N; i++)
        row[i] = i * i % 41 + i / 7;
    upc_memput(p, row, sizeof row);
    sum = calls = 0;
}

static state present_state(void)
{
    state found = {sum, calls, {0}};
    upc_memget(found.row, p, sizeof found.row);
    return found;
}

static int differs(const char *name, void (*in_loop)(void), void (*volatile once)(int))
{
    reset();
    for (int i = 0; i < N / 2; i++)
        once(i);
    state expected = present_state();
    reset();
    in_loop();
    state found = present_state();
    if (memcmp(&found, &expected, sizeof found) == 0)
        return 0;
    fprintf(stderr, "%s differs\n", name);
    return 1;
}

int main(void)
{
    int failures = 0;
    if (MYTHREAD != 0)
        return 0;
    p = (far_pointer)a[LAST];
    for (int i = 0; i < 4 * N; i++)
        grid[i / 4][i % 4] = i;
#define COMPARE(name, ...) failures += differs(#name, name##_in_loop, name##_once);
    CASES(COMPARE)
    CHECK(failures == 0);
}
