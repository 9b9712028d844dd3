/* Locks in global memory: a ticket lock that knows its holder. Each step runs on the lock's host,
 * for a thread there or by a RECORD_LOCK from another: a lock_step with a ticket in its high half,
 * and an identity.
 *
 * Only the thread whose ticket is served becomes the holder, and that is checked on the lock's
 * host, so a false wake-up only costs another wait. Every step first completes the rank's
 * operations, so the next holder sees the last one's, on whichever host they were. */
#include "sync/lock.h"

#include "base/pending.h"
#include "base/status.h"
#include "base/ticket.h"
#include "memory/types.h"
#include "memory/window.h"
#include "net/net.h"
#include "observe/awaiting.h"
#include "sync/futex.h"

#include <upland/access.h>
#include <upland/sync.h>

#include <assert.h>
#include <stdalign.h>

typedef struct lock_words {
    ticket_lock tickets;
    /* The holder's identity, or 0. It is written only for the holder, so a thread that reads its
     * own identity here holds the lock, whatever the memory order. */
    _Atomic uint64_t holder;
} lock_words;

static_assert(sizeof(lock_words) <= sizeof(upl_lock_state), "a lock must fit its public type");

typedef enum lock_step {
    LOCK_DRAW,   /* answers with one of the two below, or with the ticket to wait for */
    LOCK_HOLD,   /* answers with the first below, or with the ticket if its turn has not come */
    LOCK_TRY,    /* answers with one of the two below, or with 0 */
    LOCK_RELEASE /* answers with the holder, and does nothing if that is another */
} lock_step;

#define ANSWER_TAKEN (UINT64_C(1) << 32)
#define ANSWER_HELD_ALREADY (UINT64_C(2) << 32)

/* The rank in the high half, and in the low half a number that no other of its threads has had. */
static uint64_t own_identity(void)
{
    static _Atomic uint32_t threads;
    static UPL_IMPL_THREAD_LOCAL uint64_t mine;
    if (mine == 0)
        mine = (uint64_t)upl_impl_job.rank << 32 | ++threads;
    return mine;
}

static upl_ptr serving_of(upl_ptr lock)
{
    return upl_ptr_add_bytes(lock, offsetof(lock_words, tickets.serving));
}

/* Once it has passed the lock on, the next holder may free it. Only its address is used after that.
 */
ALWAYS_INLINE uint64_t take_step(futex_state *futexes, upl_ptr lock, lock_words *words,
                                 lock_step step, uint32_t ticket, uint64_t identity)
{
    /* Drawing comes first, or the line would be fetched twice: to read, and then to write. */
    const bool is_served = step == LOCK_DRAW && ticket_draw(&words->tickets, &ticket);
    uint64_t holder = atomic_load_explicit(&words->holder, memory_order_relaxed);
    if (step == LOCK_RELEASE) {
        if (holder == identity) {
            atomic_store_explicit(&words->holder, 0, memory_order_relaxed);
            global_futex_wake_ticket(futexes, serving_of(lock),
                                     ticket_pass_on(&words->tickets, futex_key(lock)));
        }
        return holder;
    }
    if (holder == identity)
        return ANSWER_HELD_ALREADY;
    /* The load acquires for a holder on another host, whose accesses this rank will make. */
    if ((step == LOCK_HOLD && atomic_load(&words->tickets.serving) != ticket) ||
        (step == LOCK_DRAW && !is_served) ||
        (step == LOCK_TRY && !ticket_try_acquire(&words->tickets)))
        return ticket;
    atomic_store_explicit(&words->holder, identity, memory_order_relaxed);
    return ANSWER_TAKEN;
}

static upl_status handle_step(void *futexes, const net_record *request)
{
    uint64_t step = request->arguments[0], identity = request->arguments[1];
    void *words = NULL;
    TRY(window_locate("its lock", request->at, sizeof(upl_lock_state), alignof(upl_lock_state),
                      &words));
    if ((uint32_t)step > LOCK_RELEASE)
        return record_refuse(request, "is an unknown step of a lock");
    record_answer(request, take_step(futexes, request->at, words, (lock_step)(uint32_t)step,
                                     (uint32_t)(step >> 32), identity));
    return UPL_OK;
}

void locks_start(job_state *job)
{
    net_register_record(
        job->net, RECORD_LOCK,
        (record_handler){handle_step, job->futexes, .shape = {2, sizeof(uint64_t)}});
}

/* NULL if it is on another host. */
ALWAYS_INLINE lock_words *find_lock(const char *call, upl_ptr lock)
{
    pending_complete();
    const upl_ptr last_word = upl_ptr_add_bytes(lock, sizeof(upl_lock_state) - sizeof(uint64_t));
    void *first, *last;
    if (window_has_word(lock, sizeof(uint64_t), &first) &&
        window_has_word(last_word, sizeof(uint64_t), &last))
        return first;
    return window_require(call, lock, sizeof(upl_lock_state), alignof(upl_lock_state));
}

ALWAYS_INLINE uint64_t ask(const char *call, upl_ptr lock, lock_words *words, lock_step step,
                           uint64_t ticket)
{
    uint64_t answer =
        words ? take_step(this_job.futexes, lock, words, step, (uint32_t)ticket, own_identity())
              : net_call(this_job.net, RECORD_LOCK, lock, 2, ticket << 32 | step, own_identity());
    if (step != LOCK_RELEASE && answer == ANSWER_HELD_ALREADY)
        fatal("%s: this thread already holds the lock at %s; unlock it first", call,
              pointer_phrase(lock).text);
    upl_impl_fence_unless_x86();
    return answer;
}

static bool describe_wait(void *object, wait_description *out)
{
    upl_ptr lock = *(const upl_ptr *)object;
    uint64_t holder =
        upl_get_u64(upl_ptr_add_bytes(lock, offsetof(lock_words, holder)), UPL_RELAXED);
    out->what = phrase_of("for the lock at %s%s", pointer_phrase(lock).text,
                          holder ? phrase_of(", held by rank %d", (int)(holder >> 32)).text : "");
    return true;
}

void upl_lock(upl_ptr lock)
{
    awaiting_require_allowed(__func__);
    pending_pause();
    lock_words *words = find_lock(__func__, lock);
    uint64_t ticket = ask(__func__, lock, words, LOCK_DRAW, 0);
    if (ticket == ANSWER_TAKEN)
        return;
    AWAITING(AWAITED_LOCK, describe_wait, &lock);
    do { /* a wake-up may be a late one, from a freed lock that was at this address */
        if (words)
            ticket_await(&words->tickets, futex_key(lock), (uint32_t)ticket);
        else
            global_futex_wait_for_ticket(this_job.futexes, serving_of(lock), (uint32_t)ticket);
    } while (ask(__func__, lock, words, LOCK_HOLD, ticket) != ANSWER_TAKEN);
}

bool upl_try_lock(upl_ptr lock)
{
    pending_pause();
    return ask(__func__, lock, find_lock(__func__, lock), LOCK_TRY, 0) == ANSWER_TAKEN;
}

void upl_unlock(upl_ptr lock)
{
    uint64_t holder = ask(__func__, lock, find_lock(__func__, lock), LOCK_RELEASE, 0);
    if (holder != own_identity())
        fatal("upl_unlock: this thread does not hold the lock at %s; %s does",
              pointer_phrase(lock).text,
              holder ? phrase_of("a thread of rank %d", (int)(holder >> 32)).text : "nobody");
}
