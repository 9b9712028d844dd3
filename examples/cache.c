/* cache: four threads share a cache of files, and each file is read once, by whoever asks first.
 *
 *     cc -O2 cache.c -o cache $(pkg-config --cflags --libs upland)
 *     ./cache cache.c align.c cache.c
 */
#define _GNU_SOURCE

#include <upland/upland.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { READERS = 4 };

static upl_memo *files; /* from a path to the file's first line */

/* Reading is an effect, which the default, eager claim allows. Threads that ask meanwhile wait. */
static upl_status load(upl_memo *table, const void *key, size_t key_size, void *result,
                       void *context)
{
    (void)table, (void)key_size, (void)context;
    const char *path = key; /* the table's copy ends with a zero byte */
    FILE *file = fopen(path, "r");
    if (!file)
        return upl_fail("%s: %s", path, strerror(errno));
    char *line = NULL;
    upl_status status =
        getline(&line, &(size_t){0}, file) > 0
            ? UPL_OK
            : upl_fail("%s: %s", path, ferror(file) ? strerror(errno) : "it is empty");
    fclose(file);
    if (status == UPL_OK)
        *(char **)result = line;
    else
        free(line);
    return status;
}

static void unload(void *result, void *context)
{
    (void)context;
    free(*(char **)result);
}

static void read_all(void *paths)
{
    const char *name = upl_thread_name(upl_thread_current());
    for (char **path = paths; *path; path++) {
        char *line;
        if (upl_memo_get_hashed(files, *path, strlen(*path), &line, sizeof line) == UPL_OK)
            printf("%s: %.*s\n", name, (int)strcspn(line, "\r\n"), line);
        else
            printf("%s: %s\n", name, upl_error_message()); /* every thread gets the one failure */
    }
}

int main(int argc, char **argv)
{
    upl_memo_options options = {.result_size = sizeof(char *), .release = unload, .name = "files"};
    upl_check(upl_memo_create_hashed(load, &options, &files));

    upl_thread *readers[READERS];
    for (int i = 0; i < READERS; i++) {
        char name[32];
        snprintf(name, sizeof name, "reader %d", i);
        upl_check(upl_thread_create(name, 0, read_all, &readers[i]));
        upl_check(upl_thread_start(readers[i], argv + 1));
    }
    for (int i = 0; i < READERS; i++)
        upl_thread_destroy(readers[i]);

    printf("%d demands, %d loads\n", READERS * (argc - 1), (int)upl_lazy_count().entries);
    upl_memo_destroy(files);
    return 0;
}
