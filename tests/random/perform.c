/* Runs a rank's steps, and compares each result with the model's as soon as it is promised. */
#include "random/calls.h"
#include "support/threads.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { POLL_INTERVAL = 200 * 1000 }; /* nanoseconds */

typedef struct worker {
    struct performance *whole;
    step *first, *current;
    bool has_started_any; /* non-blocking access, since it last completed all */
} worker;

typedef struct performance {
    const program *program;
    const phase *phase;
    const step *fatal_step;
    mail_owner mail;
    pthread_barrier_t meeting;
    worker workers[MOST_THREADS];
} performance;

static void compare(const performance *self, const char *what, const void *found,
                    const void *expected, size_t bytes)
{
    const unsigned char *x = found, *y = expected;
    if (memcmp(x, y, bytes) == 0)
        return;
    size_t at = 0;
    while (x[at] == y[at])
        at++;
    upl_abort(1, "seed %" PRIu64 ", phase %d: byte %zu of %s is 0x%02x, and 0x%02x in the model",
              self->program->seed, self->phase->number, at, what, x[at], y[at]);
}

static void check(const worker *self, step *done)
{
    done->is_checked = true;
    if (done->result_bytes == 0)
        return;
    char what[128];
    snprintf(what, sizeof what, "a result (kind %d, completion %d, type %d, op 0x%x, %zu of %zu B)",
             done->kind, done->completion, done->type, done->op, done->list.count, done->size);
    compare(self->whole, what, done->results, done->expected, done->result_bytes);
}

/* Checks the steps so far that are asks, or those that are not. */
static void check_earlier(const worker *self, bool asks)
{
    for (step *each = self->first; each != self->current; each = each->next)
        if (!each->is_checked && (each->kind == STEP_ASK) == asks)
            check(self, each);
}

static void sync_handles(const worker *self, bool by_testing)
{
    for (step *each = self->first; each != self->current; each = each->next) {
        if (each->is_checked || !each->handles)
            continue;
        for (size_t i = each->list.count; i-- > 0;) {
            if (by_testing)
                AWAIT(upl_test(each->handles[i]));
            else
                upl_sync(each->handles[i]);
        }
        check(self, each);
    }
}

static void complete_all(worker *self, unsigned variant)
{
    switch (variant % 3) {
    case 0: upl_sync_pending(); break;
    case 1: upl_fence(); break;
    default: upl_get_u64(self->whole->program->memory, UPL_STRICT);
    }
    self->has_started_any = false;
    check_earlier(self, false);
}

/* Blocking operations need only happen before the other thread's. For the rest, one thread's call
 * completes both's. */
static void trade(worker *self)
{
    performance *whole = self->whole;
    worker *other = &whole->workers[1];
    pthread_barrier_wait(&whole->meeting);
    if (self != other && (self->has_started_any || other->has_started_any)) {
        complete_all(self, self->current->variant);
        check_earlier(other, false);
        other->has_started_any = false;
    }
    pthread_barrier_wait(&whole->meeting);
}

static bool wait_once(const step *wait, uint64_t timeout)
{
    const step_signal signal = wait->signal;
    const upl_wait_set set = {signal.word, 1, UPL_U64, UPL_EQ, .values = &signal.value};
    size_t index;
    switch (wait->variant % 4) {
    case 0: return upl_timed_wait_u64(signal.word, UPL_EQ, signal.value, timeout);
    case 1: return upl_wait_all(&set, timeout);
    case 2: return upl_wait_any(&set, timeout) == 0;
    default: return upl_wait_some(&set, &index, timeout) == 1;
    }
}

/* The signaller may be waiting for this rank to handle its mail. */
static void await(const performance *self, const step *wait)
{
    while (!wait_once(wait, self->phase->mail.teams > 0 ? POLL_INTERVAL : UPL_FOREVER))
        upl_mailbox_poll(self->mail.mailbox);
}

