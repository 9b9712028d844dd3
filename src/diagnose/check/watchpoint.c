/* By perf_event_open(2), whose events can raise SIGTRAP since Linux 5.13. */
#include "diagnose/check/watchpoint.h"

#include "base/cancel.h"
#include "observe/sample.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIGNAL_CODE_PERF = 6 }; /* TRAP_PERF, which glibc does not name */

typedef struct code_range {
    uintptr_t first, end;
    const struct code_range *next;
} code_range;

/* Both belong to the process. The list only grows, from before the job begins. */
static const code_range *_Atomic unoptimised_code;
static watchpoint_handler *_Atomic on_hit;

/* Called by a constructor in <upland/impl/checked.h>. */
__attribute__((visibility("default"))) void upl_impl_note_unoptimised(const void *first,
                                                                      const void *end);
void upl_impl_note_unoptimised(const void *first, const void *end)
{
    code_range *added = malloc(sizeof *added);
    if (added) {
        *added = (code_range){(uintptr_t)first, (uintptr_t)end, unoptimised_code};
        unoptimised_code = added; /* the loader runs one constructor at a time */
    }
}

bool watchpoints_are_useful(void)
{
    return unoptimised_code != NULL;
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    if (info->si_code != SIGNAL_CODE_PERF) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    int callers_errno = errno;
    uintptr_t next = sample_interrupted(context);
    for (const code_range *each = unoptimised_code; each; each = each->next)
        if (each->first < next && next <= each->end)
            on_hit(next, info->si_addr);
    errno = callers_errno;
}

static bool take_signal(void)
{
    sigset_t blocked;
    struct sigaction current, ours = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    if (pthread_sigmask(SIG_BLOCK, NULL, &blocked) != 0 || sigismember(&blocked, SIGTRAP) ||
        sigaction(SIGTRAP, NULL, &current) != 0)
        return false;
    return current.sa_sigaction == on_trap ||
           (current.sa_handler == SIG_DFL && sigaction(SIGTRAP, &ours, NULL) == 0);
}

/* Returns a descriptor, or -1. */
static int open_event(uintptr_t address, size_t length)
{
#ifdef PERF_ATTR_SIZE_VER7
    const struct perf_event_attr event = {.type = PERF_TYPE_BREAKPOINT,
                                          .size = sizeof event,
                                          .sample_period = 1,
                                          .exclude_kernel = true,
                                          .exclude_hv = true,
                                          .remove_on_exec = true,
                                          .sigtrap = true,
                                          .bp_type = HW_BREAKPOINT_RW,
                                          .bp_addr = address,
                                          .bp_len = length};
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
#else
    (void)address, (void)length;
    return -1;
#endif
}

watchpoint watchpoint_set(const void *start, size_t bytes, bool at_end, watchpoint_handler *hit)
{
    uintptr_t edge = (uintptr_t)start + (at_end ? bytes : 0);
    size_t length = 8;
    while (length > bytes || edge % length != 0)
        length /= 2;
    on_hit = hit;
    int callers_errno = errno;
    int descriptor = take_signal() ? open_event(at_end ? edge - length : edge, length) : -1;
    errno = callers_errno;
    return (watchpoint){descriptor + 1};
}

/* Closing is not enough, since a forked child may have the descriptor. */
void watchpoint_clear(watchpoint *self)
{
    if (self->successor == 0)
        return;
    DEFER_CANCELLATION();
    ioctl(self->successor - 1, PERF_EVENT_IOC_DISABLE, 0);
    close(self->successor - 1);
    self->successor = 0;
}
