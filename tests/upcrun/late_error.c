/* For LD_PRELOAD. Makes files with the sticky bit fail as on NFS, where a write over the quota
 * succeeds, and the next close reports it. */
#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((visibility("default"))) int close(int fd)
{
    struct stat file;
    bool fails = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_mode & S_ISVTX &&
                 file.st_size > 0;
    int result = (int)syscall(SYS_close, fd);
    if (fails)
        errno = EDQUOT;
    return fails ? -1 : result;
}
