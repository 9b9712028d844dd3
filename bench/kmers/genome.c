#include "genome.h"

#include "figures.h"
#include "kmc.h"
#include "reads.h"

#include "harness/clock.h"
#include "harness/memory.h"
#include "harness/peers.h"

#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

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
static const char kmers_on_two_hosts[] = PAIR PINNED "kmers -k 21";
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

static kmer_figures figures_in(const char *text)
{
    return (kmer_figures){figure_named(text, "total"), figure_named(text, "distinct"),
                          figure_named(text, "unique"), figure_named(text, "max")};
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
    return figures_in(stats.text);
}

static void check_whole_output(const char *program, const char *wanted)
{
    command_line command = command_for(program, GENOME_READS);
    bench_process process = process_start(command.text, PROCESS_PLAIN);
    char *found = NULL;
    size_t size;
    if (getdelim(&found, &size, '\0', process.output) < 0 || strcmp(found, wanted) != 0)
        errx(1, "'%s' should print KMC's histogram:\n%s", command.text, wanted);
    process_finish(&process, 0);
    free(found);
}

static kmer_figures make_reads(void)
{
    reads_simulate(GENOME_PLAIN, 30, GENOME_READS);
    char *report = kmc_report(GENOME_READS);
    check_whole_output(kmers, report);
    check_whole_output(kmers_on_two_hosts, report);
    kmer_figures figures = figures_in(report);
    free(report);
    return figures;
}

/* Makes sure that an input exists, and returns its right figures. */
static kmer_figures prepare(const char *input)
{
    static kmer_figures one, ten, reads;
    if (one.total == 0) {
        link_genome();
        one = make_input(GENOME_PLAIN, 1);
    }
    if (strcmp(input, GENOME_TEN) == 0)
        return ten = ten.total ? ten : make_input(GENOME_TEN, 10);
    if (strcmp(input, GENOME_READS) == 0)
        return reads = reads.total ? reads : make_reads();
    return one;
}

static void check(const char *command, const process_output *output, kmer_figures wanted)
{
    kmer_figures found = figures_in(output->text);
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

static double time_counting(const char *program, const char *input)
{
    return time_kmers(program, input, PROCESS_PLAIN) -
           process_seconds(command_for(program, "/dev/null").text);
}

double kmers_one_host_seconds(const char *input)
{
    return time_counting(kmers, input);
}

double kmers_two_hosts_seconds(const char *input)
{
    return time_counting(kmers_on_two_hosts, input);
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

double kmc_seconds(const char *input)
{
    return kmc_run_seconds(input, prepare(input));
}

/* One run serves for all rounds, since each takes many seconds. */
double kmc_peak_bytes(const char *input)
{
    static double peak;
    return peak = peak > 0 ? peak : kmc_run_peak_bytes(input, prepare(input));
}

double kmers_allowed_bytes(const char *input)
{
    return 80.0 * (double)prepare(input).distinct + 100e6;
}
