#include "base/readable.h"

#include "base/numbers.h"

#include <upland/impl/core.h>

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

bool is_under_valgrind(void)
{
    static _Atomic enum { UNKNOWN, NO, YES } answer; /* threads that race find the same */
    if (answer == UNKNOWN) {
        const char *preloaded = getenv("LD_PRELOAD");
        answer = preloaded && strstr(preloaded, "vgpreload") ? YES : NO;
    }
    return answer == YES;
}

void readable_forget(readable_pages *self)
{
    if (self->has_any)
        memset(self, 0, sizeof *self);
}

/* Moves the largest aligned word, and returns its size. */
UNSANITIZED static inline size_t move_word(void *to, const volatile void *from, size_t most)
{
    if (most >= 8 && (uintptr_t)from % 8 == 0)
        return memcpy(to, &(uint64_t){*(const volatile any_u64 *)from}, 8), 8;
    if (most >= 4 && (uintptr_t)from % 4 == 0)
        return memcpy(to, &(uint32_t){*(const volatile any_u32 *)from}, 4), 4;
    if (most >= 2 && (uintptr_t)from % 2 == 0)
        return memcpy(to, &(uint16_t){*(const volatile any_u16 *)from}, 2), 2;
    *(char *)to = *(const volatile char *)from;
    return 1;
}

UNSANITIZED void readable_copy_any(void *to, const void *from, size_t bytes)
{
    const char *source = from;
    for (size_t done = 0; done < bytes;) {
        for (upl_impl_value pair;
             bytes - done >= sizeof pair && (uintptr_t)(source + done) % sizeof pair == 0 &&
             upl_impl_try_load_wide(source + done, &pair);
             done += sizeof pair)
            memcpy((char *)to + done, &pair, sizeof pair);
        if (done < bytes)
            done += move_word((char *)to + done, source + done, bytes - done);
    }
}

/* A requeue of no waiters only compares a word, and fails with EFAULT if it cannot read that.
 * qemu-user passes it on, whereas it rejects rt_sigprocmask's bad `how` before it reads the set. */
static bool probe(uintptr_t page)
{
    return syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, page, 0) == 0 ||
           errno == EAGAIN;
}

/* Valgrind does not check this call's source, and takes what it writes to be defined. */
static bool copy_by_kernel(void *to, uintptr_t from, size_t bytes)
{
    const struct iovec target = {to, bytes}, source = {(void *)from, bytes};
    return process_vm_readv(getpid(), &target, 1, &source, 1, 0) == (ssize_t)bytes;
}

static bool probe_and_copy(readable_pages *known, void *to, const void *from, size_t bytes)
{
    const uintptr_t first = (uintptr_t)from, end = first + bytes;
    if (first < READABLE_PAGE || end < first)
        return false;
    if (is_under_valgrind())
        return copy_by_kernel(to, first, bytes);
    for (uintptr_t page = round_down(first, READABLE_PAGE); page < end; page += READABLE_PAGE) {
        if (!probe(page))
            return false;
        if (known) {
            *readable_entry(known, page) = page + READABLE_PAGE - 1;
            known->has_any = true;
        }
    }
    readable_copy(to, from, bytes);
    return true;
}

bool readable_try_copy_slowly(readable_pages *known, void *to, const void *from, size_t bytes)
{
    const int callers_errno = errno;
    const bool is_good = probe_and_copy(known, to, from, bytes);
    errno = callers_errno;
    if (!is_good)
        memset(to, 0, bytes);
    return is_good;
}
