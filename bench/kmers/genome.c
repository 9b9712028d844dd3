#include "genome.h"

#include "harness/clock.h"
#include "harness/memory.h"

#include <err.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

typedef struct kmer_figures {
    long total, distinct, unique, max;
} kmer_figures;

typedef struct command_line {
    char text[128];
} command_line;

static command_line command_for(const char *program, const char *input)
{
    command_line command;
    snprintf(command.text, sizeof command.text, "%.90s %.30s", program, input);
    return command;
}

static const char kmers[] = "upcrun -n 2 kmers -k 21";
static const char jellyfish[] = "jellyfish count -C -m 21 -s 8M -t 2 -o counts.jf";

static void link_genome(void)
{
    const char *name = getenv("BENCH_GENOME");
    if (!name || !*name)
        errx(1, "set BENCH_GENOME to NC_008253.fna.gz, which is in Debian's bowtie-examples");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : getenv("PWD"), name);
    if (access(path, R_OK) != 0 || symlink(path, GENOME_GZIP) != 0)
        err(1, "cannot use BENCH_GENOME=%s", name);
}

static void unpack_genome(const char *name, int copies)
{
    gzFile from = gzopen(GENOME_GZIP, "rb");
    FILE *to = fopen(name, "w");
    if (!from || !to)
        err(1, "cannot unpack the genome");
    for (int copy = 0; copy < copies; copy++) {
        gzrewind(from);
        char block[1 << 16];
        for (size_t size; (size = gzfread(block, 1, sizeof block, from)) > 0;)
            fwrite(block, 1, size, to);
    }
    if (!gzeof(from) || gzclose(from) != Z_OK || ferror(to) || fclose(to) != 0)
        errx(1, "cannot unpack the genome: it is damaged, or memory is full");
}

/* Reads a line such as kmers' "total 12" or jellyfish's "Total: 12". */
static long figure(const char *text, const char *name)
{
    const char *line = strcasestr(text, name);
    const char *digits = line ? strpbrk(line, "0123456789") : NULL;
    if (!digits)
        errx(1, "no '%s' in:\n%s", name, text);
    return strtol(digits, NULL, 10);
}

static kmer_figures figures_in(const process_output *output)
{
    const char *text = output->text;
    return (kmer_figures){figure(text, "total"), figure(text, "distinct"), figure(text, "unique"),
                          figure(text, "max")};
}

/* Removes the counts too, so that the next run does not pay for truncating them. */
static process_output jellyfish_stats(void)
{
    process_output output = process_run("jellyfish stats counts.jf");
    unlink("counts.jf");
    return output;
}

static kmer_figures make_input(const char *name, int copies)
{
    unpack_genome(name, copies);
    process_run(command_for(jellyfish, name).text);
    process_output stats = jellyfish_stats();
    return figures_in(&stats);
}

/* Makes sure that the inputs exist, and returns the right figures for one of them. */
static kmer_figures prepare(const char *input)
{
    static bool ready;
    static kmer_figures one, ten;
    if (!ready) {
        link_genome();
        one = make_input(GENOME_PLAIN, 1);
        ten = make_input(GENOME_TEN, 10);
        ready = true;
    }
    return strcmp(input, GENOME_TEN) == 0 ? ten : one;
}

static void check(const char *command, const process_output *output, kmer_figures wanted)
{
    kmer_figures found = figures_in(output);
    if (memcmp(&found, &wanted, sizeof found) != 0)
        errx(1, "'%s' should give total %ld, distinct %ld, unique %ld, max %ld, but gave:\n%s",
             command, wanted.total, wanted.distinct, wanted.unique, wanted.max, output->text);
}

static double time_kmers(const char *program, const char *input, process_flags flags)
{
    kmer_figures wanted = prepare(input);
    command_line command = command_for(program, input);
    uint64_t start = clock_now();
    bench_process process = process_start(command.text, flags);
    process_output output = process_finish(&process, 0);
    double seconds = clock_seconds_since(start);
    check(command.text, &output, wanted);
    return seconds;
}

double kmers_seconds(const char *input)
{
    return time_kmers(kmers, input, PROCESS_PLAIN);
}

double kmers_profiled_seconds(const char *input)
{
    return time_kmers("upcrun -n 2 --profile profile kmers -k 21", input, PROCESS_QUIET);
}

double kmers_counting_seconds(const char *launcher)
{
    command_line program = command_for(launcher, "kmers -k 21");
    return time_kmers(program.text, GENOME_PLAIN, PROCESS_PLAIN) -
           process_seconds(command_for(program.text, "/dev/null").text);
}

double kmers_peak_bytes(const char *input)
{
    kmer_figures wanted = prepare(input);
    command_line command = command_for(kmers, input);
    process_output output;
    double bytes = memory_peak(command.text, &output);
    check(command.text, &output, wanted);
    return bytes;
}

double jellyfish_seconds(const char *input)
{
    kmer_figures wanted = prepare(input);
    command_line command = command_for(jellyfish, input);
    double seconds = process_seconds(command.text);
    process_output stats = jellyfish_stats();
    check(command.text, &stats, wanted);
    return seconds;
}

double kmers_allowed_bytes(const char *input)
{
    return 80.0 * (double)prepare(input).distinct + 100e6;
}
