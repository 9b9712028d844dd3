/* A read made early never faults or reports. Each loop would, if it went on past what the last
 * thread's data tell it, or did what they tell it not to. Thread 0 runs them. */
#define _GNU_SOURCE
#include "check.h"

#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <upc.h>

enum { N = 600, PART = 1 << 18, PLENTY = 1 << 30 };

/* Element i of the table is 1 + i % 7. Of the marks, the first N are 1 and the next is 0. */
static shared int table[PART * THREADS];
static shared[] int *marks, *odd; /* odd[i] is i % 2 */
static shared[] int *shared[] handed[2];

/* N indices, which a page that cannot be read follows, or precedes. */
static int *before_gap, *after_gap;

/* The odd entries lead to index i of those, and the others are bad. */
static int *private_pointers[N], wild_indices[N], divisors[N], dividends[N];
static shared int *shared_pointers[N];
static double squares[N];

/* The compilers cannot know these. */
int zero, *null;
shared int *shared_null;
struct row {
    int length, *indices;
} * null_row;

static jmp_buf escape;

static int pick(int i)
{
    return i * 7919 % (PART * THREADS);
}

static long sum_of_picks(int step)
{
    long sum = 0;
    for (int i = step - 1; i < N; i += step)
        sum += 1 + pick(i) % 7;
    return sum;
}

static void leave(void)
{
    longjmp(escape, 1);
}

static int is_marked(int i)
{
    return marks[i];
}

static int index_or_none(const int *pointer, int is_valid)
{
    if (!is_valid)
        return -1;
    return *pointer;
}

/* These promise no effects, but not that any argument will do. */
__attribute__((weak, pure)) int load(const int *pointer)
{
    return *pointer;
}

__attribute__((weak, const)) int quotient(int dividend, int divisor)
{
    return dividend / divisor;
}

static long sum;

#define CASE(name, expected, ...)                                                                  \
    __attribute__((noinline)) static void loop_##name(void)                                        \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    static void name(void)                                                                         \
    {                                                                                              \
        sum = 0;                                                                                   \
        if (setjmp(escape) == 0)                                                                   \
            loop_##name();                                                                         \
        CHECK(sum == (expected));                                                                  \
    }
#define ALL sum_of_picks(1)
#define HALF sum_of_picks(2)
#define FOR_ALL for (int i = 0; i < N; i++)
#define FOR_PLENTY for (int i = 0; i < PLENTY; i++)

/* clang-format off */
CASE(gap_after_break, ALL, FOR_PLENTY { if (!marks[i]) break; sum += table[before_gap[i]]; })
CASE(gap_after_return, ALL, FOR_PLENTY { sum += table[before_gap[i]]; if (!marks[i + 1]) return; })
CASE(gap_after_longjmp, ALL, FOR_PLENTY { if (!marks[i]) longjmp(escape, 1); sum += table[before_gap[i]]; })
CASE(gap_after_callee_leaves, ALL, FOR_PLENTY { if (!is_marked(i)) leave(); sum += table[before_gap[i]]; })
CASE(gap_after_condition, ALL, for (int i = 0; marks[i]; i++) sum += table[before_gap[i]])
CASE(gap_after_pointer, ALL, int *p = before_gap; shared[] int *m = marks; while (*m++) sum += table[*p++])
CASE(gap_before, ALL, FOR_PLENTY { if (!marks[i]) break; sum += table[after_gap[N - 1 - i]]; })
CASE(gap_after_gathered_total, ALL, long all = ALL; FOR_PLENTY { sum += table[before_gap[i]]; if (sum == all) break; })
CASE(gap_after_rows, ALL, FOR_PLENTY { if (!marks[3 * i]) break; for (int k = 3 * i; k < 3 * i + 3; k++) sum += table[before_gap[k]]; })
CASE(gap_under_condition, ALL, for (int i = 0; i < 2 * N; i++) if (marks[i]) sum += table[before_gap[i]])

