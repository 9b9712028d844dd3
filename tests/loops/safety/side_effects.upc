/* A loop has all of its source's side effects, and no others. */
#include "check.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <upc.h>
#include <upc_atomic.h>

enum { N = 600 };

static shared[N] int from[N * THREADS], to[N * THREADS];
static int first;

static void counting_in_the_affinity(void)
{
    int i, k = 0, own = 0;
    upc_forall (i = 0; i < N; i++; k++) {
        CHECK(k == i + 1 && i % THREADS == MYTHREAD);
        own++;
    }
    upc_forall (i = 0; i < N;; i++)
        own--;
    CHECK(own == 0 && i == N && k == N);
}

static void bump(int *volatile counter)
{
    *counter += 1;
}

static void through_a_volatile_parameter(void)
{
    int k = 0;
    for (int i = 0; i < N / 2; i++) {
        bump(&k);
        to[first + k + i] = i;
    }
    for (int i = 0; i < N; i++)
        CHECK(to[first + i] == (i % 2 ? i / 2 : 0));
}

/* Before an element has arrived, an inspector guesses that the choice is not made. */
static void errno_after_a_wrong_guess(void)
{
    long sum = 0;
    errno = 0;
    for (int i = 0; i < N; i++) {
        double square = -1;
        if (from[first + i * 77 % N] >= 0)
            square = 4;
        sum += from[first + (int)sqrt(square)];
    }
    CHECK(errno == 0 && sum == 2 * N);
}

static void until_errno_is_set(void)
{
    int i;
    double sum = 0;
    errno = 0;
    for (i = 0; i < N && errno == 0; i++)
        sum += sqrt(100 - from[first + i]);
    CHECK(i == 102 && isnan(sum));
}

static upc_atomicdomain_t *domain;
static long fetched;

static __attribute__((noinline)) void count_up_to(int i, int last)
{
    int j = 0, old;
    while (j < 8) {
        j++;
        upc_atomic_relaxed(domain, &old, UPC_INC, &to[first + i], NULL, NULL);
        fetched += old;
        if (j == last)
            return;
    }
}

static void atomics_before_a_return(void)
{
    upc_memset(&to[first], 0, N * sizeof(int));
    for (int i = 0; i < N; i++)
        count_up_to(i, 2);
    upc_fence;
    for (int i = 0; i < N; i++)
        CHECK(to[first + i] == 2);
    CHECK(fetched == N);
}

/* Negating 0 gives -0, and so the angle -pi. */
static void atomics_by_an_angle(void)
{
    static volatile double zero;
    const double y = zero;
    upc_memset(&to[first], 0, N * sizeof(int));
    for (int i = 0; i < N; i++) {
        int old;
        upc_atomic_relaxed(domain, &old, UPC_INC, &to[first + 3 + (int)atan2(-y, -1)], NULL, NULL);
        fetched += old;
    }
    upc_fence;
    CHECK(to[first] == N && to[first + 6] == 0);
}

/* A warning that it may be unset would be an error here. */
static int set_only_in_a_loop(void)
{
    int last;
    for (int i = 0; i < 10; i++)
        last = from[first + i];
    return last;
}

/* Neither may seem to reach the end of its function. */
static int next_multiple(int i, int of)
{
    for (;;) {
        if (from[++i] % of == 0)
            return i;
    }
}

static int previous_multiple(int i, int of)
{
    while (true) {
        if (from[--i] % of == 0)
            return i;
    }
}

int main(void)
{
    domain = upc_all_atomicdomain_alloc(UPC_INT, UPC_INC, 0);
    first = NEIGHBOUR * N;
    for (int i = 0; i < N; i++)
        from[MYTHREAD * N + i] = i;
    upc_barrier;
    counting_in_the_affinity();
    through_a_volatile_parameter();
    errno_after_a_wrong_guess();
    until_errno_is_set();
    atomics_before_a_return();
    atomics_by_an_angle();
    CHECK(set_only_in_a_loop() == 9);
    CHECK(next_multiple(first, 100) == first + 100 && previous_multiple(first + 99, 100) == first);
    upc_barrier;
}