static void send_mail(const performance *self, const step *mail)
{
    const upl_mailbox box = self->mail.mailbox;
    for (size_t i = 0; i < mail->list.count; i++) {
        const int member = mail->members[i];
        const char *message = mail->a + i * mail->pitch;
        const size_t size = mail->list.indices[i];
        if (mail->kind == STEP_ASK && mail->completion == UPL_BLOCKING) {
            upl_mailbox_ask(box, member, message, size, (uint64_t *)mail->results + i);
        } else if (mail->kind == STEP_ASK) {
            upl_mailbox_ask_nbi(box, member, message, size, (uint64_t *)mail->results + i);
        } else if (self->phase->mail.options.is_varying && mail->variant % 2 == 0) {
            memcpy(upl_mailbox_reserve(box, member, mail->pitch), message, size);
            upl_mailbox_commit(box, member, size);
        } else {
            upl_mailbox_send(box, member, message, size);
        }
    }
}

static void sync_mail(const worker *self)
{
    if (self->whole->phase->mail.teams > 0)
        upl_mailbox_sync(self->whole->mail.mailbox);
    check_earlier(self, true);
}

static void perform(worker *self, step *next)
{
    const performance *whole = self->whole;
    switch (next->kind) {
    case STEP_SIGNAL: upl_signal(next->signal.word, next->signal.op, next->signal.value); break;
    case STEP_WAIT: await(whole, next); break;
    case STEP_SEND:
    case STEP_ASK: send_mail(whole, next); break;
    case STEP_SYNC_HANDLES: sync_handles(self, next->variant % 2); break;
    case STEP_SYNC_MAIL: sync_mail(self); break;
    case STEP_COMPLETE_ALL: complete_all(self, next->variant); break;
    case STEP_TRADE: trade(self); break;
    default:
        call_access(next, whole->program->domains[next->type]);
        self->has_started_any |= next->completion != UPL_BLOCKING;
    }
    /* The reader should look before this thread's next call sends what the signal left behind. */
    if (next->kind != STEP_WAIT && !upl_ptr_is_null(next->signal.word))
        sched_yield();
    if (next->completion == UPL_BLOCKING || next->order == UPL_STRICT)
        check(self, next);
}

static void *work(void *context)
{
    worker *self = context;
    for (self->current = self->first; self->current; self->current = self->current->next) {
        if (self->current == self->whole->fatal_step)
            raise(SIGKILL);
        perform(self, self->current);
    }
    return NULL;
}

static const step *middle_of(const step *first)
{
    const step *middle = first;
    for (const step *ahead = first; ahead && ahead->next; ahead = ahead->next->next)
        middle = middle->next;
    return middle;
}

static void run_threads(performance *self)
{
    const int threads = self->phase->threads;
    pthread_t second;
    pthread_barrier_init(&self->meeting, NULL, MOST_THREADS);
    for (int i = 0; i < threads; i++)
        self->workers[i] = (worker){self, .first = self->phase->steps[i]};
    if (threads > 1 && pthread_create(&second, NULL, work, &self->workers[1]) != 0)
        upl_abort(1, "cannot start a thread");
    work(&self->workers[0]);
    if (threads > 1)
        pthread_join(second, NULL);
    pthread_barrier_destroy(&self->meeting);
}

void phase_perform(const program *self, const phase *current, bool dies)
{
    performance whole = {self, current, .fatal_step = dies ? middle_of(current->steps[0]) : NULL};
    if (current->mail.teams > 0)
        mail_open(&whole.mail, &current->mail);
    run_threads(&whole);
    if (current->mail.teams > 0) {
        upl_mailbox_quiet(whole.mail.mailbox);
        compare(&whole, "the mail's digests", &whole.mail.state,
                &current->expected_mail[upl_rank()], sizeof whole.mail.state);
        for (int i = 0; i < current->threads; i++)
            check_earlier(&whole.workers[i], true);
    }
    if (current->mail.teams != 1) /* the world's quiet is a barrier */
        upl_barrier();
    const upl_ptr own = upl_ptr_part(self->memory, upl_rank());
    compare(&whole, "the rank's memory", upl_local(own), model_at(self, own), self->part_size);
    for (int i = 0; i < current->threads; i++)
        check_earlier(&whole.workers[i], false);
    if (current->mail.teams > 0)
        mail_close(&whole.mail);
    upl_barrier();
}
