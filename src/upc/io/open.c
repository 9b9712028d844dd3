#include "upc/io/open.h"

#include "base/destructor.h"
#include "job/job.h"
#include "upc/face.h"
#include "upc/io/transfer.h"

#include <upland/heap.h>
#include <upland/sync.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    ACCESS_FLAGS = UPC_RDONLY | UPC_WRONLY | UPC_RDWR,
    POINTER_FLAGS = UPC_INDIVIDUAL_FP | UPC_COMMON_FP,
    ALL_FLAGS = ACCESS_FLAGS | POINTER_FLAGS | UPC_APPEND | UPC_CREATE | UPC_EXCL | UPC_STRONG_CA |
                UPC_TRUNC | UPC_DELETE_ON_CLOSE
};

static bool are_valid(int flags)
{
    return !(flags & ~ALL_FLAGS) && __builtin_popcount((unsigned)flags & ACCESS_FLAGS) == 1 &&
           __builtin_popcount((unsigned)flags & POINTER_FLAGS) == 1 &&
           (flags & (UPC_EXCL | UPC_CREATE)) != UPC_EXCL &&
           !((flags & UPC_TRUNC) && (flags & UPC_RDONLY));
}

/* Only thread 0 creates and truncates. */
static int system_flags(int flags)
{
    int how = O_CLOEXEC | (flags & UPC_RDONLY ? O_RDONLY : flags & UPC_WRONLY ? O_WRONLY : O_RDWR);
    if (upl_rank() != 0)
        return how;
    return how | (flags & UPC_CREATE ? O_CREAT : 0) | (flags & UPC_EXCL ? O_EXCL : 0) |
           (flags & UPC_TRUNC ? O_TRUNC : 0);
}

static int open_here(io_file *file)
{
    /* The program may change its directory before the file is deleted. */
    if (file->flags & UPC_DELETE_ON_CLOSE) {
        file->directory = open(".", O_PATH | O_CLOEXEC);
        if (file->directory < 0)
            return errno;
    }
    file->descriptor = (int)TEMP_FAILURE_RETRY(
        open(file->name, system_flags(file->flags), io_hints_mode(&file->hints)));
    if (file->descriptor < 0)
        return errno;
    return file->flags & UPC_APPEND ? io_file_measure(file, &file->position) : 0;
}

static bool open_everywhere(io_file *file)
{
    const bool is_first = upl_rank() == 0;
    if (io_agree(is_first ? open_here(file) : 0) != 0 ||
        io_agree(is_first ? 0 : open_here(file)) != 0)
        return false;
    if (upl_alloc_all(1, (upl_layout){sizeof(upl_lock_state), 0}, &file->lock) == UPL_OK)
        return true;
    errno = ENOMEM;
    return false;
}

EXPORTED upl_ptr upc_all_fopen(const char *name, int flags, size_t numhints,
                               const upc_hint_t *hints)
{
    IO_FACE(__func__);
    if (numhints > 0 && !hints)
        fatal("%s: numhints is %zu but hints is null", __func__, numhints);
    io_require_same(&(io_arguments){{{"flags", flags}, {"numhints", (int64_t)numhints}}});
    if (io_agree(name && are_valid(flags) ? 0 : EINVAL) != 0)
        return UPL_NULL;
    io_file *file = io_file_create(name, flags);
    for (size_t i = 0; i < numhints; i++)
        io_hints_set(&file->hints, &hints[i]);
    if (open_everywhere(file))
        return (upl_ptr){.offset = file->serial};
    io_file_destroy(file);
    return UPL_NULL;
}

/* Data that is about to be deleted need not reach the device. */
static int close_here(io_file *file)
{
    int error = file->flags & UPC_DELETE_ON_CLOSE ? 0 : io_file_flush(file);
    if (close(file->descriptor) != 0 && errno != EINTR && error == 0)
        error = errno;
    file->descriptor = -1;
    return error;
}

static int delete_if_asked(const io_file *file)
{
    if (!(file->flags & UPC_DELETE_ON_CLOSE))
        return 0;
    return unlinkat(file->directory, file->name, 0) == 0 || errno == ENOENT ? 0 : errno;
}

EXPORTED int upc_all_fclose(upl_ptr fd)
{
    IO_FACE(__func__);
    io_file *file = io_file_find(fd);
    if (io_agree(!file ? EBADF : file->pending ? EBUSY : 0) != 0 || !file)
        return -1;
    io_require_same(&(io_arguments){{{"the file handle", (int64_t)file->serial}}});
    int error = close_here(file);
    upl_free_all(file->lock); /* a barrier, so every descriptor is closed before the deletion */
    int deletion = upl_rank() == 0 ? delete_if_asked(file) : 0;
    io_file_destroy(file);
    return io_agree(error ? error : deletion);
}

void io_delete_temporaries(void)
{
    DEFER_CANCELLATION();
    for (const io_file *file = io_files(); file; file = file->next)
        delete_if_asked(file);
}

/* No call is left to return the error to. */
static void close_or_end(io_file *file)
{
    const io_transfer *pending = file->pending;
    int error = close_here(file);
    if (pending && pending->direction == IO_WRITE && pending->error != 0)
        error = pending->error;
    if (error != 0 && !(file->flags & UPC_DELETE_ON_CLOSE))
        fatal("\"%s\" was left open at exit, and its last writes failed: %s", file->name,
              strerror(error));
}

/* A destructor runs after the final barrier, and after the program's exit handlers, which may
 * still use files. A forked child's files are its parent's. */
static void close_remaining_files(void)
{
    if (!job_is_member(&this_job))
        return;
    DEFER_CANCELLATION();
    io_delete_temporaries();
    for (io_file *file = io_files(); file; file = file->next)
        close_or_end(file);
}
LAST_DESTRUCTOR(close_remaining_files);
