/* kmers agrees with a simple serial count, however the sequences are written down. */
#include "examples/kmers.h"
#include "support/scratch.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LETTERS = 1000 * 1000 };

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
    static size_t histogram[MAX_LETTERS];
    memset(histogram, 0, sizeof histogram);
    size_t total = 0, distinct = 0, max = 0;
    for (const char *start = sequences; *start; start++)
        total += canonical_code(start, k, &codes[total]);
    qsort(codes, total, sizeof *codes, compare_codes);
    for (size_t first = 0, count; first < total; first += count, distinct++) {
        for (count = 1; first + count < total && codes[first + count] == codes[first];)
            count++;
        histogram[count]++;
        max = count > max ? count : max;
    }

    static char report[1 << 16];
    FILE *out = fmemopen(report, sizeof report, "w");
    fprintf(out, "total %zu\ndistinct %zu\nunique %zu\nmax %zu\n\n count       k-mers\n", total,
            distinct, histogram[1], max);
    for (size_t count = 1; count <= max; count++)
        if (count < 10 || histogram[count] > 0)
            fprintf(out, "%6zu %12zu\n", count, histogram[count]);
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

TEST(every_k)
{
    generate(1, 6, 0, 4000);
    write_fasta("in.fa", 70);
    for (int k = 1; k <= 31; k++)
        assert_printed(count(1 + k % 3, k, "in.fa"), serial_report(k));
}

TEST(by_itself_and_with_k_21_by_default)
{
    generate(2, 3, 100, 2000);
    write_fasta("in.fa", 70);
    assert_printed(run_shell(KMERS " in.fa"), serial_report(21));
}

/* Each file is large enough for two shares, unless it is compressed. */
TEST(each_way_to_save_a_file)
{
    const char *const filters[] = {
        "cat",
        "gzip",
        "split -b 50000 --filter=gzip", /* several members */
        "bgzip",
        "split -b 50000 --filter=bgzip",
        "(dd bs=5000 count=1 status=none | bgzip; cat | gzip)",
        "tr Tt Uu",
        "sed 's/$/\\r/'",
        "tr '\\n' '\\r'",
        "head -c -1",
        "sed '1s/^/\\xef\\xbb\\xbf/'",
        "sed '1s/^/\\n/; 0~4s/$/\\n/; $s/$/\\n\\n/'",
    };
    generate(3, 800, 1, 300);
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
    assert_printed(count(3, 9, "/dev/null head.gz tail"), serial_report(9));
}

TEST(no_k_mer_at_all)
{
    generate(5, 4, 0, 20);
    write_fasta("in.fa", 70);
    assert_printed(count(2, 21, "in.fa"), serial_report(21));
    assert_printed(count(2, 21, "/dev/null"), serial_report(21));
}

/* With -l0, bgzip stores its blocks as they are, so the file stays large enough to divide. */
static void assert_shares_add_up(const char *path, int k, const char *report)
{
    assert_printed(
        run_shell("bgzip -l0 <%s >one.gz && split -b 65536 --filter='bgzip -l0' <%s >many.gz &&"
                  "(head -c 100000 %s | bgzip -l0; tail -c +100001 %s | gzip -1) >mixed.gz",
                  path, path, path, path),
        "");
    for (int ranks = 2; ranks <= 4; ranks++)
        assert_printed(count(ranks, k, path), report);
    assert_printed(count(3, k, "one.gz"), report);
    assert_printed(count(4, k, "many.gz"), report);
    assert_printed(count(2, k, "mixed.gz"), report);
}

TEST(shares_of_long_records)
{
    generate(6, 2, 140 * 1000, 150 * 1000);
    const char *report = serial_report(31);
    const int widths[] = {30, 31, MAX_LETTERS};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        write_fasta("in.fa", widths[i]);
        assert_shares_add_up("in.fa", 31, report);
    }
}

TEST(shares_of_reads)
{
    generate(7, 2000, 0, 150);
    write_fastq("in.fq");
    assert_shares_add_up("in.fq", 21, serial_report(21));
}

