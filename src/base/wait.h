/* The one way to wait: pause lazy evaluation, spin briefly, yield, then sleep on a futex. Until it
 * sleeps, it drives the network. */
#ifndef BASE_WAIT_H
#define BASE_WAIT_H

#include "base/cores.h"
#include "base/numbers.h"

#include <upland/impl/compiler.h>

#include <stdatomic.h>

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

/* Events for objects that have many waiters, each for a number of its own, such as a ticket. With
 * the channels, it tells an object's 32,768 consecutive numbers apart. Zeroed is valid. */
typedef struct wait_table {
    wait_event events[1024];
} wait_table;

typedef struct wait_slot {
    wait_event *event;
    wait_channels channel;
} wait_slot;

/* `key` stands for the object. */
static inline wait_slot wait_slot_of(wait_table *table, uint64_t key, uint64_t number)
{
    uint64_t index = hash_word(key) + number;
    return (wait_slot){&table->events[index % COUNT_OF(table->events)],
                       UINT32_C(1) << index / COUNT_OF(table->events) % 32};
}

/* Must read shared state with seq_cst loads. */
typedef bool wait_condition(void *context);

/* Deadlines are on clock_now. */
#define WAIT_FOREVER UINT64_MAX

void wait_until(wait_event *event, wait_channels channels, wait_condition *holds, void *context);

/* The same, but returns false if the deadline comes first. */
bool wait_until_by(wait_event *event, wait_channels channels, wait_condition *holds, void *context,
                   uint64_t deadline);

/* The same, for a wait that is known to be long: it goes straight to sleep. */
bool wait_asleep(wait_event *event, wait_channels channels, wait_condition *holds, void *context,
                 uint64_t deadline);

/* The same two, for a condition that may come to hold with no wake-up: the sleeper also tests it,
 * often at first and in the end every WAIT_POLL_NS. That leaves room, within a millisecond, for the
 * kernel's timer to be late. The caller of the first has just found it false. */
enum { WAIT_POLL_NS = 750 * 1000 };
bool wait_polling(wait_event *event, wait_channels channels, wait_condition *holds, void *context,
                  uint64_t deadline);
bool wait_asleep_polling(wait_event *event, wait_channels channels, wait_condition *holds,
                         void *context, uint64_t deadline);

/* Two forms of wait_until, for a caller that has just found the condition false. They do not test
 * it again at once, which would take its cache line from the thread that is about to write there.
 *
 * The first is for ranks that go through the same stages, such as barriers. `stage` is a hint: any
 * number that is the same for all that are in this one. See cores.h. The second is for a lock's
 * line, which its holder writes more than once. It first pauses for about as long as the thread's
 * latest such waits took, up to a fraction of a microsecond. */
void wait_in_stage(uint64_t stage, wait_event *event, wait_channels channels, wait_condition *holds,
                   void *context);
void wait_with_backoff(wait_event *event, wait_channels channels, wait_condition *holds,
                       void *context);

void wait_wake_sleepers(wait_event *event, wait_channels channels);

/* Call after making a condition true with a seq_cst write. */
static inline void wait_wake(wait_event *event, wait_channels channels)
{
    if (atomic_load(&event->sleepers) != 0)
        wait_wake_sleepers(event, channels);
}

/* The two halves of a wait, for objects that count their sleepers in a word of their own, in
 * private memory. The first returns whether the condition came to hold. The second sleeps if
 * `*word` is still `expected`, may return early, and returns false once the deadline has passed. */
bool wait_briefly(wait_condition *holds, void *context, uint64_t deadline);
bool wait_sleep(const _Atomic uint32_t *word, uint32_t expected, uint64_t deadline);

/* The first half, for a wait on other ranks. If each has a core, it lasts some milliseconds, as
 * wait_in_stage's does: a rank that is slow to wake keeps the others waiting in turn. */
bool wait_patiently(wait_condition *holds, void *context);

/* Wakes one thread in wait_sleep. It does not touch the word, which may have been freed. */
void wait_wake_one(const _Atomic uint32_t *word);

/* One step of a wait whose loop is the program's: drives the network, and lets others run. */
void wait_poll(void);

/* Spins for about this long. */
void wait_spin(uint64_t ns);

/* Sleeps for this long, and does nothing else. */
void wait_nap(uint64_t ns);

/* A futex, and the value at which to sleep on it. */
typedef struct futex_wait {
    const _Atomic uint32_t *word;
    int operation;
    uint32_t value;
    wait_channels channels;
    wait_condition *polled; /* NULL, or a condition that also ends the sleep */
    void *context;
    uint64_t since; /* when it began to be polled */
} futex_wait;

/* Returns false if it slept until the deadline, and any polled condition was false after that. */
bool wait_on_futex(const futex_wait *futex, uint64_t deadline);

/* Called before each of a thread's sleeps. It need not return. */
typedef struct wait_hook {
    void (*call)(void *context, const futex_wait *futex);
    void *context;
} wait_hook;

/* For the calling thread. */
void wait_set_hook(const wait_hook *hook);

/* Makes all that sleep on a futex's word test their conditions, and call their hooks, again. It
 * does not touch the word, which may be NULL or have been freed. */
void wait_disturb(const _Atomic uint32_t *word);

/* What a thread waits for, as far as this layer knows it. src/observe has the rest. */
typedef struct wait_subject {
    bool (*sleep)(const futex_wait *futex, uint64_t deadline); /* in the place of wait_on_futex */
} wait_subject;

/* The calling thread's, or NULL. Work that is done during a wait has the second in its place. */
extern UPL_IMPL_THREAD_LOCAL const wait_subject *wait_current;
extern const wait_subject wait_unobserved;

typedef struct wait_driver {
    bool (*drive)(void *context);     /* called again and again; says whether it found work */
    void (*hand_over)(void *context); /* called before sleeping */
    void *context;
} wait_driver;

/* A waiter may still use the one that this replaces, so neither it nor its context is freed. */
void wait_set_driver(const wait_driver *driver);
void wait_hand_over(void);

/* Says whether the calling thread's waits drive, and returns whether they did. A thread must not
 * drive while it is in line for a lock that the driver's work may need. */
bool wait_set_driving(bool driving);

/* Says that ranks share cores. Spinning would then mostly delay the rank that is awaited. */
void wait_set_crowded(bool crowded);

/* Gives wait_in_stage the table that the host's ranks share. */
void wait_set_cores(core_table *common);

/* Whether threads that compute have lately been found on a waiter's core, in a job with a driver
 * or by wait_polling. Waits then neither drive nor yield before they sleep. */
bool wait_is_contended(void);

#endif
