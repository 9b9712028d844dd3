#include "observe/crash.h"

#include "base/clock.h"
#include "base/destructor.h"
#include "base/face.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/spawn.h"
#include "base/status.h"
#include "base/wait.h"
#include "observe/backtrace.h"
#include "observe/sample.h"
#include "observe/signal_stack.h"
#include "observe/site.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    STEP_SECONDS = 5, /* for each step of a report */
    NAP_NS = 20 * 1000 * 1000,
    NEAR_STACK_POINTER = 4096
};

/* For whoever has the report lock to finish. */
#define PATIENCE_NS (UINT64_C(6) * STEP_SECONDS * NS_PER_SECOND)

/* For a launcher to end a job whose rank has died. Open MPI may take two seconds. */
#define DEFERENCE_NS (UINT64_C(3) * NS_PER_SECOND)

/* strsignal may allocate. */
static const char *const causes[] = {[SIGSEGV] = "segmentation fault",
                                     [SIGBUS] = "bus error",
                                     [SIGFPE] = "arithmetic error",
                                     [SIGILL] = "illegal instruction",
                                     [SIGABRT] = "aborted"};

/* Written while joining. A forked child is not the member, and is left alone. */
static int own_rank;
static pid_t member;
static uint64_t waits_for_debugger;
static signal_stack *joiners_stack;
static atomic_bool is_started; /* releases those */

/* The report lock. A thread wins it in two steps, each a compare-and-swap from 0: its process's
 * `reporter`, then the host's word. Neither is ever cleared, so a host has at most one report. A
 * loser waits, for a bounded time, until the winner's process has gone or has changed the word. */

static _Atomic pid_t own_lock, *_Atomic lock_word = &own_lock; /* a process */
static _Atomic pid_t reporter;  /* this process's first thread to want it */
static atomic_bool has_crashed; /* that thread */
static atomic_bool job_is_over;

void crash_share_lock(_Atomic pid_t *word)
{
    lock_word = word ? word : &own_lock;
}

/* Returns false once another has reported. */
static bool take_lock(bool is_crash)
{
    pid_t holder = 0;
    uint64_t deadline = waits_for_debugger ? WAIT_FOREVER : clock_now() + PATIENCE_NS;
    if (!atomic_compare_exchange_strong(&reporter, &(pid_t){0}, gettid())) {
        while (clock_now() < deadline)
            wait_nap(NS_PER_SECOND);
        return false;
    }
    has_crashed = is_crash;
    if (atomic_compare_exchange_strong(lock_word, &holder, member))
        return true;
    while (*lock_word == holder && kill(holder, 0) == 0 && !job_is_over && clock_now() < deadline)
        wait_nap(NAP_NS);
    return false;
}

/* Another thread's exit would hide the crash or the error. */
static void yield_to_reporter(void)
{
    while (reporter != 0 && reporter != gettid() && getpid() == member)
        pause();
}
LAST_DESTRUCTOR(yield_to_reporter);

void crash_before_exit(void)
{
    if (has_crashed && getpid() == member) {
        job_is_over = true;
        yield_to_reporter();
    }
}

/* Aborts that may follow from another rank's end */

static bool (*_Atomic network_test)(void);

void crash_watch_network(bool (*is_in_network)(void))
{
    network_test = is_in_network;
}

static bool is_networks_abort(int number)
{
    bool (*is_in_network)(void) = network_test;
    return number == SIGABRT && is_in_network && is_in_network();
}

/* The debugger */

static bool is_traced(void)
{
    char text[512] = "";
    int file = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    bool was_read = read(file, text, sizeof text - 1) > 0;
    close(file);
    return was_read && !strstr(text, "\nTracerPid:\t0\n");
}

static void write_out(const char *text)
{
    for (ssize_t count; *text && (count = write(STDERR_FILENO, text, strlen(text))) > 0;)
        text += count;
}

static void await_debugger(void)
{
    struct utsname host;
    char text[256];
    uname(&host);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* Yama would admit only this process's ancestors */
    bool has_main = access("/proc/self/exe", F_OK) == 0; /* gdb refuses a thread that has exited */
    snprintf(text, sizeof text,
             "upland: %s %d waits for a debugger; on %s, run: gdb -p %d -ex continue\n",
             face_term("rank"), own_rank, host.nodename, has_main ? member : gettid());
    write_out(text);
    while (!is_traced() && !job_is_over)
        wait_nap(NAP_NS);
}

/* Errors */

typedef struct search {
    call_trace calls;
    phrase found;
} search;

static void *search_for_line(void *context)
{
    search *self = context;
    self->found = call_trace_phrase(&self->calls);
    return NULL;
}

