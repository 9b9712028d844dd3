/* A loop that polls a relaxed variable ends once another thread writes it. If the read leaves the
 * loop, the test runs out of time or fails its check. */
#include "check.h"

#include <assert.h>
#include <limits.h>
#include <setjmp.h>
#include <upc.h>
#include <upc_atomic.h>

/* More iterations than any run could make. */
#define FOR_EVER (LONG_MAX / 2)

/* The writer waits for this many iterations, so the loop's first reads see the old value. */
enum { WARM_UP = 100 };

/* And looks so often at their count, for the loops that report it before they begin. */
enum { LOOKS = 10 };

/* Each thread's words. A poller is handed its own, and then those of the writer. */
typedef struct words {
    int flag;
    long bound;
    int flags[4];
} words;

static shared words all[THREADS];
static shared int flag;
static shared long bound;
static shared int flags[4 * THREADS];

/* The poller's count of iterations. It is stored through a private pointer, since a call, a fence
 * or a strict access in the loop would itself keep an optimiser away. */
static shared long progress[THREADS];
static volatile long *count;

static void while_not_set(int owner)
{
    (void)owner;
    *count = WARM_UP;
    while (!flag) {}
}

static void while_not_set_through_a_pointer(int owner)
{
    shared[] int *word = &all[owner].flag;
    do
        ++*count;
    while (!*word);
}

static void breaking_from_a_counted_loop(int owner)
{
    long i;
    (void)owner;
    for (i = 0; i < FOR_EVER; i++) {
        *count = i;
        if (flag)
            break;
    }
    CHECK(i < FOR_EVER);
}

/* With nothing else in it, the whole loop could be folded away. */
static void breaking_from_a_bare_loop(int owner)
{
    long i;
    *count = WARM_UP;
    for (i = 0; i < FOR_EVER; i++)
        if (all[owner].flag)
            break;
    CHECK(i < FOR_EVER);
}

static void up_to_a_shared_bound(int owner)
{
    long i;
    (void)owner;
    for (i = 0; i < bound; i++)
        *count = i;
    CHECK(i < FOR_EVER);
}

static void up_to_a_member(int owner)
{
    long i;
    *count = WARM_UP;
    for (i = 0; all[owner].bound > i; i++) {}
    CHECK(i < FOR_EVER);
}

static void on_an_element_with_an_invariant_index(int owner)
{
    for (long i = 0; i < FOR_EVER; i++) {
        *count = i;
        if (flags[THREADS + owner] != 0)
            return;
    }
    CHECK(0);
}

static void on_a_private_copy(int owner)
{
    for (long i = 0; i < FOR_EVER; i++) {
        int copy = flags[owner];
        *count = i;
        if (copy)
            goto seen;
    }
    CHECK(0);
seen:;
}

static void on_a_copy_in_the_condition(int owner)
{
    int seen = 0;
    for (long i = 0; i < FOR_EVER && !seen; i++) {
        seen = flags[owner];
        *count = i;
    }
    CHECK(seen);
}

static void up_to_a_copy_of_the_bound(int owner)
{
    long i, copy = FOR_EVER;
    for (i = 0; i < copy; i++) {
        copy = all[owner].bound;
        *count = i;
    }
    CHECK(i < FOR_EVER);
}

/* The inner loop is counted and has no exit, but it must read afresh each time that it runs. */
static void on_the_sum_of_an_inner_loop(int owner)
{
    int sum = 0;
    while (sum < 4) {
        sum = 0;
        for (int j = 0; j < 4; j++)
            sum += all[owner].flags[j];
        ++*count;
    }
}

static void inside_a_counted_loop(int owner)
{
    for (int j = 0; j < 4; j++)
        while (!flags[j * THREADS + owner])
            ++*count;
}

static void in_an_inner_loops_step(int owner)
{
    (void)owner;
    *count = WARM_UP;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 1; j += flag) {}
}

static int is_set(int owner)
{
    return all[owner].flag;
}

__attribute__((weak, pure)) int is_set_by_pure(int owner)
{
    return all[owner].flag;
}

static int is_set_by_recursion(int owner, int depth)
{
    return depth ? is_set_by_recursion(owner, depth - 1) : all[owner].flag;
}

static int count_set(int owner)
{
    int sum = 0;
    for (int j = 0; j < 4; j++)
        sum += all[owner].flags[j];
    return sum;
}

static void await(shared[] const int *word)
{
    while (!*word) {}
}

static void load(int *to, shared[] const int *from)
{
    *to = *from;
}

static jmp_buf escape;

static void jump_if_set(int owner)
{
    if (all[owner].flag)
        longjmp(escape, 1);
}

static int order[4] = {2, 0, 3, 1};

/* These have nothing volatile in them. */
#define POLL(name, ...)                                                                            \
    static void name(int owner)                                                                    \
    {                                                                                              \
        __attribute__((unused)) shared[] int *words = all[owner].flags;                            \
        *count = WARM_UP;                                                                          \
        __VA_ARGS__;                                                                               \
    }

