/* The calls on an open file that move no data. */
#include "upc/face.h"
#include "upc/io/file.h"

#include <upland/collective.h>

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Begins a call with at most one single-valued argument besides the handle. */
static io_file *enter(upl_ptr fd, const char *name, int64_t value)
{
    io_file *file = io_file_require_idle(fd);
    io_require_same(&(io_arguments){{{"the file handle", (int64_t)file->serial}, {name, value}}});
    return file;
}

EXPORTED int upc_all_fsync(upl_ptr fd)
{
    IO_FACE(__func__);
    return io_file_sync(enter(fd, NULL, 0));
}

static int locate(const io_file *file, upc_off_t offset, int origin, upc_off_t *position)
{
    upc_off_t base = origin == UPC_SEEK_CUR ? file->position : 0;
    if (origin < UPC_SEEK_SET || origin > UPC_SEEK_END)
        return EINVAL;
    int error = origin == UPC_SEEK_END ? io_file_measure(file, &base) : 0;
    if (error != 0)
        return error;
    if (__builtin_add_overflow(base, offset, position))
        return EOVERFLOW;
    return *position < 0 ? EINVAL : 0;
}

EXPORTED upc_off_t upc_all_fseek(upl_ptr fd, upc_off_t offset, int origin)
{
    IO_FACE(__func__);
    io_file *file = enter(fd, NULL, 0);
    const bool is_common = file->flags & UPC_COMMON_FP;
    /* Existing programs seek a common pointer to different places, and expect to go on. */
    int error =
        is_common ? io_expect_same(&(io_arguments){{{"offset", offset}, {"origin", origin}}}) : 0;
    upc_off_t position = 0;
    if (io_agree(error ? error : locate(file, offset, origin, &position)) != 0)
        return -1;
    /* Until a sync, hosts may see different ends. */
    if (is_common && origin == UPC_SEEK_END)
        position = upl_reduce_i64(position, UPL_MAX);
    file->position = position;
    return position;
}

EXPORTED upc_off_t upc_all_fget_size(upl_ptr fd)
{
    IO_FACE(__func__);
    upc_off_t size = 0;
    if (io_agree(io_file_measure(enter(fd, NULL, 0), &size)) != 0)
        return -1;
    return upl_reduce_i64(size, UPL_MAX);
}

typedef int resizer(int descriptor, upc_off_t size);

static int set_size(int descriptor, upc_off_t size)
{
    return TEMP_FAILURE_RETRY(ftruncate(descriptor, size)) == 0 ? 0 : errno;
}

static int reserve(int descriptor, upc_off_t size)
{
    int error = size == 0 ? 0 : EINTR;
    while (error == EINTR)
        error = posix_fallocate(descriptor, 0, size);
    return error;
}

/* Thread 0 does it, after every earlier write has landed. */
static int resize(upl_ptr fd, upc_off_t size, resizer *change)
{
    io_file *file = enter(fd, "size", size);
    if (io_agree(file->flags & UPC_RDONLY ? EBADF : io_file_flush(file)) != 0)
        return -1;
    file->is_dirty = upl_rank() == 0;
    if (io_agree(upl_rank() == 0 ? change(file->descriptor, size) : 0) != 0)
        return -1;
    return io_agree(io_file_refresh(file));
}

EXPORTED int upc_all_fset_size(upl_ptr fd, upc_off_t size)
{
    IO_FACE(__func__);
    return resize(fd, size, set_size);
}

EXPORTED int upc_all_fpreallocate(upl_ptr fd, upc_off_t size)
{
    IO_FACE(__func__);
    return resize(fd, size, reserve);
}

static int set_consistency(io_file *file, int flag)
{
    if (io_file_sync(file) != 0)
        return -1;
    file->flags = (file->flags & ~UPC_STRONG_CA) | flag;
    return 0;
}

static int set_pointer(io_file *file, int flag)
{
    if (io_file_sync(file) != 0)
        return -1;
    file->flags = (file->flags & ~(UPC_COMMON_FP | UPC_INDIVIDUAL_FP)) | flag;
    file->position = 0;
    return 0;
}

static int set_hint(io_file *file, const upc_hint_t *hint)
{
    if (io_file_sync(file) != 0)
        return -1;
    io_hints_set(&file->hints, hint);
    return 0;
}

static int obey(io_file *file, int cmd, void *arg)
{
    if (!arg && (cmd == UPC_GET_FN || cmd == UPC_GET_HINTS || cmd == UPC_SET_HINT))
        fatal("%s: arg is null, but command %d needs one", status_call, cmd);
    switch (cmd) {
    case UPC_GET_CA_SEMANTICS: return file->flags & UPC_STRONG_CA;
    case UPC_SET_WEAK_CA_SEMANTICS: return set_consistency(file, 0);
    case UPC_SET_STRONG_CA_SEMANTICS: return set_consistency(file, UPC_STRONG_CA);
    case UPC_GET_FP: return file->flags & (UPC_COMMON_FP | UPC_INDIVIDUAL_FP);
    case UPC_SET_COMMON_FP: return set_pointer(file, UPC_COMMON_FP);
    case UPC_SET_INDIVIDUAL_FP: return set_pointer(file, UPC_INDIVIDUAL_FP);
    case UPC_GET_FL: return file->flags;
    case UPC_GET_FN: *(const char **)arg = file->name; return 0;
    case UPC_GET_HINTS: *(const upc_hint_t **)arg = file->hints.list; return (int)file->hints.count;
    case UPC_SET_HINT: return set_hint(file, arg);
    case UPC_ASYNC_OUTSTANDING: return file->pending != NULL;
    default: errno = EINVAL; return -1;
    }
}

EXPORTED int upc_all_fcntl(upl_ptr fd, int cmd, void *arg)
{
    IO_FACE(__func__);
    if (io_agree(io_file_find(fd) ? 0 : EBADF) != 0)
        return -1;
    io_file *file = cmd == UPC_ASYNC_OUTSTANDING ? io_file_require(fd) : io_file_require_idle(fd);
    io_require_same(&(io_arguments){{{"the file handle", (int64_t)file->serial}, {"cmd", cmd}}});
    return obey(file, cmd, arg);
}
