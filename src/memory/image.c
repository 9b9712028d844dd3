/* A sanitizer would object to the gaps between variables, and forget what it knows of a range that
 * is mapped anew. So they are copied and mapped by bare system calls. */
#include "memory/image.h"

#include "base/cancel.h"
#include "base/status.h"
#include "observe/crash.h"

#include <upland/statics.h>

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))

typedef uint64_t __attribute__((may_alias)) any_word;

/* Where a program that oshcc -static linked has the end of the C library's variables; or NULL. */
extern char upl_impl_libc_end[] __attribute__((weak));

/* Layout */

static span pages_of(const program_image *image, const program_header *header, uint64_t bytes)
{
    const uint64_t begin = image->bias + header->p_vaddr - (uintptr_t)image->base;
    return (span){round_down(begin, image->page), round_up(begin + bytes, image->page)};
}

/* Empty unless it is a writable segment. RELRO is all of one, or its front, and the C library's
 * pages come next. */
static span variables_of(const program_image *image, const program_header *header)
{
    if (header->p_type != PT_LOAD || !(header->p_flags & PF_W))
        return (span){0, 0};
    span pages = pages_of(image, header, header->p_memsz);
    if (image->relro.begin <= pages.begin && pages.begin < image->relro.end)
        pages.begin = smaller(image->relro.end, pages.end);
    const uint64_t libc_end = (uintptr_t)upl_impl_libc_end - (uintptr_t)image->base;
    if (upl_impl_libc_end && pages.begin < libc_end)
        pages.begin = smaller(libc_end, pages.end);
    return pages;
}

static int take_first_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    program_image *image = context;
    image->headers = object->dlpi_phdr;
    image->headers_end = object->dlpi_phdr + object->dlpi_phnum;
    image->bias = object->dlpi_addr;
    return 1;
}

static void describe(program_image *image)
{
    dl_iterate_phdr(take_first_object, image);
    image->page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t lowest = UINT64_MAX;
    for (const program_header *header = image->headers; header < image->headers_end; header++) {
        if (header->p_type == PT_LOAD)
            lowest = smaller(lowest, header->p_vaddr);
    }
    image->base = (char *)(image->bias + round_down(lowest, SEGMENT_PAGE));
    for (const program_header *header = image->headers; header < image->headers_end; header++) {
        if (header->p_type == PT_GNU_RELRO) { /* the loader leaves a partial last page writable */
            image->relro = pages_of(image, header, header->p_memsz);
            if ((image->bias + header->p_vaddr + header->p_memsz) % image->page != 0)
                image->relro.end -= image->page;
        }
    }
    for (const program_header *header = image->headers; header < image->headers_end; header++) {
        if (header->p_type != PT_LOAD)
            continue;
        image->whole = span_hull(image->whole, pages_of(image, header, header->p_memsz));
        image->variables = span_hull(image->variables, variables_of(image, header));
        image->layout = hash_pair(hash_pair(image->layout, header->p_vaddr), header->p_memsz);
    }
}

/* Moving the variables */

/* `call` is SYS_pread64 or SYS_pwrite64. */
static bool transfer(long call, int file, char *base, span range)
{
    while (range.begin < range.end) {
        const long done = syscall(call, file, base + range.begin, span_length(range), range.begin);
        if (done <= 0)
            return false;
        range.begin += (uint64_t)done;
    }
    return true;
}

UNSANITIZED static bool is_zero(const char *page, uint64_t bytes)
{
    for (uint64_t at = 0; at < bytes; at += sizeof(any_word))
        if (*(const any_word *)(page + at) != 0)
            return false;
    return true;
}

/* Copies the pages that are not zero. Reading one of .bss would cost a fault, so those that
 * `pagemap` says were never touched are skipped; -1 skips none. */
static bool save(const program_image *image, int file, span range, int pagemap)
{
    enum { BATCH = 2048, PRESENT_OR_SWAPPED_AT = 62 };
    uint64_t entries[BATCH];
    while (range.begin < range.end) {
        const uint64_t count = smaller(BATCH, span_length(range) / image->page);
        const uint64_t first = ((uintptr_t)image->base + range.begin) / image->page;
        const bool is_known = pagemap >= 0 && pread(pagemap, entries, count * sizeof *entries,
                                                    (off_t)(first * sizeof *entries)) ==
                                                  (ssize_t)(count * sizeof *entries);
        for (uint64_t i = 0; i < count; i++, range.begin += image->page)
            if ((!is_known || entries[i] >> PRESENT_OR_SWAPPED_AT) &&
                !is_zero(image->base + range.begin, image->page) &&
                !transfer(SYS_pwrite64, file, image->base,
                          (span){range.begin, range.begin + image->page}))
                return false;
    }
    return true;
}

