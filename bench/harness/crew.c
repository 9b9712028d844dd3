#include "crew.h"

#include "clock.h"
#include "serve.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct member {
    pthread_t thread;
    int number;
    bool rallies;
    void (*task)(int member);
    uint64_t start, end;
} member;

static atomic_int absent;

/* A hypervisor may run two virtual cores on one real one for a while after they were idle, and then
 * nothing contends. So the first two members rally until they are seen to run at once. */
enum { RALLY = 2000, FAST_RALLY_NS = 2 * 1000 * 1000, PATIENCE_NS = 2000 * 1000 * 1000 };

static atomic_int ball;

static void rally(int number)
{
    enum { SERVED = 1, OVER };
    if (number == 1) {
        for (int seen; (seen = ball) != OVER;)
            if (seen == SERVED)
                ball = 0;
        return;
    }
    uint64_t give_up = clock_now() + PATIENCE_NS, start = 0;
    for (int returns = 0; returns < RALLY && (returns > 0 || (start = clock_now()) < give_up);) {
        for (ball = SERVED; ball == SERVED;) {}
        returns = clock_now() - start < FAST_RALLY_NS ? returns + 1 : 0;
    }
    ball = OVER;
}

static void *take_part(void *context)
{
    member *self = context;
    serve_pin(self->number);
    if (self->rallies)
        rally(self->number);
    for (absent--; absent > 0;)
        sched_yield();
    self->start = clock_now();
    self->task(self->number);
    self->end = clock_now();
    return NULL;
}

double crew_run(int size, void (*task)(int member))
{
    member members[CREW_LARGEST];
    absent = size;
    ball = 0;
    for (int i = 0; i < size; i++) {
        members[i] = (member){.number = i, .rallies = i < 2 && size > 1, .task = task};
        if (pthread_create(&members[i].thread, NULL, take_part, &members[i]) != 0)
            errx(1, "cannot create a thread");
    }
    uint64_t start = UINT64_MAX, end = 0;
    for (int i = 0; i < size; i++) {
        pthread_join(members[i].thread, NULL);
        start = members[i].start < start ? members[i].start : start;
        end = members[i].end > end ? members[i].end : end;
    }
    return (double)(end - start) * 1e-9;
}