/* The caller's stack may be too small to run addr2line from, so another thread does. */
static const char *with_callers_line(const char *message)
{
    static search line;
    static char text[STATUS_MESSAGE_SIZE + sizeof ", at " + sizeof(phrase)];
    pthread_t thread;
    const struct timespec limit = {.tv_sec = time(NULL) + STEP_SECONDS};
    line.calls = call_trace_here();
    if (spawn_thread(&thread, 0, search_for_line, &line) != 0 ||
        pthread_timedjoin_np(thread, NULL, &limit) != 0)
        return message;
    const char *colon = strrchr(line.found.text, ':');
    if (!colon || colon[1] < '1' || colon[1] > '9' || strstr(message, line.found.text))
        return message;
    snprintf(text, sizeof text, "%s, at %s", message, line.found.text);
    return text;
}

const char *crash_before_end(int exit_status, const char *message, bool is_callers_fault)
{
    if (!is_started || getpid() != member || !take_lock(false))
        return message;
    /* A thread that waits also does others' work, and meets their faults. */
    if (is_callers_fault && wait_current != &wait_unobserved)
        message = with_callers_line(message);
    if (waits_for_debugger && exit_status != 0) {
        status_print(message);
        await_debugger();
        signal(SIGTRAP, SIG_IGN); /* a debugger stops at it even so */
        raise(SIGTRAP);
    }
    return message;
}

/* The report. Only the reporter uses this state. */

static struct {
    int number;
    const siginfo_t *info; /* NULL if unknown, and then so is `context` */
    ucontext_t *context;
    int timer; /* sends the same signal again; -1 if there is none */
    sigjmp_buf *volatile escape;
    backtrace_frames frames;
    char text[16 * KIB];
    size_t heading;
} crash;

#ifdef __x86_64__
#define STACK_POINTER(context) (context)->uc_mcontext.gregs[REG_RSP]
#else
#define STACK_POINTER(context) (context)->uc_mcontext.sp
#endif

static bool has_address(void)
{
    return crash.info && crash.info->si_code > 0 && crash.info->si_code != SI_KERNEL &&
           (crash.number == SIGSEGV || crash.number == SIGBUS);
}

static phrase detail(void)
{
    if (crash.info && crash.info->si_code == SI_USER && crash.info->si_pid != member)
        return phrase_of(", by a signal from process %d", crash.info->si_pid);
    if (is_networks_abort(crash.number))
        return phrase_of(" in the network's library; if another rank has ended, that may be why");
    if (!has_address())
        return (phrase){""};
    uintptr_t address = (uintptr_t)crash.info->si_addr;
    uintptr_t distance = address - (uintptr_t)STACK_POINTER(crash.context) + NEAR_STACK_POINTER;
    return phrase_of(" at address 0x%" PRIxPTR "%s", address,
                     distance < 2 * NEAR_STACK_POINTER ? ", probably a stack overflow" : "");
}

static void write_heading(void)
{
    struct utsname host;
    char thread[16] = "";
    uname(&host);
    prctl(PR_GET_NAME, thread);
    crash.heading =
        (size_t)snprintf(crash.text, sizeof crash.text, "upland: %s %d crashed on %s%s: %s%s\n",
                         face_term("rank"), own_rank, host.nodename,
                         gettid() == member ? "" : phrase_of(", in thread \"%s\"", thread).text,
                         causes[crash.number], detail().text);
}

/* No unwinder gets past a call through a bad pointer, so this goes back into the call. */
static void undo_call(mcontext_t *machine)
{
#ifdef __x86_64__
    machine->gregs[REG_RIP] = *(const greg_t *)machine->gregs[REG_RSP] - 1;
    machine->gregs[REG_RSP] += (greg_t)sizeof(greg_t);
#else
    machine->pc = machine->regs[30] - 4;
#endif
}

static void unwind(void)
{
    if (has_address() && (uintptr_t)crash.info->si_addr == sample_interrupted(crash.context))
        undo_call(&crash.context->uc_mcontext);
    crash.frames.interrupted = crash.context ? sample_interrupted(crash.context) : 0;
    backtrace(crash.frames.addresses, BACKTRACE_DEPTH);
}

static void describe(bool names)
{
    backtrace_describe(&crash.frames, names, crash.text + crash.heading,
                       sizeof crash.text - crash.heading);
}

static void name_calls(void)
{
    describe(true);
}

static void list_addresses(void)
{
    describe(false);
}

/* In one piece, so that two hosts' reports do not mix. */
static void print(void)
{
    write_out(crash.text);
}

/* It will signal the calling thread. libc's timer_create allocates in older versions. */
static int make_timer(int number)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number};
    event._sigev_un._tid = gettid();
    int timer;
    return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 ? timer : -1;
}

static void set_timer(int timer, time_t seconds)
{
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value = {seconds, 0}}, NULL);
}

static void change_mask(int how, int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(how, &set, NULL);
}

/* The process is damaged, so any step may fault or hang. Either brings the handler back here. */
static bool attempt(void (*step)(void))
{
    sigjmp_buf escape;
    volatile bool has_finished = false;
    if (sigsetjmp(escape, true) == 0) {
        crash.escape = &escape;
        set_timer(crash.timer, STEP_SECONDS);
        step();
        has_finished = true;
    }
    set_timer(crash.timer, 0);
    crash.escape = NULL;
    return has_finished;
}