/* Each rank opens a file to compare it, and again for its share. Were a cut wrong, the counts would
 * still be right, but rank 0 would open the file once more. */
TEST(ordinary_files_are_read_in_shares)
{
    if (!TEST_IS_PLAIN)
        skip();
    generate(11, 3, 90 * 1000, 100 * 1000);
    write_fasta("in.fa", 70);
    generate(12, 1000, 100, 150);
    write_fastq("in.fq");
    outcome opens = run_shell("sed 's/$/\\r/' in.fq >in.crlf && bgzip -l0 <in.fq >in.gz &&"
                              "strace -f -e openat -o log " UPCRUN " -n 3 " KMERS
                              " in.fa in.fq in.crlf in.gz >/dev/null && grep -c '\"in[.]' log");
    assert_printed(opens, "24\n");
}

/* Qualities on several lines can look just like a record, and FASTQ may follow FASTA. */
TEST(a_share_that_starts_in_the_wrong_place)
{
    const char *const records[] = {"@r\nACGTACGTTGCA\n+\nI\n@\nGGGG\n+\nIIII\n@\n",
                                   "@r\nACGTACGTTGCA\n+\nGGGGGGGGGGGG\n"};
    const char *const firsts[] = {"", ">empty\n"};
    enum { COPIES = 9000 };
    for (size_t i = 0; i < COPIES; i++)
        memcpy(sequences + 13 * i, "ACGTACGTTGCA ", 14);
    const char *report = serial_report(3);
    for (size_t kind = 0; kind < COUNT_OF(records); kind++) {
        FILE *file = fopen("in", "w");
        fputs(firsts[kind], file);
        for (int i = 0; i < COPIES; i++)
            fputs(records[kind], file);
        fclose(file);
        for (int ranks = 2; ranks <= 4; ranks++)
            assert_printed(count(ranks, 3, "in"), report);
    }
}

/* As on hosts with no common file system. */
TEST(a_path_means_what_it_means_to_rank_0)
{
    generate(9, 1000, 150, 150);
    assert_printed(run_shell("mkdir 0 1 2"), "");
    write_fastq("1/in.fq");
    generate(10, 1000, 150, 150);
    write_fastq("0/in.fq");
    assert_printed(run_shell("touch -r 0/in.fq 1/in.fq"), "");
    write_file("elsewhere", "cd $UPLAND_RANK && exec " KMERS " /dev/null in.fq");
    const char *report = serial_report(21);
    for (int ranks = 2; ranks <= 3; ranks++)
        assert_printed(run_shell(UPCRUN " -n %d sh elsewhere", ranks), report);
}

/* Few bins get nearly everything, and they merge and grow many times. */
TEST(low_complexity)
{
    enum { PART = 100 * 1000 };
    uint64_t seed = 8;
    char *next = sequences;
    for (int i = 0; i < PART; i++)
        *next++ = "AT"[random_below(&seed, 2)];
    for (int i = 0; i < PART; i++)
        *next++ = random_below(&seed, 500) == 0 ? 'C' : 'A';
    for (int i = 0; i < PART; i++)
        *next++ = "TTAGGGC"[random_below(&seed, 500) == 0 ? 6 : i % 6];
    memcpy(next, " ", 2);
    write_fasta("in.fa", 70);
    const int ks[] = {5, 11, 31};
    for (size_t i = 0; i < COUNT_OF(ks); i++)
        assert_printed(count(3, ks[i], "in.fa"), serial_report(ks[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_k),
        cmocka_unit_test(by_itself_and_with_k_21_by_default),
        cmocka_unit_test(each_way_to_save_a_file),
        cmocka_unit_test(several_files_and_standard_input_add_up),
        cmocka_unit_test(no_k_mer_at_all),
        cmocka_unit_test(shares_of_long_records),
        cmocka_unit_test(shares_of_reads),
        cmocka_unit_test(ordinary_files_are_read_in_shares),
        cmocka_unit_test(a_share_that_starts_in_the_wrong_place),
        cmocka_unit_test(a_path_means_what_it_means_to_rank_0),
        cmocka_unit_test(low_complexity),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