CASE(bad_private_pointers, HALF, FOR_ALL if (odd[i]) sum += table[*private_pointers[i]])
CASE(bad_pointers_in_helper, HALF, FOR_ALL { int k = index_or_none(private_pointers[i], odd[i]); if (k >= 0) sum += table[k]; })
CASE(bad_pointers_to_pure, HALF, FOR_ALL if (odd[i]) sum += table[load(private_pointers[i])])
CASE(bad_shared_pointers, HALF, FOR_ALL { if (!odd[i]) continue; sum += *shared_pointers[i]; })
CASE(bad_shared_rows, HALF, FOR_ALL for (int j = 0; j < odd[i]; j++) sum += shared_pointers[i][j])
CASE(wild_index, HALF, FOR_ALL sum += odd[i] ? table[wild_indices[i]] : 0)
CASE(wild_row, HALF, FOR_ALL { int r = wild_indices[i]; if (i % 2) { int end = table[r]; for (int k = end - 1; k < end; k++) sum += table[k]; } })
CASE(wild_private_index, HALF, FOR_ALL if (odd[i] && table[before_gap[i + wild_indices[i] - pick(i)]]) sum += table[pick(i)])
CASE(null_offset, ALL, FOR_ALL sum += marks[i] ? table[pick(i)] : table[i + *null])
CASE(null_stream, ALL, FOR_ALL sum += marks[i] ? table[pick(i)] : shared_null[i])
CASE(null_view, ALL, FOR_ALL sum += marks[i] ? table[pick(i)] : shared_null[pick(i)])
CASE(null_bound, N, FOR_ALL { if (!marks[i]) for (int j = 0; j < null_row->length; j++) sum += table[j]; sum += marks[i]; })
CASE(null_after_break, 0, FOR_ALL { if (marks[i]) break; sum += table[i + null_row->length]; })
CASE(null_in_empty_loop, 0, for (int i = 0; i < zero; i++) sum += table[i + *null] + shared_null[null_row->indices[i]])
CASE(null_in_empty_inner_loop, N, FOR_ALL { sum += marks[i]; for (int j = 0; j < zero; j++) sum += table[j + *null]; })
CASE(null_in_second_condition, 0, for (int i = 0; i < zero && i < *null; i++) sum += table[i])

CASE(zero_divisors, HALF, FOR_ALL if (odd[i]) sum += table[dividends[i] / divisors[i]])
CASE(zero_far_divisors, HALF, FOR_ALL if (odd[i] > 0) sum += table[pick(i) / odd[i] + i % odd[i]])
CASE(zero_divisors_to_const, HALF, FOR_ALL if (odd[i]) sum += table[quotient(dividends[i], divisors[i])])
CASE(zero_after_break, ALL, FOR_PLENTY { if (!marks[i]) break; sum += table[(long)pick(i) * (N - i) / (N - i + zero)]; })
CASE(zero_in_offset, N, FOR_ALL sum += marks[i] ? 1 : table[i + N / zero])
CASE(zero_in_bound, N, FOR_ALL { if (!marks[i]) for (int j = 0; j < N % zero; j++) sum += table[j]; sum += marks[i]; })
CASE(zero_in_empty_loop, 0, for (int i = 0; i < zero; i++) sum += table[i * (N / zero)])
CASE(zero_step, 0, for (int i = 0; i < zero; i += zero) sum += table[i])

CASE(past_an_arrays_end, N, for (long i = 0; i < LONG_MAX; i++) { if (!marks[i]) break; sum++; })
CASE(before_an_arrays_start, N, for (long i = N - 1; i > LONG_MIN; i--) { sum += marks[i]; if (sum == N) break; })
CASE(huge_stride, 1, FOR_PLENTY { sum += marks[i * (1L << 31)]; if (sum) break; })
CASE(endless_row_after_break, ALL, FOR_PLENTY { if (!marks[i]) break; for (long j = 0; j < (i < N ? 1 : LONG_MAX); j++) sum += table[pick(i)]; })
CASE(root_of_negative, HALF, errno = 0; FOR_ALL if (odd[i]) sum += table[(int)sqrt(squares[i])]; sum += errno)
CASE(real_zero_divisors, HALF, FOR_ALL if (odd[i]) sum += table[(int)(dividends[i] / (double)divisors[i])])
/* clang-format on */

