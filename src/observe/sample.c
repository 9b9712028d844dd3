#include "observe/sample.h"

#include "base/clock.h"
#include "base/wait.h"

#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

enum { NAP_NS = 1000 * 1000 };

/* The id of the thread that is asked, until it takes up the question; then one of these. */
enum { NOBODY = 0, ANSWERING = -1, ANSWERED = -2 };
static _Atomic pid_t asked;
static call_stack answer; /* published by ANSWERED */

uintptr_t sample_interrupted(const void *context)
{
#ifdef __x86_64__
    return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
    return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.pc;
#endif
}

/* The thread may be within the loader's lock, which finding a site takes, so that is left to the
 * asker. */
static void on_question(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (atomic_compare_exchange_strong(&asked, &(pid_t){gettid()}, ANSWERING)) {
        int callers_errno = errno;
        answer.count = backtrace(answer.frames, CALL_STACK_DEPTH);
        answer.interrupted = sample_interrupted(context);
        errno = callers_errno;
        asked = ANSWERED;
    }
}

static bool is_answered(pid_t thread, uint64_t deadline)
{
    while (asked != ANSWERED && clock_now() < deadline)
        wait_nap(NAP_NS);
    atomic_compare_exchange_strong(&asked, &thread, NOBODY);
    return asked == ANSWERED;
}

trail sample_thread(pid_t thread, uint64_t deadline)
{
    const struct sigaction ours = {.sa_sigaction = on_question,
                                   .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction before, after;
    if (asked == ANSWERING || sigaction(SIGURG, NULL, &before) != 0 || before.sa_handler != SIG_DFL)
        return (trail){{0}};
    trail_here(); /* loads the unwinder, which a handler must not */
    asked = thread;
    sigaction(SIGURG, &ours, &before);
    bool has_answer = tgkill(getpid(), thread, SIGURG) == 0 && is_answered(thread, deadline);
    if (sigaction(SIGURG, &before, &after) == 0 && after.sa_sigaction != on_question)
        sigaction(SIGURG, &after, NULL); /* the program has just set its own */
    return has_answer ? trail_of(&answer) : (trail){{0}};
}
