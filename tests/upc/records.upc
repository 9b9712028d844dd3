/* Shared structs and unions. Each thread works on its neighbour's. */
#include "check.h"

#include <complex.h>
#include <upc.h>

typedef struct record {
    char tag;
    struct {
        short list[3];
    } inner;
    union {
        unsigned word;
        unsigned char bytes[4];
    };
    shared struct record *next;
    long double wide;
    double complex z;
} record;

static record doubled(record value)
{
    value.word *= 2;
    return value;
}

static void members_are_read_and_written(void)
{
    static shared record records[2 * THREADS];
    shared record *p = &records[NEIGHBOUR], *q = p + THREADS;
    *p = (record){.tag = 'a', .inner = {{1, 2, 3}}, .word = 0x01010101, .next = q};
    p->wide = 1.5L;
    p->z = 1 + 2 * I;
    __imag__ p->z += 1;
    p->inner.list[1] += 5;
    CHECK_AT(&p->inner.list[2], NEIGHBOUR, 0);
    CHECK(upc_blocksizeof(p->inner.list) == 0 && p->bytes[3] == 1);
    record copy = *p->next = doubled(*p);
    CHECK(copy.bytes[0] == 2 && q->inner.list[1] == 7 && q->wide == 1.5L && q->z == 1 + 3 * I);
    CHECK(p->next->next->tag == 'a' && (copy.tag ? *p : *q).inner.list[2] == 3);
    CHECK((copy = *p).word == p->word);
    register record held = {.next = records};
    CHECK(++held.next == &records[1]);
}

static void packed_members_may_be_unaligned(void)
{
    static shared struct __attribute__((packed)) {
        char tag;
        long number;
        shared int *pointer;
    } packed[2 * THREADS], *p;
    static shared int target[2 * THREADS];
    p = &packed[THREADS + NEIGHBOUR];
    p->number = -5;
    p->pointer = target;
    p->pointer++;
    CHECK(++p->number == -4 && p->pointer == &target[1] && p->tag == 0);
}

static void bit_fields_wrap(void)
{
    static shared struct {
        unsigned low : 3;
        int middle : 11;
        _Bool flag : 1;
        unsigned long high : 40;
    } fields[THREADS], *p;
    p = &fields[NEIGHBOUR];
    p->low = 7;
    p->high = 1UL << 39;
    CHECK((p->middle = -3) == -3 && p->low++ == 7 && p->low - 1 < 0 && (p->flag |= 2) == 1);
    CHECK((p->middle *= 2) == -6 && p->high == 1UL << 39 && (p->low += p->middle) == 2);
}

static void a_bit_field_spares_its_neighbours(void)
{
    static shared struct {
        unsigned char before;
        unsigned field : 8;
        unsigned char after;
    } crowded;
    for (int i = 0; i < 200; i++) {
        if (MYTHREAD == 0)
            crowded.field++;
        if (IS_LAST)
            crowded.before++, crowded.after++;
    }
    upc_barrier;
    CHECK(crowded.before == 200 && crowded.field == 200 && crowded.after == 200);
}

static void a_struct_may_exceed_the_stack(void)
{
    static shared struct huge {
        char bytes[9 << 20];
        unsigned last : 4;
    } first, second;
    static strict shared struct huge third;
    static struct huge mine;
    if (!IS_LAST)
        return;
    mine.bytes[12345] = 6;
    first = mine;
    first.last = 9;
    second = first;
    second.last++;
    third = second;
    mine = third;
    CHECK(mine.bytes[12345] == 6 && mine.last == 10 && first.last == 9);
}

#pragma GCC diagnostic ignored "-Wmissing-braces"

static shared int target;

static void omitted_braces_keep_the_members_in_place(void)
{
    static struct link {
        shared int *to;
        int number;
    } set[] = {&target, 1, &target, 2}, unset[] = {NULL, 3, NULL, 4};
    struct link local[2] = {NULL, 5, NULL, 6};
    struct {
        shared int *both[2];
        int number;
    } pair = {NULL, NULL, 7};
    CHECK(sizeof set == sizeof local && sizeof unset == sizeof local);
    CHECK(set[0].number == 1 && set[1].to == &target && set[1].number == 2);
    CHECK(unset[0].number == 3 && unset[1].to == NULL && unset[1].number == 4);
    CHECK(local[0].number == 5 && local[1].to == NULL && local[1].number == 6);
    CHECK(pair.both[1] == NULL && pair.number == 7);
}

int main(void)
{
    omitted_braces_keep_the_members_in_place();
    members_are_read_and_written();
    packed_members_may_be_unaligned();
    bit_fields_wrap();
    a_bit_field_spares_its_neighbours();
    a_struct_may_exceed_the_stack();
}
