/* kmers agrees with a simple serial count, however the sequences are written down. */
#include "examples/kmers.h"
#include "support/scratch.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LETTERS = 3 * 1000 * 1000, HISTOGRAM_ROWS = 10 };

/* The sequences under test, each followed by a space. */
static char sequences[MAX_LETTERS];

/* Random bases, some in lower case, some unknown, and some repeating an earlier stretch. */
static void generate(uint64_t seed, size_t records, size_t shortest, size_t longest)
{
    char *next = sequences;
    for (size_t record = 0; record < records; record++) {
        size_t length = shortest + random_below(&seed, longest - shortest + 1);
        for (size_t i = 0; i < length; i++, next++) {
            bool repeats = i % 1000 >= 900;
            const char *letters = random_below(&seed, 200) == 0 ? "NnRY-*X." : "ACGTacgt";
            *next = *(repeats ? next - 50 : letters + random_below(&seed, 8));
        }
        *next++ = ' ';
    }
    *next = '\0';
}

/* Returns false if the k letters at `start` are not all bases. */
static bool canonical_code(const char *start, int k, uint64_t *code)
{
    static const char bases[] = {'A', 'C', 'G', 'T'};
    uint64_t forward = 0, reverse = 0;
    for (int i = 0; i < k; i++) {
        const char *base = memchr(bases, toupper(start[i]), sizeof bases);
        if (!base)
            return false;
        forward = forward * 4 + (uint64_t)(base - bases);
        reverse += (uint64_t)(3 - (base - bases)) << 2 * i;
    }
    *code = forward < reverse ? forward : reverse;
    return true;
}

static int compare_codes(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* What kmers should print, found by sorting. */
static const char *serial_report(int k)
{
    static uint64_t codes[MAX_LETTERS];
    size_t total = 0, distinct = 0, max = 0, histogram[HISTOGRAM_ROWS + 1] = {0};
    for (const char *start = sequences; *start; start++)
        total += canonical_code(start, k, &codes[total]);
    qsort(codes, total, sizeof *codes, compare_codes);
    for (size_t first = 0, count; first < total; first += count, distinct++) {
        for (count = 1; first + count < total && codes[first + count] == codes[first];)
            count++;
        histogram[count < HISTOGRAM_ROWS ? count : HISTOGRAM_ROWS]++;
        max = count > max ? count : max;
    }

    static char report[1024];
    FILE *out = fmemopen(report, sizeof report, "w");
    fprintf(out, "total %zu\ndistinct %zu\nunique %zu\nmax %zu\n\n count       k-mers\n", total,
            distinct, histogram[1], max);
    for (size_t row = 1; row < HISTOGRAM_ROWS && row <= max; row++)
        fprintf(out, "%6zu %12zu\n", row, histogram[row]);
    if (max >= HISTOGRAM_ROWS)
        fprintf(out, "%5d+ %12zu\n", HISTOGRAM_ROWS, histogram[HISTOGRAM_ROWS]);
    fclose(out);
    return report;
}

static void write_fasta(const char *path, int width)
{
    FILE *file = fopen(path, "w");
    for (const char *next = sequences; *next; next++) {
        fputs(">GATTACA is only a name\n", file);
        for (int left = (int)strcspn(next, " "), line; left > 0; left -= line, next += line) {
            line = left < width ? left : width;
            fprintf(file, "%.*s\n", line, next);
        }
    }
    fclose(file);
}

/* The qualities look like headers and bases. */
static void write_fastq(const char *path)
{
    FILE *file = fopen(path, "w");
    int length;
    for (const char *next = sequences; *next; next += length + 1) {
        length = (int)strcspn(next, " ");
        fprintf(file, "@read\n%.*s\n+\n", length, next);
        for (int i = 0; i < length; i++)
            fputc("@>+ACGT"[(length + i) % 7], file);
        fputc('\n', file);
    }
    fclose(file);
}

static outcome count(int ranks, int k, const char *files)
{
    return run_shell(UPCRUN " -n %d " KMERS " -k %d %s", ranks, k, files);
}

TEST(each_k_on_each_number_of_ranks)
{
    const int ks[] = {1, 2, 8, 21, 31};
    generate(1, 12, 0, 6000);
    write_fasta("in.fa", 70);
    for (size_t i = 0; i < COUNT_OF(ks); i++) {
        for (int ranks = 1; ranks <= 3; ranks++)
            assert_printed(count(ranks, ks[i], "in.fa"), serial_report(ks[i]));
    }
}

TEST(by_itself_and_with_k_21_by_default)
{
    generate(2, 3, 100, 2000);
    write_fasta("in.fa", 70);
    assert_printed(run_shell(KMERS " in.fa"), serial_report(21));
}

TEST(each_way_to_save_a_file)
{
    const char *const filters[] = {
        "cat",
        "gzip",
        "split -b 5000 --filter=gzip", /* several members */
        "bgzip",
        "split -b 5000 --filter=bgzip",
        "(dd bs=5000 count=1 status=none | bgzip; cat | gzip)",
        "tr Tt Uu",
        "sed 's/$/\\r/'",
        "tr '\\n' '\\r'",
        "head -c -1",
        "sed '1s/^/\\xef\\xbb\\xbf/'",
        "sed '1s/^/\\n/; 0~4s/$/\\n/; $s/$/\\n\\n/'",
    };
    generate(3, 200, 1, 300);
    write_fasta("in.fa", 60);
    write_fastq("in.fq");
    const char *report = serial_report(11);
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        assert_printed(run_shell("%s <in.fa >a && %s <in.fq >q", filters[i], filters[i]), "");
        assert_printed(count(2, 11, "a"), report);
        assert_printed(count(2, 11, "q"), report);
    }
}

TEST(several_files_and_standard_input_add_up)
{
    generate(4, 30, 1, 300);
    write_fastq("in.fq");
    assert_printed(run_shell("head -n 40 in.fq | gzip >head.gz && tail -n +41 in.fq >tail"), "");
    assert_printed(count(2, 9, "head.gz /dev/null - <tail"), serial_report(9));
}

TEST(no_k_mer_at_all)
{
    generate(5, 4, 0, 20);
    write_fasta("in.fa", 70);
    assert_printed(count(2, 21, "in.fa"), serial_report(21));
    assert_printed(count(2, 21, "/dev/null"), serial_report(21));
}

/* A round is about a million bases, and the first table has room for one and a half. */
TEST(several_rounds_and_a_table_that_grows)
{
    generate(6, 2, 1200 * 1000, 1300 * 1000);
    write_fasta("in.fa", MAX_LETTERS);
    assert_printed(count(3, 21, "in.fa"), serial_report(21));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_k_on_each_number_of_ranks),
        cmocka_unit_test(by_itself_and_with_k_21_by_default),
        cmocka_unit_test(each_way_to_save_a_file),
        cmocka_unit_test(several_files_and_standard_input_add_up),
        cmocka_unit_test(no_k_mer_at_all),
        cmocka_unit_test(several_rounds_and_a_table_that_grows),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