static bool save_variables(const program_image *image, int file, int pagemap)
{
    for (const program_header *header = image->headers; header < image->headers_end; header++) {
        const span pages = variables_of(image, header);
        const uint64_t bss = larger(pages.begin, pages_of(image, header, header->p_filesz).end);
        const span loaded = pages_of(image, header, header->p_memsz);
        if (header->p_type == PT_LOAD && header->p_flags & PF_W &&
            !(save(image, file, (span){loaded.begin, bss}, -1) &&
              save(image, file, (span){bss, loaded.end}, pagemap)))
            return false;
    }
    return true;
}

/* A failure may have unmapped the old pages, so there is no way back. */
static void map_variables(const program_image *image, int file)
{
    for (const program_header *header = image->headers; header < image->headers_end; header++) {
        const span pages = variables_of(image, header);
        const int access = PROT_READ | PROT_WRITE | (header->p_flags & PF_X ? PROT_EXEC : 0);
        if (span_length(pages) > 0 &&
            syscall(SYS_mmap, image->base + pages.begin, span_length(pages), access,
                    MAP_SHARED | MAP_FIXED, file, pages.begin) == -1)
            fatal("upl_statics_prepare: cannot map the program's variables: %s", strerror(errno));
    }
}

/* Returns -1 and sets errno on failure. A closed stream's number would get the program's output. */
static int create_file(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return errno = EFBIG, -1; /* and not the kernel's signal */
    const int low = memfd_create("upland-statics", MFD_CLOEXEC);
    if (low < 0)
        return -1;
    const int file =
        ftruncate(low, (off_t)size) == 0 ? fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    close(low);
    return file;
}

/* `image` and the C library's state may be among the variables, and a signal handler may write
 * others. Nothing is written from the first copy to the last mapping. */
