/* The one way to wait: spin briefly, yield, then sleep on a futex. */
#ifndef BASE_WAIT_H
#define BASE_WAIT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Where waiters sleep, in private or shared memory. Zeroed is valid.
 *
 * A waiter counts itself in `sleepers` and then tests its condition; a waker makes the condition
 * true and then reads `sleepers`. With all four seq_cst, one side sees the other. A waker that sees
 * a sleeper advances `epoch`, so a waiter that tested too early cannot fall asleep on the old one.
 */
typedef struct wait_event {
    _Atomic uint32_t epoch;
    _Atomic uint32_t sleepers;
} wait_event;

/* A set of 32 channels. A wake-up reaches the sleepers whose set meets its own. */
typedef uint32_t wait_channels;
#define WAIT_ALL_CHANNELS UINT32_MAX

/* Must read shared state with seq_cst loads. */
typedef bool wait_condition(void *context);

void wait_until(wait_event *event, wait_channels channels, wait_condition *holds, void *context);

void wait_wake_sleepers(wait_event *event, wait_channels channels);

/* Call after making a condition true with a seq_cst write. */
static inline void wait_wake(wait_event *event, wait_channels channels)
{
    if (atomic_load(&event->sleepers) != 0)
        wait_wake_sleepers(event, channels);
}

/* Says that ranks share cores. Spinning would then only delay the rank that is awaited. */
void wait_set_crowded(bool crowded);

#endif
