#include "kmc.h"

#include "harness/clock.h"
#include "harness/process.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The fastest settings found. With -t2, one of the two threads only reads. Short signatures and few
 * bins gain a tenth over the defaults. With -r there are no temporary files, so the process's peak
 * is all its memory. -m2 is the least limit that it takes, and a larger one is no faster. */
#define KMC "kmc -k21 -ci1 -cs4294967295 -cx4294967295 -hp -sf1 -sp2 -sr2 -p5 -n64 -r -m2"

typedef struct command_line {
    char text[160];
} command_line;

static command_line command_for(const char *options, const char *path)
{
    command_line command;
    snprintf(command.text, sizeof command.text, KMC "%.10s %.30s counts .", options, path);
    return command;
}

static void check(const process_output *output, kmer_figures wanted)
{
    if (figure_named(output->text, "Total no. of k-mers") != wanted.total ||
        figure_named(output->text, "No. of unique k-mers") != wanted.distinct)
        errx(1, "KMC should find %ld k-mers, %ld distinct, but gave:\n%s", wanted.total,
             wanted.distinct, output->text);
}

enum { MAX_COUNT = 100000 };

/* For each count from 1 on, the file has a line with it and its number of k-mers. */
static kmer_figures read_histogram(const char *path, long kmers[static MAX_COUNT + 1])
{
    FILE *file = fopen(path, "r");
    if (!file)
        err(1, "cannot read KMC's histogram");
    kmer_figures sums = {0};
    char line[64], *rest;
    for (long count = 1; count <= MAX_COUNT && fgets(line, sizeof line, file); count++) {
        if (strtol(line, &rest, 10) != count)
            errx(1, "KMC's histogram lacks the count %ld", count);
        kmers[count] = strtol(rest, NULL, 10);
        sums.total += count * kmers[count];
        sums.distinct += kmers[count];
        sums.max = kmers[count] > 0 ? count : sums.max;
    }
    fclose(file);
    sums.unique = kmers[1];
    return sums;
}

char *kmc_report(const char *path)
{
    process_output output = process_run(command_for("", path).text);
    process_run("kmc_tools -hp transform counts histogram histogram -ci1 -cx100000");
    unlink("counts.kmc_pre");
    unlink("counts.kmc_suf");
    static long kmers[MAX_COUNT + 1];
    kmer_figures sums = read_histogram("histogram", kmers);
    check(&output, sums); /* so no count was beyond the last line */

    char *report;
    size_t size;
    FILE *text = open_memstream(&report, &size);
    if (!text)
        err(1, "open_memstream");
    fprintf(text, "total %ld\ndistinct %ld\nunique %ld\nmax %ld\n\n count       k-mers\n",
            sums.total, sums.distinct, sums.unique, sums.max);
    for (long count = 1; count <= sums.max; count++)
        if (count < 10 || kmers[count] > 0)
            fprintf(text, "%6ld %12ld\n", count, kmers[count]);
    fclose(text);
    return report;
}

double kmc_run_seconds(const char *path, kmer_figures wanted)
{
    uint64_t start = clock_now();
    process_output output = process_run(command_for(" -w", path).text);
    double seconds = clock_seconds_since(start);
    check(&output, wanted);
    return seconds;
}

/* KMC is one process, so the kernel knows its peak. */
double kmc_run_peak_bytes(const char *path, kmer_figures wanted)
{
    command_line command = command_for(" -w", path);
    bench_process process = process_start(command.text, PROCESS_PLAIN);
    process_output output = process_drain(&process);
    int status;
    struct rusage usage;
    if (wait4(process.pid, &status, 0, &usage) < 0)
        err(1, "wait4");
    process_check_status(&process, status, 0);
    check(&output, wanted);
    return 1024.0 * (double)usage.ru_maxrss;
}
