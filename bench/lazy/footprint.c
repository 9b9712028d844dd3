/* Prints the resident bytes that one more finished dense cell takes, beyond its result. */
#include <upland/upland.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEP = 1 << 22 }; /* cells */

static double resident_bytes(void)
{
    char text[4096] = "";
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (!file || fread(text, 1, sizeof text - 1, file) == 0 || !strstr(text, "Anonymous:"))
        err(1, "cannot read /proc/self/smaps_rollup");
    fclose(file);
    return 1024 * strtod(strstr(text, "Anonymous:") + strlen("Anonymous:"), NULL);
}

static upl_status compute(upl_memo *table, size_t index, void *result, void *context)
{
    (void)table, (void)context;
    *(uint32_t *)result = (uint32_t)index;
    return UPL_OK;
}

static double resident_with(uint32_t count)
{
    upl_memo *table;
    upl_check(
        upl_memo_create(count, compute, &(upl_memo_options){.result_size = sizeof count}, &table));
    for (uint32_t i = 0, value; i < count; i++)
        if (upl_memo_get(table, i, &value, sizeof value) != UPL_OK || value != i)
            errx(1, "cell %u is wrong", i);
    double bytes = resident_bytes();
    upl_memo_destroy(table);
    return bytes;
}

int main(void)
{
    resident_with(1); /* whatever is needed only once */
    double fewer = resident_with(STEP), more = resident_with(2 * STEP);
    printf("%f\n", (more - fewer) / STEP - sizeof(uint32_t));
    return 0;
}
