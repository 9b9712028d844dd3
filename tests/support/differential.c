/* A generator's command line. */
#include "support/differential.h"

#include "support/compare.h"
#include "support/test.h"

#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void print_usage(FILE *out, const generator *cases)
{
    fprintf(out,
            "Usage: %s [OPTION]... SEED | FIRST-LAST\n%s\n\n"
            "  -f FLAGS   the compiler's options for the program under test (default: -O2)\n"
            "  -r FLAGS   those for the reference (default: -O0)\n"
            "  -n JOBS    thread counts, or HOSTSxRANKS (default: " TEST_JOBS ")\n"
            "  -T N       compile for N threads, and run only the jobs of that size\n"
            "  -b N       put N seeds in each program (default: %u)\n"
            "  -k FOLDER  keep the last source, programs and outputs there\n"
            "  -u UPCC    use that compiler; UPCC_CC names its back end\n"
            "  -c         %s\n"
            "  -p         only print the program\n",
            program_invocation_short_name, cases->purpose, cases->batch, cases->self_check);
}

static unsigned take_number(const char **rest, unsigned least, unsigned most)
{
    char *end;
    unsigned long number = strtoul(*rest, &end, 10);
    if (end == *rest || number < least || number > most)
        errx(2, "expected a number from %u to %u at \"%s\"", least, most, *rest);
    *rest = end;
    return (unsigned)number;
}

static bool take(const char **rest, char mark)
{
    bool is_there = **rest == mark;
    *rest += is_there;
    return is_there;
}

static void expect_end(const char *rest)
{
    if (*rest)
        errx(2, "unexpected \"%s\"; -h gives help", rest);
}

static unsigned parse_number(const char *word, unsigned most)
{
    unsigned number = take_number(&word, 1, most);
    expect_end(word);
    return number;
}

static seeds parse_seeds(const char *word)
{
    seeds range;
    range.first = take_number(&word, 0, INT_MAX);
    range.last = take(&word, '-') ? take_number(&word, range.first, INT_MAX) : range.first;
    expect_end(word);
    return range;
}

static void parse_jobs(trial *chosen, const char *word)
{
    do {
        unsigned hosts = 1, ranks = take_number(&word, 1, MOST_THREADS);
        if (take(&word, 'x')) {
            hosts = ranks;
            ranks = take_number(&word, 1, MOST_THREADS / hosts);
        }
        if (!chosen->static_threads || chosen->static_threads == (int)(hosts * ranks))
            chosen->jobs[chosen->job_count++] = (job){(int)hosts, (int)ranks};
    } while (chosen->job_count < COUNT_OF(chosen->jobs) && take(&word, ','));
    expect_end(word);
    if (chosen->job_count == 0)
        chosen->jobs[chosen->job_count++] = (job){1, chosen->static_threads};
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static int compare_all(trial chosen, seeds range, unsigned batch)
{
    char scratch[] = "/tmp/upland-random-XXXXXX";
    if (chosen.folder)
        mkdir(chosen.folder, 0777); /* if it is of no use, opening a file in it says why */
    else if (!(chosen.folder = mkdtemp(scratch)))
        err(2, "%s", scratch);
    setenv("UPCC_CC", TEST_CC, false);
    verdict result = {0};
    for (unsigned first = range.first; first <= range.last; first += batch) {
        unsigned last = range.last - first < batch ? range.last : first + batch - 1;
        compare(&chosen, (seeds){first, last}, &result);
    }
    if (chosen.folder == scratch)
        nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    printf("seeds %u-%u: %u failed\n", range.first, range.last, result.failures);
    return result.failures ? 1 : result.lacks_hosts ? TEST_SKIPPED : 0;
}

int differential_main(const generator *cases, int argc, char **argv)
{
    trial chosen = {.cases = cases, .upcc = TEST_UPCC, .flags = "-O2", .reference_flags = "-O0"};
    const char *jobs = TEST_JOBS;
    unsigned batch = cases->batch;
    bool only_prints = false;
    for (int option; (option = getopt(argc, argv, "f:r:n:T:b:k:u:cph")) != -1;) {
        switch (option) {
        case 'f': chosen.flags = optarg; break;
        case 'r': chosen.reference_flags = optarg; break;
        case 'n': jobs = optarg; break;
        case 'T': chosen.static_threads = (int)parse_number(optarg, MOST_THREADS); break;
        case 'b': batch = parse_number(optarg, INT_MAX); break;
        case 'k': chosen.folder = optarg; break;
        case 'u': chosen.upcc = optarg; break;
        case 'c': chosen.checks_itself = true; break;
        case 'p': only_prints = true; break;
        case 'h': print_usage(stdout, cases); return 0;
        default: print_usage(stderr, cases); return 2;
        }
    }
    if (optind != argc - 1) {
        print_usage(stderr, cases);
        return 2;
    }
    seeds range = parse_seeds(argv[optind]);
    parse_jobs(&chosen, jobs);
    if (!only_prints)
        return compare_all(chosen, range, batch);
    write_program(stdout, &chosen, range);
    return 0;
}