/* clang-format off */
POLL(by_helper, while (!is_set(owner)) {})
POLL(by_pure_helper, while (!is_set_by_pure(owner)) {})
POLL(by_recursive_helper, for (long i = 0; !is_set_by_recursion(owner, i % 3); i++) {})
POLL(by_helper_with_a_loop, while (count_set(owner) < 4) {})
POLL(by_out_parameter, int seen; do load(&seen, words); while (!seen))
POLL(within_a_helper, for (int j = 0; j < 4; j++) await(&words[j]))
POLL(stepping_when_set, int j = 0; while (j < 4) if (words[j]) j++)
POLL(stepping_by_the_word, for (int j = 0; j < 4;) j += words[j])
POLL(stepping_a_pointer, for (shared[] int *end = words + 4; words < end;) words += *words)
POLL(starting_again, for (int j = 0; j < 4; j++) if (!words[j]) j = -1)
POLL(going_round, for (long i = 0; !words[i % 4]; i++) {})
POLL(by_an_index_list, for (long i = 0; i < FOR_EVER; i++) if (flags[order[i & 3] * THREADS + owner]) break)
POLL(by_a_zero_stride, for (long i = 0, stride = order[1]; i < FOR_EVER; i++) if (words[i * stride]) break)
POLL(by_the_word_as_an_index, int at = 0; while (at == 0) at = words[at])
POLL(by_goto, for (int j = 0; j < 4; j++) { again: if (!words[j]) goto again; })
POLL(leaving_an_inner_loop, for (long i = 0; i < FOR_EVER; i++) for (int j = 0; j < 4; j++) if (words[j]) return)
POLL(with_an_assert, for (long i = 0; !words[0]; i++) assert(i >= 0))
POLL(until_a_callee_jumps, for (long i = 0; i < FOR_EVER; i++) jump_if_set(owner))
/* clang-format on */

static void until_a_jump(int owner)
{
    if (setjmp(escape) == 0)
        until_a_callee_jumps(owner);
}

static void set_words(int owner, int value)
{
    flag = all[owner].flag = value;
    bound = all[owner].bound = value ? 0 : FOR_EVER;
    for (int j = 0; j < 4; j++)
        flags[j * THREADS + owner] = all[owner].flags[j] = value;
}

static void play(void (*poll)(int owner), int poller, int writer, int owner)
{
    *count = 0;
    if (MYTHREAD == writer)
        set_words(owner, 0);
    upc_barrier;
    if (MYTHREAD == poller)
        poll(owner);
    if (MYTHREAD == writer) {
        for (int looks = 0; looks < LOOKS;)
            looks += *(strict shared long *)&progress[poller] >= WARM_UP;
        set_words(owner, 1);
    }
    upc_barrier;
}

/* Here the affinity proves that the polled element is local. */
static void inside_a_upc_forall(void)
{
    flags[MYTHREAD] = 0;
    *count = 0;
    upc_barrier;
    if (IS_LAST) {
        for (int other = 0; other < MYTHREAD; other++) {
            while (*(strict shared long *)&progress[other] < WARM_UP) {}
            flags[other] = 1;
        }
    }
    upc_forall (int i = 0; i < THREADS - 1; i++; &flags[i])
        while (!flags[i])
            ++*count;
    upc_barrier;
}

/* Two threads answer each other's writes, so neither may hold one back while it polls. */
enum { TURNS = 20 };
static shared[TURNS] int calls[THREADS][TURNS];
static upc_atomicdomain_t *domain;
static const int one = 1;

#define RALLY(name, write)                                                                         \
    static void name(int other)                                                                    \
    {                                                                                              \
        for (int i = 0; i < TURNS; i++) {                                                          \
            write;                                                                                 \
            while (!calls[MYTHREAD][i]) {}                                                         \
        }                                                                                          \
    }

RALLY(rally_by_stores, calls[other][i] = 1)
RALLY(rally_by_updates, calls[other][i + order[1]] += 1)
RALLY(rally_by_atomics, upc_atomic_relaxed(domain, NULL, UPC_ADD, &calls[other][i], &one, NULL))

static void rally(void (*loop)(int other))
{
    upc_memset(calls[MYTHREAD], 0, TURNS * sizeof(int));
    upc_barrier;
    if (MYTHREAD == 0 || IS_LAST)
        loop(THREADS - 1 - MYTHREAD);
    upc_barrier;
}

int main(void)
{
    static void (*const polls[])(int) = {while_not_set,
                                         while_not_set_through_a_pointer,
                                         breaking_from_a_counted_loop,
                                         breaking_from_a_bare_loop,
                                         up_to_a_shared_bound,
                                         up_to_a_member,
                                         on_an_element_with_an_invariant_index,
                                         on_a_private_copy,
                                         on_a_copy_in_the_condition,
                                         up_to_a_copy_of_the_bound,
                                         on_the_sum_of_an_inner_loop,
                                         inside_a_counted_loop,
                                         in_an_inner_loops_step,
                                         by_helper,
                                         by_pure_helper,
                                         by_recursive_helper,
                                         by_helper_with_a_loop,
                                         by_out_parameter,
                                         within_a_helper,
                                         stepping_when_set,
                                         stepping_by_the_word,
                                         stepping_a_pointer,
                                         starting_again,
                                         going_round,
                                         by_an_index_list,
                                         by_a_zero_stride,
                                         by_the_word_as_an_index,
                                         by_goto,
                                         leaving_an_inner_loop,
                                         with_an_assert,
                                         until_a_jump};
    int last = THREADS - 1;
    CHECK(last > 0);
    count = (long *)&progress[MYTHREAD];
    for (size_t i = 0; i < sizeof polls / sizeof *polls; i++) {
        play(polls[i], 0, last, 0);
        play(polls[i], 0, last, last);
        play(polls[i], last, 0, 0);
        play(polls[i], last, 0, last);
    }
    inside_a_upc_forall();
    domain = upc_all_atomicdomain_alloc(UPC_INT, UPC_ADD, 0);
    rally(rally_by_stores);
    rally(rally_by_updates);
    rally(rally_by_atomics);
}
