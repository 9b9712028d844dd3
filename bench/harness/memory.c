/* Polling can miss a peak, and resident sizes count a shared page once for each process that has
 * touched it, which may be none. So this traces the job, and looks just before each system call
 * that can give memory back. It adds up peaks, even if they came at different times:
 *
 *     the blocks of all memfds  +  for each process, its other resident pages and its page tables
 */
#include "memory.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_TASKS = 256, MAX_MEMFDS = 64, SYSCALL_STOP = SIGTRAP | 0x80 };

typedef struct traced_task {
    pid_t id;
    uint64_t call; /* the latest system call that it entered */
    long peak;     /* private bytes, kept by a process's first thread */
} traced_task;

typedef struct traced_job {
    traced_task tasks[MAX_TASKS];
    int memfds[MAX_MEMFDS]; /* our own descriptors of the job's files */
    int task_count, memfd_count;
    long shared_peak;
} traced_job;

static traced_task *task_find(traced_job *job, pid_t id)
{
    for (int i = 0; i < job->task_count; i++)
        if (job->tasks[i].id == id)
            return &job->tasks[i];
    if (job->task_count == MAX_TASKS)
        errx(1, "cannot trace more than %d threads", MAX_TASKS);
    job->tasks[job->task_count].id = id;
    return &job->tasks[job->task_count++];
}

static int open_in_proc(pid_t id, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", id, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        err(1, "cannot open %s", path);
    return file;
}

static void watch_memfd(traced_job *job, pid_t id, int descriptor)
{
    if (job->memfd_count == MAX_MEMFDS)
        errx(1, "cannot watch more than %d memfds", MAX_MEMFDS);
    char name[32];
    snprintf(name, sizeof name, "fd/%d", descriptor);
    job->memfds[job->memfd_count++] = open_in_proc(id, name);
}

static void look_at_memfds(traced_job *job)
{
    long bytes = 0;
    for (int i = 0; i < job->memfd_count; i++) {
        struct stat file;
        if (fstat(job->memfds[i], &file) != 0)
            err(1, "fstat");
        bytes += file.st_blocks * S_BLKSIZE;
    }
    if (bytes > job->shared_peak)
        job->shared_peak = bytes;
}

static long field(const char *status, const char *name)
{
    const char *line = strstr(status, name);
    if (!line)
        errx(1, "a process's status has no %s", name);
    return strtol(line + strlen(name), NULL, 10);
}

static void look(traced_job *job, pid_t id)
{
    char status[8192] = "";
    int file = open_in_proc(id, "status");
    if (read(file, status, sizeof status - 1) < 0)
        err(1, "cannot read the status of process %d", id);
    close(file);

    traced_task *process = task_find(job, (pid_t)field(status, "Tgid:"));
    long kib = field(status, "RssAnon:") + field(status, "RssFile:") + field(status, "VmPTE:");
    if (kib * 1024 > process->peak)
        process->peak = kib * 1024;

    look_at_memfds(job);
    const long counter_error = 1 << 20; /* the kernel adds up resident pages lazily */
    if (field(status, "RssShmem:") * 1024 > job->shared_peak + counter_error)
        errx(1, "process %d has shared memory that is in no memfd, and would go uncounted", id);
}

static bool can_free_memory(uint64_t call)
{
    switch (call) {
    case SYS_brk:
    case SYS_execve:
    case SYS_exit:
    case SYS_exit_group:
    case SYS_fallocate:
    case SYS_ftruncate:
    case SYS_madvise:
    case SYS_mmap:
    case SYS_mremap:
    case SYS_munmap: return true;
    default: return false;
    }
}

static void at_system_call(traced_job *job, pid_t id)
{
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, id, sizeof info, &info) < 0)
        err(1, "ptrace");
    traced_task *task = task_find(job, id);
    if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
        task->call = info.entry.nr;
        if (can_free_memory(task->call))
            look(job, id);
    } else if (task->call == SYS_memfd_create && !info.exit.is_error) {
        watch_memfd(job, id, (int)info.exit.rval);
    }
}

/* Follows the process and its descendants until it ends, and returns its status. */
static int follow(traced_job *job, pid_t root)
{
    const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                         PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    for (;;) {
        int status;
        pid_t id = waitpid(-1, &status, __WALL);
        if (id < 0)
            err(1, "waitpid");
        if (!WIFSTOPPED(status)) {
            if (id == root)
                return status;
            continue;
        }
        long cause = WSTOPSIG(status);
        if (cause == SIGTRAP)
            ptrace(PTRACE_SETOPTIONS, id, NULL, options);
        if (cause == SYSCALL_STOP)
            at_system_call(job, id);
        bool from_tracing = cause == SYSCALL_STOP || cause == SIGTRAP || cause == SIGSTOP;
        ptrace(PTRACE_SYSCALL, id, NULL, from_tracing ? 0 : cause);
    }
}

double memory_peak(const char *command, process_output *output)
{
    traced_job job = {0};
    bench_process process = process_start(command, PROCESS_TRACED);
    process_check_status(&process, follow(&job, process.pid), 0);
    *output = process_drain(&process);

    long bytes = job.shared_peak;
    for (int i = 0; i < job.task_count; i++)
        bytes += job.tasks[i].peak;
    for (int i = 0; i < job.memfd_count; i++)
        close(job.memfds[i]);
    return (double)bytes;
}
