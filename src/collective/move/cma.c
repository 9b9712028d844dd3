#include "collective/move/cma.h"

#include "base/clock.h"
#include "base/readable.h"

#include <upland/job.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

enum { CHUNKS = 16, SMALLEST_CHUNK = 64 * 1024, LARGEST_CHUNK = 4 * 1024 * 1024 };

typedef ssize_t kernel_copy(pid_t, const struct iovec *, unsigned long, const struct iovec *,
                            unsigned long, unsigned long);

static bool copy(kernel_copy *how, pid_t other, uintptr_t here, uintptr_t there, size_t bytes)
{
    const int callers_errno = errno;
    const struct iovec near = {(void *)here, bytes}, far = {(void *)there, bytes};
    const bool is_whole = how(other, &near, 1, &far, 1, 0) == (ssize_t)bytes;
    errno = callers_errno;
    return is_whole;
}

static bool can_reach(const cma_process *other)
{
    uint64_t token;
    return copy(process_vm_readv, other->id, (uintptr_t)&token, other->token_address,
                sizeof token) &&
           token == other->token;
}

/* A seccomp filter may refuse a call by killing its caller. */
bool cma_process_start(cma_process *self)
{
    const int callers_errno = errno;
    const bool is_filtered = prctl(PR_GET_SECCOMP) != 0;
    errno = callers_errno;
    if (is_filtered)
        return false;
    *self = (cma_process){clock_now() << 20 ^ (uint64_t)upl_impl_job.rank, (uintptr_t)&self->token,
                          getpid()};
    return true;
}

void cma_show(cma_block *self, const cma_process *sender, const void *from, size_t bytes)
{
    const size_t chunk = smaller(round_up(bytes / CHUNKS + 1, SMALLEST_CHUNK), LARGEST_CHUNK);
    *self = (cma_block){.sender = {*sender, (uintptr_t)from},
                        .bytes = bytes,
                        .chunk_bytes = chunk,
                        .chunks = (uint32_t)((bytes - 1) / chunk + 1)};
}

bool cma_open(cma_block *self, const cma_process *receiver, void *to)
{
    if (!can_reach(&self->sender.process))
        return false;
    self->receiver = (cma_end){*receiver, (uintptr_t)to};
    /* Valgrind would not see the sender's writes, and would take those bytes to be undefined. */
    self->is_open = !is_under_valgrind();
    return true;
}

void cma_decline(cma_block *self)
{
    self->has_failed = true;
    self->counted = self->chunks;
}

/* No more than `chunks` claims succeed, so the two ends do not cross. */
static void copy_chunks(cma_block *self, kernel_copy *how, const cma_end *near, const cma_end *far,
                        bool from_front)
{
    for (uint32_t own = 0; self->claimed++ < self->chunks; own++) {
        const size_t start = (from_front ? own : self->chunks - 1 - own) * self->chunk_bytes;
        if (!self->has_failed &&
            !copy(how, far->process.id, near->buffer + start, far->buffer + start,
                  smaller(self->bytes - start, self->chunk_bytes)))
            self->has_failed = true;
        self->counted++;
    }
}

void cma_read(cma_block *self, bool from_front)
{
    copy_chunks(self, process_vm_readv, &self->receiver, &self->sender, from_front);
}

bool cma_write(cma_block *self, bool from_front)
{
    if (!can_reach(&self->receiver.process))
        return false;
    copy_chunks(self, process_vm_writev, &self->sender, &self->receiver, from_front);
    return true;
}
