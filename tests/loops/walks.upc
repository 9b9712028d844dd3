/* Loops that move indefinite pointers by uneven steps, over their own thread's memory and the next
 * thread's. */
#include "check.h"

#include <upc.h>

enum { COUNT = 3000 };

typedef struct item {
    short key;
    int parts[3];
} item;

typedef shared[] int *ints;

static ints shared lists[THREADS];
static shared[] item *shared items[THREADS];

static void merge(ints to, ints p, ints p_end, ints q, ints q_end)
{
    while (p < p_end && q < q_end) {
        if (*q < *p)
            *to++ = *q++;
        else
            *to++ = *p++;
    }
    while (p != p_end || q != q_end)
        *to++ = p != p_end ? *p++ : *q++;
}

/* Backwards, from just past the end. */
static long skip_back(shared[] const item *end, shared[] const item *first)
{
    long sum = 0;
    while (end - first > 3) {
        sum += end[-1].parts[end[-1].key % 3] + (end - 2)->parts[1];
        end -= (end - 1)->key % 2 ? 1 : 3;
    }
    return sum;
}

static long skip_back_plainly(int end)
{
    long sum = 0;
    for (; end > 3; end -= (end - 1) % 2 ? 1 : 3)
        sum += 3 * (end - 1) + (end - 1) % 3 + 3 * (end - 2) + 1;
    return sum;
}

/* The pointer changes threads, so no one view serves. */
static long hop(ints p, ints other)
{
    long sum = 0;
    for (int i = 0; i < COUNT; i++) {
        sum += *p;
        if (i == COUNT / 2)
            p = other;
        else if (i % 2)
            p++;
    }
    return sum;
}

static int keep_odd(ints to, ints from, int count)
{
    const ints start = to;
    for (int i = 0; i < count; i++) {
        if (from[i] % 2)
            *to++ = from[i];
    }
    return (int)(to - start);
}

int main(void)
{
    const ints own = lists[MYTHREAD] = upc_alloc(4 * COUNT * sizeof(int));
    shared[] item *own_items = items[MYTHREAD] = upc_alloc(COUNT * sizeof(item));
    for (int i = 0; i < COUNT; i++) {
        own[i] = i / 3 * 6 + i % 3;
        own[COUNT + i] = own[i] + 3;
        own_items[i] = (item){(short)i, {3 * i, 3 * i + 1, 3 * i + 2}};
    }
    for (int distance = 0; distance < 2; distance++) {
        upc_barrier;
        const ints list = lists[(MYTHREAD + distance) % THREADS], merged = list + 2 * COUNT;
        shared[] const item *first = items[(MYTHREAD + distance) % THREADS];
        merge(merged, list, list + COUNT, list + COUNT, merged);
        for (int i = 0; i < 2 * COUNT; i++)
            CHECK(merged[i] == i);
        CHECK(keep_odd(merged, merged, 2 * COUNT) == COUNT);
        for (int i = 0; i < COUNT; i++)
            CHECK(merged[i] == 2 * i + 1);
        CHECK(skip_back(first + COUNT, first) == skip_back_plainly(COUNT));
        CHECK(hop(own, list + COUNT) == hop(own, own) + 3L * (COUNT / 2 - 1));
    }
    upc_barrier;
    return 0;
}
