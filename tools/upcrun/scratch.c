#include "scratch.h"

#include "die.h"

#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8 };

/* Open MPI gives the path to other hosts' shells, within double quotes but otherwise as it is. */
static bool is_usable(const char *parent)
{
    return parent && *parent == '/' && !strpbrk(parent, "\"$`\\!\n") && access(parent, F_OK) == 0;
}

void scratch_create(char folder[PATH_MAX])
{
    const char *parent = getenv("TMPDIR");
    parent = is_usable(parent) ? parent : P_tmpdir;
    snprintf(folder, PATH_MAX, "%s/upcrun.XXXXXX", parent);
    if (!mkdtemp(folder))
        err(EXIT_UPCRUN_FAILED, "cannot make a temporary folder in %s (see TMPDIR)", parent);
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file, (void)type, (void)place;
    remove(path);
    return 0;
}

void scratch_remove(const char *folder)
{
    struct stat file;
    if (lstat(folder, &file) == 0 && S_ISDIR(file.st_mode) && file.st_uid == geteuid())
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
