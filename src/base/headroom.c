#include "base/headroom.h"

#include "base/cancel.h"
#include "base/numbers.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Less than PATH_MAX, so that a thread with the smallest stack can call this. */
enum { LONGEST_PATH = 1024 };

/* A cgroup version's names. */
typedef struct hierarchy {
    const char *marker; /* what precedes the path in /proc/self/cgroup */
    const char *mount;
    const char *limits[2]; /* past the first the kernel kills, and past the second it throttles */
    const char *usage;
    const char *cache[2]; /* lines of memory.stat */
} hierarchy;

static const hierarchy hierarchies[] = {
    {"::", "", {"memory.max", "memory.high"}, "memory.current", {"active_file ", "inactive_file "}},
    {":memory:",
     "/memory",
     {"memory.limit_in_bytes"},
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}},
};

static FILE *open_in(const char *folder, const char *name)
{
    char path[LONGEST_PATH];
    bool fits = (size_t)snprintf(path, sizeof path, "%s/%s", folder, name) < sizeof path;
    return fits ? fopen(path, "re") : NULL;
}

/* The number after `label` on the first line that starts with it, or else `otherwise`. */
static uint64_t read_number(const char *folder, const char *name, const char *label,
                            uint64_t otherwise)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return otherwise;
    char line[128];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    fclose(file);
    if (!found)
        return otherwise;

    char *digits = line + strlen(label), *end;
    uint64_t number = strtoull(digits, &end, 10);
    return end == digits ? otherwise : number;
}

static uint64_t room_in_cgroup(const hierarchy *names, const char *folder)
{
    uint64_t limit = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(names->limits) && names->limits[i]; i++)
        limit = smaller(limit, read_number(folder, names->limits[i], "", UINT64_MAX));
    if (limit > INT64_MAX / 2) /* version 2 writes "max", version 1 nearly 2^63 */
        return UINT64_MAX;
    uint64_t used = read_number(folder, names->usage, "", 0);
    for (size_t i = 0; i < COUNT_OF(names->cache); i++)
        used -= smaller(used, read_number(folder, "memory.stat", names->cache[i], 0));
    return limit - smaller(limit, used);
}

/* Visits the cgroup at `path` and its ancestors. A container may see only some of them. */
static uint64_t room_in_ancestry(const hierarchy *names, const char *cgroups, char *path)
{
    uint64_t room = UINT64_MAX;
    for (char *end = path + strcspn(path, "\n"); end; end = strrchr(path, '/')) {
        *end = '\0';
        char folder[LONGEST_PATH];
        if ((size_t)snprintf(folder, sizeof folder, "%s%s%s", cgroups, names->mount, path) <
            sizeof folder)
            room = smaller(room, room_in_cgroup(names, folder));
    }
    return room;
}

uint64_t headroom_under(const char *proc, const char *cgroups)
{
    DEFER_CANCELLATION();
    uint64_t room = read_number(proc, "meminfo", "MemAvailable:", UINT64_MAX / KIB) * KIB;
    FILE *memberships = open_in(proc, "self/cgroup");
    if (!memberships)
        return room;

    char line[LONGEST_PATH];
    while (fgets(line, sizeof line, memberships)) {
        char *after_id = line + strcspn(line, ":");
        for (const hierarchy *h = hierarchies; h < hierarchies + COUNT_OF(hierarchies); h++) {
            if (strncmp(after_id, h->marker, strlen(h->marker)) == 0)
                room = smaller(room, room_in_ancestry(h, cgroups, after_id + strlen(h->marker)));
        }
    }
    fclose(memberships);
    return room;
}

uint64_t headroom(void)
{
    return headroom_under("/proc", "/sys/fs/cgroup");
}