/* The crash may have come of having none left. */
static void allow_all_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void report(void)
{
    allow_all_descriptors();
    write_heading();
    mcontext_t machine;
    if (crash.context)
        machine = crash.context->uc_mcontext;
    attempt(unwind);
    if (crash.context)
        crash.context->uc_mcontext = machine;
    if (!attempt(name_calls))
        attempt(list_addresses);
    attempt(print);
}

/* The handler */

/* It asks the kernel, since ThreadSanitizer's sigaction hides that sanitizer's own handlers. */
static bool is_default(int number)
{
    uint64_t action[4] = {0}; /* the handler comes first */
    return syscall(SYS_rt_sigaction, number, NULL, action, sizeof(uint64_t)) == 0 && *action == 0;
}

static void on_crash(int number, siginfo_t *info, void *context);

static void handle(int number, struct sigaction *replaced)
{
    struct sigaction ours = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&ours.sa_mask);
    sigaction(number, &ours, replaced);
}

/* The report's own faults must not reach the program's handlers. */
static void report_shielded(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS};
    struct sigaction programs[COUNT_OF(faults)];
    change_mask(SIG_UNBLOCK, crash.number);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        handle(faults[i], &programs[i]);
        change_mask(SIG_UNBLOCK, faults[i]);
    }
    report();
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &programs[i], NULL);
}

static void report_crash(void)
{
    /* Neither a closed pipe nor a launcher that is ending the job may change the cause of death. */
    bool defers_termination = is_default(SIGTERM);
    signal(SIGPIPE, SIG_IGN);
    if (defers_termination)
        signal(SIGTERM, SIG_IGN);
    report_shielded();
    if (waits_for_debugger) {
        if (defers_termination)
            signal(SIGTERM, SIG_DFL);
        change_mask(SIG_UNBLOCK, SIGTERM);
        change_mask(SIG_UNBLOCK, SIGINT);
        change_mask(SIG_UNBLOCK, SIGHUP);
        await_debugger();
    }
}

/* Returns if nothing ends the job. It does not yet want the report lock, which would keep the
 * rank's other threads, and the host's other ranks, from passing an ending on. */
static void defer_to_other_ranks(void)
{
    if (is_default(SIGTERM))
        change_mask(SIG_UNBLOCK, SIGTERM);
    for (uint64_t end = clock_now() + DEFERENCE_NS; clock_now() < end;)
        wait_nap(NAP_NS);
    change_mask(SIG_BLOCK, SIGTERM);
}

static void (*_Atomic last_step)(void);

void crash_set_last_step(void (*step)(void))
{
    last_step = step;
}

/* On return a fault recurs, and any other signal is pending, so the core is as it would have been.
 * A program that puts this handler back with signal() leaves it without its last two arguments. */
static void on_crash(int number, siginfo_t *info, void *context)
{
    struct sigaction current;
    bool has_facts =
        sigaction(number, NULL, &current) == 0 && current.sa_flags & SA_SIGINFO && info && context;
    bool is_member = getpid() == member, is_again = reporter == gettid();
    if (is_member && is_again && crash.escape)
        siglongjmp(*crash.escape, 1);
    if (is_member && !is_again && is_networks_abort(number))
        defer_to_other_ranks();
    bool reports = is_member && !is_again && take_lock(true);
    int timer = make_timer(number);
    if (reports) {
        crash.number = number;
        crash.timer = timer;
        crash.info = has_facts ? info : NULL;
        crash.context = has_facts ? context : NULL;
        report_crash();
    }
    change_mask(SIG_BLOCK, number);
    signal(number, SIG_DFL);
    if (last_step)
        last_step();
    if (!has_facts || info->si_code <= 0)
        raise(number);
    set_timer(timer, 1); /* in case the fault does not recur */
}

upl_status crash_start(int rank)
{
    TRY(setting_read(SETTING_WAIT_FOR_DEBUGGER, &waits_for_debugger));
    if (!(joiners_stack = signal_stack_create()))
        return status_fail(UPL_ERR_MEMORY, "upl_init: cannot map a signal stack: %s; see ulimit -v",
                           strerror(errno));
    own_rank = rank;
    member = getpid();
    is_started = true;
    signal_stack_lend(joiners_stack);
    for (int number = 1; number < (int)COUNT_OF(causes); number++)
        if (causes[number] && is_default(number))
            handle(number, NULL);
    return UPL_OK;
}

void crash_prepare(void)
{
    backtrace(&(void *){NULL}, 1);
}

void crash_stop(void)
{
    struct sigaction action;
    for (int number = 1; number < (int)COUNT_OF(causes); number++)
        if (causes[number] && sigaction(number, NULL, &action) == 0 &&
            action.sa_sigaction == on_crash)
            signal(number, SIG_DFL);
    if (joiners_stack)
        signal_stack_destroy(joiners_stack);
    is_started = false;
}
