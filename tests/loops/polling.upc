/* A loop that polls a relaxed variable ends once another thread writes it. If the read leaves the
 * loop, the test runs out of time or fails its check. */
#include "check.h"

#include <limits.h>
#include <upc.h>

/* More iterations than any run could make. */
#define FOR_EVER (LONG_MAX / 2)

/* The writer waits for this many iterations, so the loop's first reads see the old value. */
enum { WARM_UP = 100 };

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

static void set_words(int owner, int is_set)
{
    flag = all[owner].flag = is_set;
    bound = all[owner].bound = is_set ? 0 : FOR_EVER;
    for (int j = 0; j < 4; j++)
        flags[j * THREADS + owner] = all[owner].flags[j] = is_set;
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
        while (*(strict shared long *)&progress[poller] < WARM_UP) {}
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
                                         in_an_inner_loops_step};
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
}