static void map_gaps(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    before_gap = (int *)(pages + page) - N;
    after_gap = (int *)(pages + 2 * page);
    for (int i = 0; i < N; i++)
        before_gap[i] = after_gap[i] = pick(i);
}

static void make_bad_entries(void)
{
    int *const bad[] = {NULL, before_gap + N, (int *)-4L, (int *)(1L << 62), (int *)1};
    for (int i = 0; i < N; i += 2) {
        private_pointers[i] = bad[i / 2 % 5];
        wild_indices[i] = i % 4 ? INT_MAX - i : INT_MIN / 2 + i;
        dividends[i] = INT_MIN;
        divisors[i] = i % 4 ? 0 : -1;
        squares[i] = -1;
        memset(&shared_pointers[i], i % 3 ? i : 0, sizeof *shared_pointers);
        if (i % 5 == 0)
            shared_pointers[i] = table + (1L << 40) + i / 5;
    }
    for (int i = 1; i < N; i += 2) {
        private_pointers[i] = &before_gap[i];
        shared_pointers[i] = &table[pick(i)];
        wild_indices[i] = dividends[i] = pick(i);
        divisors[i] = 1;
        squares[i] = (double)pick(i) * pick(i);
    }
}

/* clang may itself divide early, unless it is told about traps. */
static void with_floating_traps(void (*run)(void))
{
#ifndef __clang__
    feenableexcept(FE_DIVBYZERO | FE_INVALID);
#endif
    run();
    fedisableexcept(FE_ALL_EXCEPT);
}

int main(int argc, char **argv)
{
    static void (*const cases[])(void) = {gap_after_break,
                                          gap_after_return,
                                          gap_after_longjmp,
                                          gap_after_callee_leaves,
                                          gap_after_condition,
                                          gap_after_pointer,
                                          gap_before,
                                          gap_after_gathered_total,
                                          gap_after_rows,
                                          gap_under_condition,
                                          bad_private_pointers,
                                          bad_pointers_in_helper,
                                          bad_pointers_to_pure,
                                          bad_shared_pointers,
                                          bad_shared_rows,
                                          wild_index,
                                          wild_row,
                                          wild_private_index,
                                          null_offset,
                                          null_stream,
                                          null_view,
                                          null_bound,
                                          null_after_break,
                                          null_in_empty_loop,
                                          null_in_empty_inner_loop,
                                          null_in_second_condition,
                                          zero_divisors,
                                          zero_far_divisors,
                                          zero_divisors_to_const,
                                          zero_after_break,
                                          zero_in_offset,
                                          zero_in_bound,
                                          zero_in_empty_loop,
                                          zero_step,
                                          past_an_arrays_end,
                                          before_an_arrays_start,
                                          huge_stride,
                                          endless_row_after_break,
                                          root_of_negative};
    upc_forall (int i = 0; i < PART * THREADS; i++; i)
        table[i] = 1 + i % 7;
    if (IS_LAST) {
        handed[0] = odd = upc_alloc(N * sizeof(int));
        handed[1] = marks = upc_alloc(2 * N * sizeof(int));
        for (int i = 0; i < N; i++) {
            odd[i] = i % 2;
            marks[i] = 1;
            marks[N + i] = 0;
        }
    }
    upc_barrier;
    if (MYTHREAD != 0)
        return 0;
    odd = handed[0];
    marks = handed[1];
    map_gaps();
    make_bad_entries();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (argc < 2 || i == strtoul(argv[1], NULL, 10))
            cases[i]();
    if (argc < 2)
        with_floating_traps(real_zero_divisors);
}