static void move(program_image *image)
{
    const int file = create_file(image->whole.end);
    struct stat facts;
    if (file < 0 || fstat(file, &facts) != 0) {
        image->error = errno;
        return;
    }
    const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    if (save_variables(image, file, pagemap)) {
        map_variables(image, file);
        image->file = file;
        image->inode = facts.st_ino;
    } else {
        image->error = errno;
        close(file);
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (pagemap >= 0)
        close(pagemap);
}

static bool has_file(const program_image *image)
{
    struct stat facts;
    return fstat(image->file, &facts) == 0 && facts.st_ino == image->inode &&
           (uint64_t)facts.st_size == image->whole.end;
}

/* Forking. The parent makes the child's copy, since it may change its variables as soon as fork
 * returns. These handlers are registered before the program's, so the copy follows what those do
 * before the fork, and is in place for what they do after it. */

static UPL_IMPL_THREAD_LOCAL char *childs_copy; /* of `variables` */

/* For a program that has closed the file. Reading a hole through the mapping fills it. */
UNSANITIZED static void copy_from_memory(const program_image *image, char *copy)
{
    for (const program_header *header = image->headers; header < image->headers_end; header++) {
        const span pages = variables_of(image, header);
        for (uint64_t at = pages.begin; at < pages.end; at += sizeof(any_word))
            if (*(const any_word *)(image->base + at) != 0)
                *(any_word *)(copy + at) = *(const any_word *)(image->base + at);
    }
}

/* `copy` is indexed as the file is. */
static bool copy_variables(const program_image *image, char *copy)
{
    if (!has_file(image)) {
        copy_from_memory(image, copy);
        return true;
    }
    span data = {0, image->variables.begin};
    for (off_t next; (next = lseek(image->file, (off_t)data.end, SEEK_DATA)) >= 0;) {
        data.begin = (uint64_t)next;
        data.end = smaller((uint64_t)lseek(image->file, next, SEEK_HOLE), image->variables.end);
        if (data.begin >= data.end)
            return true;
        if (!transfer(SYS_pread64, image->file, copy, data))
            return false;
    }
    return errno == ENXIO;
}

/* The C library resets its own state in the child before any handler runs. */
static bool shares_c_library(const program_image *image)
{
    return (uintptr_t)gnu_get_libc_version() - (uintptr_t)image->base < image->whole.end &&
           (uintptr_t)&environ >= (uintptr_t)upl_impl_libc_end;
}

static void before_fork(void)
{
    const program_image *image = this_job.image;
    childs_copy = NULL;
    if (image->file < 0)
        return;
    DEFER_CANCELLATION();
    if (shares_c_library(image))
        fatal("fork: the C library's variables are shared with the program's, and the child would "
              "spoil them; link without -static or by oshcc with ld or lld, or use posix_spawn");
    char *copy = mmap(NULL, span_length(image->variables), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED || !copy_variables(image, copy - image->variables.begin))
        fatal("fork: cannot copy the program's variables for the child: %s", strerror(errno));
    childs_copy = copy;
}

static void in_parent(void)
{
    if (childs_copy)
        munmap(childs_copy, span_length(this_job.image->variables));
}

/* A child that is forked before the job starts may be the one that joins it. */
static void in_child(void)
{
    program_image *image = this_job.image;
    if (!childs_copy)
        return;
    DEFER_CANCELLATION();
    for (const program_header *header = image->headers; header < image->headers_end; header++) {
        const span pages = variables_of(image, header);
        if (span_length(pages) > 0 &&
            syscall(SYS_mremap, childs_copy + (pages.begin - image->variables.begin),
                    span_length(pages), span_length(pages), MREMAP_MAYMOVE | MREMAP_FIXED,
                    image->base + pages.begin) == -1)
            _exit(127);
    }
    munmap(childs_copy, span_length(image->variables));
    if (has_file(image))
        close(image->file);
    image->file = -1;
    if (upl_impl_job.ranks == 0)
        move(image);
}

/* The kernel gives memory to each hole that it dumps. A debugger reads the omitted ones as zeros.
 */
static void omit_holes_from_core(void)
{
    enum { LEAST_OMITTED = 64 * KIB }; /* each takes a mapping */
    const program_image *image = this_job.image;
    if (image->file < 0 || !has_file(image))
        return;
    span hole = {0, image->variables.begin};
    for (off_t next; (next = lseek(image->file, (off_t)hole.end, SEEK_HOLE)) >= 0;) {
        hole.begin = (uint64_t)next;
        hole.end = smaller((uint64_t)lseek(image->file, next, SEEK_DATA), image->variables.end);
        if (hole.begin >= hole.end)
            return;
        if (span_length(hole) >= LEAST_OMITTED)
            madvise(image->base + hole.begin, span_length(hole), MADV_DONTDUMP);
    }
}

void upl_statics_prepare(void)
{
    if (this_job.image)
        return;
    DEFER_CANCELLATION();
    const int callers_errno = errno;
    program_image *image = malloc(sizeof *image);
    if (!image)
        fatal("upl_statics_prepare: there is no memory");
    *image = (program_image){.file = -1};
    describe(image);
    this_job.image = image;
    image->error = pthread_atfork(before_fork, in_parent, in_child);
    if (image->error == 0)
        move(image);
    crash_set_last_step(omit_holes_from_core);
    errno = callers_errno;
}

upl_status image_check(const program_image *image, const char *call)
{
    if (!image)
        return status_fail(UPL_ERR_STATE,
                           "%s: the program's variables were not moved before its threads started; "
                           "call upl_statics_prepare from a constructor",
                           call);
    if (image->file < 0)
        return status_fail(UPL_ERR_SYSTEM,
                           "%s: cannot move the program's variables to shared memory: %s; see "
                           "ulimit -f and ulimit -n",
                           call, strerror(image->error));
    if (!has_file(image))
        return status_fail(UPL_ERR_STATE,
                           "%s: the program has closed descriptor %d, which held its variables",
                           call, image->file);
    return UPL_OK;
}

/* Constants */

static int open_if_same(const program_image *image, const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    ElfW(Ehdr) start;
    bool is_same = file >= 0 && pread(file, &start, sizeof start, 0) == sizeof start &&
                   start.e_phnum == image->headers_end - image->headers;
    for (size_t i = 0; is_same && i < start.e_phnum; i++) {
        program_header header;
        is_same = pread(file, &header, sizeof header, (off_t)(start.e_phoff + i * sizeof header)) ==
                      sizeof header &&
                  memcmp(&header, &image->headers[i], sizeof header) == 0;
    }
    if (!is_same && file >= 0)
        close(file);
    return is_same ? file : -1;
}

/* If the loader was run as a command, /proc names that instead. */
int image_open_executable(const program_image *image)
{
    const int file = open_if_same(image, "/proc/self/exe");
    return file >= 0 ? file : open_if_same(image, program_invocation_name);
}

bool image_map_constants(const program_image *image, int executable, char *view)
{
    for (const program_header *header = image->headers; header < image->headers_end; header++) {
        const span pages = pages_of(image, header, header->p_filesz);
        if (header->p_type == PT_LOAD && !(header->p_flags & PF_W) && header->p_filesz > 0 &&
            mmap(view + pages.begin, span_length(pages), PROT_READ, MAP_PRIVATE | MAP_FIXED,
                 executable, (off_t)round_down(header->p_offset, image->page)) == MAP_FAILED)
            return false;
    }
    return true;
}
