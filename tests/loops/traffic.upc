/* What a loop on thread 0 sends to the other host. The build at -O0 shows that the measures tell
 * the two apart. */
#include "check.h"

#include <sys/resource.h>
#include <upc.h>

enum { N = 4096, BLOCK = 256 };

static shared[] int *shared far; /* on the last thread */
static shared int cyclic[N * THREADS];
static shared[BLOCK] int blocked[N * THREADS];

typedef struct traffic {
    long packets, bytes;
} traffic;

static long link_counter(const char *name)
{
    char path[64], text[32] = "";
    snprintf(path, sizeof path, "/sys/class/net/eth0/statistics/%s", name);
    FILE *file = fopen(path, "r");
    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtol(text, NULL, 10);
}

static traffic sent_by(void (*loop)(shared[] int *))
{
    shared[] int *range = far;
    traffic before = {link_counter("tx_packets"), link_counter("tx_bytes")};
    loop(range);
    upc_fence;
    return (traffic){link_counter("tx_packets") - before.packets,
                     link_counter("tx_bytes") - before.bytes};
}

/* Each of these makes at least N remote accesses. */

static void write_range(shared[] int *range)
{
    for (int i = 0; i < N; i++)
        range[i] = i;
}

static void write_blocks(shared[] int *range)
{
    (void)range;
    for (int i = 0; i < N * THREADS; i++)
        blocked[i] = i;
}

static void change_range(shared[] int *range)
{
    for (int i = 0; i < N; i++)
        range[i] += i + 1;
}

static void read_range_backwards(shared[] int *range)
{
    int wrong = 0;
    for (int i = N - 1; i >= 0; i--)
        wrong += range[i] != 2 * i + 1;
    CHECK(wrong == 0);
}

static void read_every_thread(shared[] int *range)
{
    int wrong = 0;
    (void)range;
    for (int i = 0; i < N * THREADS; i++)
        wrong += cyclic[i] != blocked[i] * 7 % N;
    CHECK(wrong == 0);
}

static void gather(shared[] int *table)
{
    static int found[N];
    for (int i = 0; i < N; i++)
        found[i] = table[cyclic[i * THREADS]];
    for (int i = 0; i < N; i++)
        CHECK(found[i] == 2 * (i * THREADS * 7 % N) + 1);
}

/* Single writes are batched anyway, but take 8 bytes each. */
static void check_writes(void (*loop)(shared[] int *))
{
    long bytes = sent_by(loop).bytes, each = N * THREADS / 2;
    CHECK(IS_OPTIMISED ? bytes < 7 * each : bytes >= 8 * N);
}

/* A single read takes a round trip. One that is kept in flight still takes 32 bytes. */
static void check_reads(void (*loop)(shared[] int *), long most_bytes)
{
    traffic sent = sent_by(loop);
    CHECK(IS_OPTIMISED ? sent.packets < N / 8 && sent.bytes < most_bytes : sent.packets >= N);
}

static long peak_kib(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static void move_a_long_range(shared[] int *range, int count)
{
    long before = peak_kib(), wrong = 0;
    for (int i = 0; i < count; i++)
        range[i] = i;
    for (int i = 0; i < count; i++)
        wrong += range[i] != i;
    CHECK(wrong == 0);
    CHECK(peak_kib() - before < 16 * 1024);
}

int main(void)
{
    int count = IS_OPTIMISED ? 16 << 20 : N;
    if (IS_LAST)
        far = upc_alloc(count * sizeof(int));
    upc_forall (int i = 0; i < N * THREADS; i++; i)
        cyclic[i] = i * 7 % N;
    upc_barrier;
    if (MYTHREAD == 0) {
        check_writes(write_range);
        check_writes(write_blocks);
        check_reads(change_range, 8 * N);
        check_reads(read_range_backwards, 2 * N);
        check_reads(read_every_thread, 4 * N);
        check_reads(gather, 64 * N);
        move_a_long_range(far, count);
    }
    upc_barrier;
}
