#include "quota.h"

#include "base/numbers.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The `index`th word of a cgroup's file, or 0 if that is no positive number, such as "max". */
static uint64_t read_word(const char *mount, const char *cgroup, const char *name, int index)
{
    char path[2 * PATH_MAX], line[64] = "", *word = line;
    snprintf(path, sizeof path, "/sys/fs/cgroup%s%s/%s", mount, cgroup, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    bool has_line = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    while (index-- > 0)
        word += strcspn(word, " ");
    long long number = has_line ? strtoll(word, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

static uint64_t processors_in(bool is_version_2, const char *cgroup)
{
    uint64_t quota = is_version_2 ? read_word("", cgroup, "cpu.max", 0)
                                  : read_word("/cpu", cgroup, "cpu.cfs_quota_us", 0);
    if (quota == 0)
        return INT_MAX;
    uint64_t period = is_version_2 ? read_word("", cgroup, "cpu.max", 1)
                                   : read_word("/cpu", cgroup, "cpu.cfs_period_us", 0);
    return period == 0 ? INT_MAX : (quota + period - 1) / period;
}

static bool lists_cpu(char *controllers)
{
    for (const char *each; (each = strsep(&controllers, ","));) {
        if (strcmp(each, "cpu") == 0)
            return true;
    }
    return false;
}

/* Each line is "id:controllers:path". A container may see only the top of its path. */
int quota_processors(void)
{
    uint64_t least = INT_MAX;
    FILE *memberships = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_MAX]; memberships && fgets(line, sizeof line, memberships);) {
        char *path = line + strcspn(line, ":") + 1, *controllers = strsep(&path, ":");
        bool is_version_2 = !*controllers;
        if (!path || (!is_version_2 && !lists_cpu(controllers)))
            continue;
        for (char *end = path + strcspn(path, "\n"); end; end = strrchr(path, '/')) {
            *end = '\0';
            least = smaller(least, processors_in(is_version_2, path));
        }
    }
    if (memberships)
        fclose(memberships);
    return (int)least;
}
