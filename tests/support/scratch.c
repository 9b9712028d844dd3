#include "support/scratch.h"

#include "support/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATTERN "/tmp/upland-test-XXXXXX"

static char folder[sizeof PATTERN];

int scratch_enter(void **state)
{
    (void)state;
    memcpy(folder, PATTERN, sizeof folder);
    return mkdtemp(folder) ? chdir(folder) : -1;
}

int scratch_leave(void **state)
{
    (void)state;
    return chdir("/") || run_shell("rm -r %s", folder).status;
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}
