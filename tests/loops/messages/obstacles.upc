/* What stands in the way of copying a body does not make each read a round trip. */
#include "measure.h"

#include <stdarg.h>
#include <upc_atomic.h>

enum { N = 3000, BULK = 4, CACHED = 20, PIPELINED = 20, BINS = 64, ROOM = 48 };

static shared[N] int numbers[N * THREADS];
static shared[BINS] int counts[BINS * THREADS], fills[BINS * THREADS];
static shared[BINS * ROOM] double room[BINS * ROOM * THREADS];
static shared[] double *buckets[BINS];
static upc_atomicdomain_t *domain;
static double keys[N];
static volatile int is_verbose;

static long sum_of_all(void)
{
    long sum = 0;
    for (int i = 0; i < N; i++)
        sum += draw(i, 1000);
    return sum;
}

static long with_label(void)
{
    long sum = 0;
    for (int i = 0; i < N; i++) {
        if (numbers[FAR * N + i] == 0)
            goto next;
        sum += numbers[FAR * N + i];
    next:;
    }
    return sum;
}

static long leaving_by_goto(void)
{
    long sum = 0;
    for (int i = 0;; i++) {
        static int calls;
        if (calls++ == N)
            goto done;
        sum += numbers[FAR * N + i];
        numbers[FAR * N + i]++;
        sum += numbers[FAR * N + i] - draw(i, 1000) - 1;
        numbers[FAR * N + i]--;
    }
done:
    return sum;
}

static long with_table(void)
{
    long sum = 0;
    for (int i = 0; i < N; i++) {
        static const int weights[] = {1, 1, 1};
        sum += numbers[FAR * N + i] * weights[i % 3];
    }
    return sum;
}

static long with_hint(void)
{
    long sum = 0;
#pragma GCC unroll 4
    for (int i = 0; i < N; i++)
        sum += numbers[FAR * N + i];
    return sum;
}

__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fflush(stderr);
}

static long with_logger(void)
{
    long sum = 0;
    for (int i = 0; i < N; i++) {
        sum += numbers[FAR * N + i];
        if (is_verbose)
            say("%d\n", i);
    }
    return sum;
}

static int bin_of(double key)
{
    return (int)((key - 0.5) / 1000.3 * BINS);
}

static long binning_reals(void)
{
    long sum = 0;
    for (int i = 0; i < N; i++) {
        int place;
        upc_atomic_relaxed(domain, &place, UPC_INC, &counts[FAR * BINS + bin_of(keys[i])], 0, 0);
        sum += (long)place * i;
    }
    return sum;
}

static long binned(void)
{
    long sum = 0, places[BINS] = {0};
    for (int i = 0; i < N; i++)
        sum += places[bin_of(keys[i])]++ * i;
    return sum;
}

/* Only run time can tell that the keys are no bucket. */
static long fill_buckets(const double *from)
{
    long sum = 0;
    for (int i = 0; i < N; i++) {
        int bin = bin_of(from[i]), place;
        upc_atomic_relaxed(domain, &place, UPC_INC, &fills[FAR * BINS + bin], 0, 0);
        sum += (long)place * i;
        if (place >= ROOM)
            continue;
        buckets[bin][place] = from[i];
    }
    return sum;
}

static long through_directory(void)
{
    for (int bin = 0; bin < BINS; bin++)
        buckets[bin] = (shared[] double *)&room[(FAR * BINS + bin) * ROOM];
    return fill_buckets(keys);
}

int main(int argc, char **argv)
{
    static const loop loops[] = {
        LOOP(with_label, sum_of_all, CACHED),      LOOP(leaving_by_goto, sum_of_all, CACHED),
        LOOP(with_table, sum_of_all, BULK),        LOOP(with_hint, sum_of_all, BULK),
        LOOP(with_logger, sum_of_all, BULK),       LOOP(binning_reals, binned, PIPELINED),
        LOOP(through_directory, binned, PIPELINED)};
    domain = upc_all_atomicdomain_alloc(UPC_INT, UPC_INC, UPC_ATOMIC_HINT_DEFAULT);
    for (int i = 0; i < N; i++) {
        numbers[MYTHREAD * N + i] = draw(i, 1000);
        keys[i] = draw(i, 1000) + 0.6;
    }
    return measure(loops, sizeof loops / sizeof *loops, argc > 1 ? argv[1] : NULL);
}
