#include "base/readable.h"

#include "base/cancel.h"
#include "base/numbers.h"

#include <upland/impl/compiler.h>
#include <upland/impl/core.h>

#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

bool is_under_valgrind(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "vgpreload");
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

/* What needs no probe: the thread's stack above its frame, the executable's data, and the heap
 * below the break. A program that protects pages of those must not leave pointers to them for
 * upcc's loops to read early. Each thread finds out for itself. */

typedef struct address_range {
    uintptr_t begin, end;
} address_range;

typedef struct sure_memory {
    bool is_surveyed, is_under_valgrind;
    address_range stack, data;
    uintptr_t heap_begin; /* all from here to the break is mapped */
} sure_memory;

static UPL_IMPL_THREAD_LOCAL sure_memory own_sure;

/* The executable comes first. */
static int find_data(struct dl_phdr_info *module, size_t size, void *found)
{
    (void)size;
    for (const ElfW(Phdr) *each = module->dlpi_phdr; each < module->dlpi_phdr + module->dlpi_phnum;
         each++) {
        const uintptr_t begin = module->dlpi_addr + each->p_vaddr;
        if (each->p_type == PT_LOAD && (each->p_flags & PF_W))
            *(address_range *)found = (address_range){begin, begin + each->p_memsz};
    }
    return 1;
}

static void survey(sure_memory *self)
{
    DEFER_CANCELLATION();
    *self = (sure_memory){true, is_under_valgrind(), .heap_begin = UINTPTR_MAX};
    if (self->is_under_valgrind)
        return;
    dl_iterate_phdr(find_data, &self->data);
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    void *stack;
    size_t bytes;
    if (pthread_attr_getstack(&attributes, &stack, &bytes) == 0)
        self->stack = (address_range){(uintptr_t)stack, (uintptr_t)stack + bytes};
    pthread_attr_destroy(&attributes);
}

static bool is_within(uintptr_t first, size_t bytes, uintptr_t begin, uintptr_t end)
{
    return begin <= first && first < end && bytes <= end - first;
}

/* The thread may be running on another stack than its own. */
static bool is_sure(const sure_memory *self, uintptr_t first, size_t bytes)
{
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return (frame >= self->stack.begin && is_within(first, bytes, frame, self->stack.end)) ||
           is_within(first, bytes, self->data.begin, self->data.end) ||
           (first >= self->heap_begin &&
            is_within(first, bytes, self->heap_begin, (uintptr_t)sbrk(0)));
}

/* For a page that is readable. msync fails if its range has a gap, and otherwise does nothing. */
static void extend_heap(sure_memory *self, uintptr_t address)
{
    const uintptr_t page = round_down(address, (uintptr_t)getpagesize()), end = (uintptr_t)sbrk(0);
    if (address >= self->data.end && page < smaller(self->heap_begin, end) &&
        syscall(SYS_msync, page, end - page, MS_ASYNC) == 0)
        self->heap_begin = page;
}

static bool probe_and_copy(readable_pages *known, void *to, const void *from, size_t bytes)
{
    const uintptr_t first = (uintptr_t)from, end = first + bytes;
    if (first < READABLE_PAGE || end < first)
        return false;
    if (!own_sure.is_surveyed)
        survey(&own_sure);
    if (own_sure.is_under_valgrind)
        return copy_by_kernel(to, first, bytes);
    for (uintptr_t page = round_down(first, READABLE_PAGE); page < end; page += READABLE_PAGE) {
        if (!probe(page))
            return false;
        if (known) {
            *readable_entry(known, page) = page + READABLE_PAGE - 1;
            known->has_any = true;
        }
    }
    extend_heap(&own_sure, first);
    readable_copy(to, from, bytes);
    return true;
}

bool readable_try_copy_slowly(readable_pages *known, void *to, const void *from, size_t bytes)
{
    if (own_sure.is_surveyed && is_sure(&own_sure, (uintptr_t)from, bytes)) {
        readable_copy(to, from, bytes);
        return true;
    }
    const int callers_errno = errno;
    const bool is_good = probe_and_copy(known, to, from, bytes);
    errno = callers_errno;
    if (!is_good)
        memset(to, 0, bytes);
    return is_good;
}
