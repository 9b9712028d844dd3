/* What UPC costs to compile beside plain C, and how the translator scales. */
#include "harness/process.h"
#include "harness/row.h"

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WEIGHT                                                                                     \
    "static double weight@(long key, int round)\n"                                                 \
    "{\n"                                                                                          \
    "    double sum = 0;\n"                                                                        \
    "    for (int i = 0; i < round; i++)\n"                                                        \
    "        sum += (double)(key % (i + @ + 1));\n"                                                \
    "    return sum;\n"                                                                            \
    "}\n"                                                                                          \
    "\n"

/* 25 lines, of which one in five touches shared data. Each @ is the copy's number. */
static const char upc_copy[] = "typedef struct node@ {\n"
                               "    long key;\n"
                               "    shared struct node@ *next;\n"
                               "} node@;\n"
                               "shared [8] double grid@[8 * THREADS];\n"
                               "\n" WEIGHT "double step@(shared node@ *list, int round)\n"
                               "{\n"
                               "    double total = 0;\n"
                               "    for (; list; list = list->next)\n"
                               "        total += weight@(list->key, round);\n"
                               "    upc_forall (int i = 0; i < 8 * THREADS; i++; &grid@[i])\n"
                               "        grid@[i] += total;\n"
                               "    upc_barrier;\n"
                               "    return total;\n"
                               "}\n"
                               "\n";

/* The same, for one thread. */
static const char c_copy[] = "typedef struct node@ {\n"
                             "    long key;\n"
                             "    struct node@ *next;\n"
                             "} node@;\n"
                             "double grid@[8]; void barrier(void);\n"
                             "\n" WEIGHT "double step@(node@ *list, int round)\n"
                             "{\n"
                             "    double total = 0;\n"
                             "    for (; list; list = list->next)\n"
                             "        total += weight@(list->key, round);\n"
                             "    for (int i = 0; i < 8; i++)\n"
                             "        grid@[i] += total;\n"
                             "    barrier();\n"
                             "    return total;\n"
                             "}\n"
                             "\n";

static void write_program(const char *path, const char *copy, int copies)
{
    FILE *file = fopen(path, "w");
    for (int number = 0; file && number < copies; number++) {
        for (const char *at = copy; *at; at++) {
            if (*at == '@')
                fprintf(file, "%d", number);
            else
                fputc(*at, file);
        }
    }
    if (!file || fclose(file) != 0)
        err(1, "cannot write %s", path);
}

static void write_mixed_programs(void)
{
    FILE *file = fopen(BENCH_SOURCE_DIR "/bench/compile/mixed.in", "r");
    char *copy = NULL;
    size_t room = 0;
    if (!file || getdelim(&copy, &room, '\0', file) < 0)
        err(1, "cannot read mixed.in");
    write_program("mixed.upc", copy, 10);
    write_program("mixed.c", copy, 10);
    free(copy);
    fclose(file);
}

static void prepare(void)
{
    static bool is_prepared;
    if (is_prepared)
        return;
    is_prepared = true;
    write_program("long.upc", upc_copy, 200);
    write_program("long.c", c_copy, 200);
    write_program("longer.upc", upc_copy, 2000);
    write_mixed_programs();
    if (symlink(BENCH_SOURCE_DIR "/examples/hello.upc", "hello.upc") != 0 ||
        symlink(BENCH_SOURCE_DIR "/bench/compile/atomics.upc", "atomics.upc") != 0 ||
        symlink(BENCH_SOURCE_DIR "/bench/compile/hello.c", "hello.c") != 0)
        err(1, "cannot link to the sources");
}

static double compile(const char *command)
{
    prepare();
    return process_seconds(command);
}

static double report(const char *command)
{
    prepare();
    return process_number(command);
}

#define PEAK "bench-compile-peak "
#define TRANSLATOR "bench-compile-translator "

/* clang-format off */
static const bench_row rows[] = {
    {"upcc -c, hello", &milliseconds, {
        {"Upland",  CALL(compile, "upcc -c -o out.o hello.upc")},
        {"plain C", CALL(compile, "cc -O2 -c -o out.o hello.c"), WITHIN(1.2)}}},
    {"upcc -c, 5,000 lines", &milliseconds, {
        {"Upland",  CALL(compile, "upcc -c -o out.o long.upc")},
        {"plain C", CALL(compile, "cc -O2 -c -o out.o long.c"), WITHIN(1.2)}}},
    {"upcc -c, 5,000 lines, peak memory", &megabytes, {
        {"Upland",  CALL(report, PEAK "upcc -c -o out.o long.upc")},
        {"plain C", CALL(report, PEAK "cc -O2 -c -o out.o long.c"), WITHIN(2)}}},
    {"upcc -c, 1,000 lines of kernels", &milliseconds, {
        {"Upland",  CALL(compile, "upcc -c -o out.o mixed.upc")},
        {"plain C", CALL(compile, "cc -O2 -c -o out.o mixed.c"), WITHIN(2)}}},
    {"upcc -O3 -c, 700 atomics", &milliseconds, {
        {"Upland",  CALL(compile, "upcc -O3 -c -o out.o atomics.upc")},
        {"-O0",     CALL(compile, "upcc -O0 -c -o out.o atomics.upc"), WITHIN(8)}}},
    {"translating 50,000 lines, time", &milliseconds, {
        {"Upland",  CALL(report, TRANSLATOR "time longer.upc")},
        {"a tenth", CALL(report, TRANSLATOR "time long.upc"), WITHIN(12)}}},
    {"translating 50,000 lines, memory", &megabytes, {
        {"Upland",  CALL(report, TRANSLATOR "memory longer.upc")},
        {"a tenth", CALL(report, TRANSLATOR "memory long.upc"), WITHIN(12)}}},
    {0},
};
/* clang-format on */

const bench_group compile_group = {"compile", rows, NULL};
