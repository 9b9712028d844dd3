/* Every way out of a loop sends the writes that it has delayed, and no others. So does every call
 * that may read them. Thread 0 runs the loops. Half of each array is on another host, if there is
 * one. */
#include "check.h"

#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <upc.h>
#include <upc_atomic.h>

enum { N = 1500, STOP = 1100 };

/* A loop takes a row of each thread from 0 to 1, as far as STOP. */
static shared[N] long rows[THREADS][N];
static shared long cyclic[N * THREADS];
static shared[N] int stops[THREADS][N];
static strict shared int has_exited;
static int same[N]; /* same[i] is i */
static const long one = 1;
static upc_atomicdomain_t *domain;
static sigjmp_buf escape;

#define LAST (THREADS - 1)
#define STORES rows[0][i] = rows[LAST][i] = 1
#define CYCLIC_STORES cyclic[i] = 1
#define UPDATES cyclic[same[i]] += 1
#define ATOMICS upc_atomic_relaxed(domain, NULL, UPC_ADD, &cyclic[same[i]], &one, NULL)
#define FETCHES                                                                                    \
    long old;                                                                                      \
    upc_atomic_relaxed(domain, &old, UPC_ADD, &cyclic[same[i]], &one, NULL)

static int in_rows; /* where the present loop writes */

/* A thread's own part is read by a plain pointer, which waits for nothing. */
static void check_part(int thread, int count)
{
    long copy[N];
    shared long *first = in_rows ? (shared long *)rows[thread] : &cyclic[thread];
    const long *part = thread == MYTHREAD ? (long *)first : copy;
    if (thread != MYTHREAD)
        upc_memget(copy, first, sizeof copy);
    for (int k = 0; k < N; k++) {
        int i = in_rows ? k : k * THREADS + thread;
        CHECK(part[k] == (i < count && (!in_rows || thread == 0 || thread == LAST)));
    }
}

static void check_written(void)
{
    for (int thread = 0; thread < THREADS; thread++)
        check_part(thread, STOP + 1);
}

static void jump(void)
{
    siglongjmp(escape, 1);
}

static void jump_if(int condition)
{
    for (int depth = 0; depth < condition; depth++)
        jump();
}

static void jump_deep(int depth)
{
    if (depth == 0)
        jump();
    if (depth > 0)
        jump_deep(depth - 1);
}

__attribute__((weak, noreturn)) void check_and_jump(void)
{
    check_written();
    siglongjmp(escape, 1);
}

static void (*volatile jump_by_pointer)(void) = jump;

static void jump_on_signal(int number)
{
    signal(number, SIG_DFL);
    check_and_jump();
}

static long earlier(int i)
{
    return in_rows ? rows[LAST][i / 2] : cyclic[i / 2];
}

__attribute__((weak, pure)) long earlier_by_pure(int i)
{
    return earlier(i);
}

#define LOOP(name, writes, ...)                                                                    \
    static void name(void)                                                                         \
    {                                                                                              \
        for (int i = 0; i < N; i++) {                                                              \
            writes;                                                                                \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        CHECK(!"the loop ran to its end");                                                         \
    done:                                                                                          \
        __attribute__((unused));                                                                   \
    }

/* clang-format off */
#define LOOPS(kind, writes) \
    static void kind##_break(void) { for (int i = 0; i < N; i++) { writes; if (stops[LAST][i]) break; } } \
    LOOP(kind##_return, writes, if (stops[LAST][i]) return) \
    LOOP(kind##_goto, writes, for (int j = 0; j < 2; j++) if (i + j == STOP + 1) goto done) \
    LOOP(kind##_longjmp, writes, if (i == STOP) siglongjmp(escape, 1)) \
    LOOP(kind##_callee, writes, jump_if(stops[LAST][i])) \
    LOOP(kind##_recursion, writes, jump_deep(i == STOP ? 3 : -1)) \
    LOOP(kind##_noreturn, writes, if (i == STOP) check_and_jump()) \
    LOOP(kind##_pointer, writes, if (i == STOP) jump_by_pointer()) \
    LOOP(kind##_assert, writes, assert(!stops[LAST][i])) \
    LOOP(kind##_thread_exit, writes, if (i == STOP) pthread_exit(NULL)) \
    LOOP(kind##_reader, writes, if (earlier(i) != 1) abort(); if (i == STOP) return) \
    LOOP(kind##_pure_reader, writes, if (earlier_by_pure(i) != 1) abort(); if (i == STOP) return) \
    static void (*const kind[])(void) = { \
        kind##_break, kind##_return, kind##_goto, kind##_longjmp, kind##_callee, kind##_recursion, \
        kind##_noreturn, kind##_pointer, kind##_assert, kind##_thread_exit, kind##_reader, \
        kind##_pure_reader};
/* clang-format on */

LOOPS(stores, STORES)
LOOPS(cyclic_stores, CYCLIC_STORES)
LOOPS(updates, UPDATES)
LOOPS(atomics, ATOMICS)
LOOPS(fetches, FETCHES)

enum { WAYS = sizeof stores / sizeof *stores, BY_ASSERT = 8, BY_THREAD_EXIT = 9 };

static void *run_in_thread(void *loop)
{
    (*(void (**)(void))loop)();
    return NULL;
}

static void run(void (*loop)(void), int way)
{
    pthread_t thread;
    signal(SIGABRT, way == BY_ASSERT ? jump_on_signal : SIG_DFL);
    if (way == BY_THREAD_EXIT)
        CHECK(!pthread_create(&thread, NULL, run_in_thread, &loop) && !pthread_join(thread, NULL));
    else if (sigsetjmp(escape, 1) == 0)
        loop();
    signal(SIGABRT, SIG_DFL);
}

static void clear(void)
{
    upc_barrier;
    memset((long *)rows[MYTHREAD], 0, N * sizeof(long));
    memset((long *)&cyclic[MYTHREAD], 0, N * sizeof(long));
    upc_barrier;
}

/* A loop that was left has kept nothing that it read. */
static void check_fresh(int mark)
{
    if (IS_LAST)
        stops[LAST][STOP] = mark;
    upc_barrier;
    CHECK(stops[LAST][STOP] == mark);
}

static void try_each(const char *name, void (*const *loops)(void))
{
    in_rows = loops == stores;
    for (int way = 0; way < WAYS; way++) {
        if (loops == fetches && way == BY_ASSERT) /* these may run ahead of a job's failure */
            continue;
        clear();
        if (MYTHREAD == 0) {
            fprintf(stderr, "%s, way %d\n", name, way); /* which CTest shows on failure */
            run(loops[way], way);
            check_written();
        }
        upc_barrier;
        check_part(MYTHREAD, STOP + 1);
        check_fresh(way + 2);
    }
}

static void check_both(void)
{
    for (in_rows = 0; in_rows < 2; in_rows++)
        check_written();
    has_exited = 1;
}

LOOP(exiting, STORES; UPDATES, if (stops[LAST][i]) exit(0))

int main(void)
{
    domain = upc_all_atomicdomain_alloc(UPC_LONG, UPC_ADD, 0);
    for (int i = 0; i < N; i++)
        same[i] = i;
    stops[MYTHREAD][STOP] = 1;
    try_each("stores", stores);
    try_each("cyclic_stores", cyclic_stores);
    try_each("updates", updates);
    try_each("atomics", atomics);
    try_each("fetches", fetches);
    clear();
    if (MYTHREAD == 0) {
        atexit(check_both);
        exiting();
    }
    while (!has_exited) {}
    check_both();
}
