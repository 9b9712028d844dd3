/* align against the textbook loop, and what it makes of people's files. */
#include "support/run.h"
#include "support/scratch.h"

#include <stdio.h>
#include <string.h>

#define ALIGN TEST_EMULATOR " '" TEST_ALIGN "'"

enum { LONGEST = 2100 };

static size_t textbook_distance(const char *a, const char *b)
{
    static size_t rows[2][LONGEST + 1];
    size_t height = strlen(a), width = strlen(b);
    for (size_t i = 0; i <= height; i++) {
        size_t *row = rows[i % 2], *above = rows[(i + 1) % 2];
        for (size_t j = 0; j <= width; j++) {
            row[j] = i == 0 || j == 0 ? i + j : above[j - 1] + (a[i - 1] != b[j - 1]);
            if (i > 0 && above[j] + 1 < row[j])
                row[j] = above[j] + 1;
            if (j > 0 && row[j - 1] + 1 < row[j])
                row[j] = row[j - 1] + 1;
        }
    }
    return rows[height % 2][width];
}

static void write_fasta(const char *path, const char *letters)
{
    char text[LONGEST + 16];
    snprintf(text, sizeof text, ">s\n%s\n", letters);
    write_file(path, text);
}

/* The lengths lie around the tiles' edges. B is A with a few changes, or unrelated. */
TEST(random_sequences)
{
    const size_t lengths[][2] = {{0, 0},     {0, 7},    {1, 1},       {600, 0},     {511, 513},
                                 {512, 512}, {1, 1025}, {1537, 1024}, {2100, 2047}, {2048, 2100}};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        char a[LONGEST + 1] = "", b[LONGEST + 1] = "", expected[32];
        for (size_t j = 0; j < lengths[i][0]; j++)
            a[j] = "ACGT"[random_below(&seed, 4)];
        for (size_t j = 0; j < lengths[i][1]; j++) {
            bool copies = i % 2 == 0 && j + j / 100 < lengths[i][0] && random_below(&seed, 20);
            b[j] = *(copies ? &a[j + j / 100] : &"ACGT"[random_below(&seed, 4)]);
        }
        write_fasta("a.fa", a);
        write_fasta("b.fa", b);
        snprintf(expected, sizeof expected, "distance %zu\n", textbook_distance(a, b));
        for (int threads = 1; threads <= 4; threads += 3)
            assert_printed(run_shell("UPLAND_POOL_SIZE=%d " ALIGN " a.fa b.fa", threads), expected);
        assert_printed(run_shell(UPCRUN " -n 3 " ALIGN " a.fa b.fa"), expected);
    }
}

TEST(files_as_people_save_them)
{
    const char *const texts[] = {
        ">a\nKITTEN\n",
        ">a\r\nKIT\r\nTEN\r\n",
        ">a\rKIT\rTEN",
        "\xef\xbb\xbf>a b\nkitTen",
        "\n\n>a\n\nKIT TEN \n\n\n",
        "@a\nKITTEN\n+\n@IIIII\n\n",
        "@a\r\nkitten\r\n+a\r\nIIIIII\r\n",
    };
    write_file("b.fa", ">b\nSITTING\n");
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        write_file("a.fa", texts[i]);
        assert_printed(run_shell(ALIGN " a.fa b.fa && gzip <a.fa | " ALIGN " b.fa -"),
                       "distance 3\ndistance 3\n");
    }
}

TEST(u_is_t_in_rna_but_not_in_a_protein)
{
    write_file("a.fa", ">dna\nACGTTNT\n");
    write_file("b.fa", ">rna\nACGUuNA\n");
    assert_printed(run_shell(ALIGN " a.fa b.fa"), "distance 1\n");
    write_file("a.fa", ">threonine\nMLTG\n");
    write_file("b.fa", ">selenocysteine\nMLUG\n");
    assert_printed(run_shell(ALIGN " a.fa b.fa"), "distance 1\n");
}

TEST(further_records_get_a_warning)
{
    write_file("two.fa", ">a\nACGT\n>b\nTTTT\n");
    write_file("one.fa", ">a\nACGA\n");
    outcome result = run_shell(ALIGN " two.fa one.fa");
    assert_ended(result, 0, "two.fa", "using the first");
    assert_string_equal(result.out, "distance 1\n");
}

TEST(bad_files_and_arguments)
{
    const char *const cases[][2] = {{"", "is empty"},
                                    {"ACGT\n", "does not start"},
                                    {">a\nAC<b>\n", "'<'"},
                                    {"@a\nACGT\n+\nII", "truncated"},
                                    {"@a\nACGT\n", "truncated"}};
    write_file("good.fa", ">a\nACGT\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("bad", cases[i][0]);
        assert_ended(run_shell(ALIGN " good.fa bad"), 1, "bad", cases[i][1]);
    }
    assert_ended(run_shell("gzip <good.fa | head -c -3 >cut.gz; " ALIGN " cut.gz good.fa"), 1,
                 "cut.gz", "truncated");
    assert_ended(run_shell(ALIGN " absent.fa good.fa"), 1, "absent.fa", "No such file");
    assert_ended(run_shell(ALIGN " good.fa"), 2, "usage: align");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_sequences),
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(u_is_t_in_rna_but_not_in_a_protein),
        cmocka_unit_test(further_records_get_a_warning),
        cmocka_unit_test(bad_files_and_arguments),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
