/* A loop that reads another host often gets a copy, which must not hide a change for ever. */
#include "check.h"

#include <sched.h>
#include <upc.h>

enum { N = 600, ROUNDS = 5 };

static shared[N] int words[N * THREADS];
static shared int turns[THREADS];

static void set_own_words(int value)
{
    upc_barrier;
    for (int i = 0; i < N; i++)
        words[MYTHREAD * N + i] = value;
    turns[MYTHREAD] = 0;
    upc_barrier;
}

/* Thread 0 sets each pair of its words only once the last thread is about to wait for them. */
static void answer(void)
{
    for (int round = 1; round < ROUNDS; round++) {
        while (*(strict shared int *)&turns[0] < round)
            sched_yield(); /* to its host's progress thread */
        words[2 * round] = words[2 * round + 1] = 1;
    }
}

static void wait_for_one(void)
{
    for (int round = 1; round < ROUNDS; round++) {
        turns[0] = round;
        while (words[2 * round] == 0) {}
    }
}

static void wait_for_both(void)
{
    for (int round = 1; round < ROUNDS; round++) {
        turns[0] = round;
        for (int j = 0; words[2 * round + j] + words[2 * round + 1 - j] < 2; j = !j) {}
    }
}

static void wait_for_a_sum(void)
{
    for (int round = 1, sum = 0; round < ROUNDS; round += sum == 2 * round) {
        turns[0] = round;
        sum = 0;
        for (int i = 0; i < 16 * N; i++)
            sum += words[i * 77 % N] & (i < N);
    }
}

static int await_one(int round)
{
    turns[0] = round;
    while (words[2 * round] == 0) {}
    return 3;
}

static void wait_in_a_header(void)
{
    int sum = 0;
    for (int round = 1; round < ROUNDS; round++) {
        sum += words[N - round * round];
        for (int j = 0; j < await_one(round); j++)
            sum++;
    }
    CHECK(sum == 3 * (ROUNDS - 1));
}

static void play(void (*wait)(void))
{
    set_own_words(0);
    if (MYTHREAD == 0)
        answer();
    if (MYTHREAD == THREADS - 1)
        wait();
}

/* A computed goto runs no cleanup, so it could not close a nest. */
static void after_a_computed_goto(void)
{
    static void *volatile way_out;
    int first = NEIGHBOUR * N, sum = 0;
    way_out = &&out;
    set_own_words(0);
    for (int i = 0; i < N; i++) {
        sum += words[first + i * 77 % N];
        if (i == N - 2)
            goto *way_out;
    }
out:
    set_own_words(1);
    CHECK(sum == 0 && words[first + 77] == 1);
}

int main(void)
{
    CHECK(THREADS > 1);
    play(wait_for_one);
    play(wait_for_both);
    play(wait_for_a_sum);
    play(wait_in_a_header);
    after_a_computed_goto();
}
