#include "support/run.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORDCOUNT TEST_EMULATOR " '" TEST_WORDCOUNT "'"
#define ON_THREE UPCRUN " -n 3 " WORDCOUNT

/* Writes `text`: random words, of several blocks for each rank, with a few that are longer than a
 * message or a block. Writes `wanted` too, by sort and uniq. */
static void write_random_text(void)
{
    static const char *const gaps[] = {" ", "\r\n", "\n", ", ", "--", "\t", "\r", ".\""};
    static const uint64_t long_sizes[] = {16, 17, 300, 5000, 70000};
    FILE *file = fopen("text", "w");
    assert_non_null(file);
    uint64_t seed = 1;
    for (size_t i = 0; i < 60000; i++) {
        fputs(gaps[random_below(&seed, COUNT_OF(gaps))], file);
        if (i % 4000 == 0)
            fprintf(file, "%0*d", (int)long_sizes[i / 4000 % COUNT_OF(long_sizes)], 7);
        else
            for (uint64_t size = 1 + random_below(&seed, 7); size > 0; size--)
                fputc("abcABCzZ1"[random_below(&seed, 9)], file);
    }
    assert_int_equal(fclose(file), 0);
    assert_printed(
        run_shell("export LC_ALL=C; tr -cs A-Za-z0-9 '\\n' <text | tr A-Z a-z | grep . | "
                  "sort | uniq -c | sort -s -k1,1nr | sed 's/^/   /' >counts; "
                  "echo 60000 words, $(wc -l <counts) distinct | cat - counts >wanted"),
        "");
}

static void assert_counts_random_text(const char *command)
{
    assert_printed(run_shell("%s >found && cmp found wanted", command), "");
}

TEST(every_count_is_that_of_sort_and_uniq)
{
    write_random_text();
    assert_counts_random_text(WORDCOUNT " -n 60000 text");
    assert_counts_random_text(ON_THREE " -n 60000 text");
    assert_counts_random_text("cat text | " ON_THREE " -n 60000 -");
    assert_printed(run_shell("head -n 8 wanted >top; " ON_THREE " -n 7 text | cmp - top"), "");
}

TEST(the_map_may_span_hosts)
{
    write_random_text();
    assert_printed(run_shell("printf 'looked up:\\n' >>wanted; for word in a b c z 1; do "
                             "grep \" $word$\" counts; done >>wanted"),
                   "");
    assert_counts_random_text(UPCRUN " --hosts h0,h1 -n 2 " WORDCOUNT
                                     " -n 60000 -w 'a b c z 1' text");
}

TEST(spellings_of_one_word_count_together)
{
    write_file("text", "\ufeffCafé CAFÉ cafe\u0301\r\n“Don’t” don't 'DON'T'\r\n"
                       "Maß—MASS\u00a0ΟΔΟΣ…οδος\u200bhy\u00adphen ☕ 東京。東京");
    assert_printed(run_shell(ON_THREE " text"), "13 words, 6 distinct\n"
                                                "         3 café\n"
                                                "         3 don't\n"
                                                "         2 mass\n"
                                                "         2 οδοσ\n"
                                                "         2 東京\n"
                                                "         1 hyphen\n");
}

/* Each file has one more blank in front, so the shares' boundaries fall on every byte in turn. */
TEST(no_word_is_cut_at_a_boundary)
{
    for (int i = 0; i < 40; i++) {
        char name[16], text[64];
        snprintf(name, sizeof name, "part%d", i);
        snprintf(text, sizeof text, "%*sa it's,naïve\r\n東京", i, "");
        write_file(name, text);
    }
    assert_printed(run_shell(ON_THREE " part*"), "160 words, 4 distinct\n"
                                                 "        40 a\n"
                                                 "        40 it's\n"
                                                 "        40 naïve\n"
                                                 "        40 東京\n");
}

TEST(files_may_be_empty_tiny_or_pipes)
{
    write_file("empty", "");
    write_file("tiny", "a");
    assert_printed(run_shell(ON_THREE " empty"), "0 words, 0 distinct\n");
    assert_printed(run_shell("mkfifo pipe; printf 'a b' >pipe & " ON_THREE
                             " tiny empty pipe /dev/null "
                             "/dev/stdin <tiny"),
                   "4 words, 2 distinct\n         3 a\n         1 b\n");
}

TEST(words_are_looked_up_at_their_owners)
{
    write_file("text", "to be, or not to be");
    assert_printed(run_shell(ON_THREE " -n 0 -w To -w 'be or' -w question text"),
                   "6 words, 4 distinct\nlooked up:\n"
                   "         2 to\n         2 be\n         1 or\n         0 question\n");
    assert_printed(
        run_shell("long=$(printf %%020000d 1); echo $long $long ${long}1 >text; " ON_THREE
                  " -n 0 -w \"$long ${long}1 ${long}2\" text | tr -s 0"),
        "3 words, 2 distinct\nlooked up:\n"
        "         2 01\n         1 011\n         0 012\n");
}

TEST(what_cannot_be_counted_is_refused)
{
    write_file("latin1", "un caf\xe9 noir");
    assert_ended(run_shell(ON_THREE " latin1"), 1, "latin1 is not UTF-8 text", "near byte 7",
                 "iconv");
    assert_ended(run_shell("printf 'h\\0i\\0' | " WORDCOUNT " -"), 1, "input is not UTF-8");
    assert_ended(run_shell(ON_THREE " absent"), 1, "absent: No such file");
    assert_ended(run_shell(WORDCOUNT " ."), 1, ".: Is a directory");
    assert_ended(run_shell(WORDCOUNT " /dev/null >/dev/full"), 1, "cannot write the result");
    assert_ended(run_shell(WORDCOUNT " -n ten latin1"), 2, "-n is \"ten\"");
    assert_ended(run_shell(WORDCOUNT), 2, "usage: wordcount");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest on_one_host[] = {
        cmocka_unit_test(every_count_is_that_of_sort_and_uniq),
        cmocka_unit_test(spellings_of_one_word_count_together),
        cmocka_unit_test(no_word_is_cut_at_a_boundary),
        cmocka_unit_test(files_may_be_empty_tiny_or_pipes),
        cmocka_unit_test(words_are_looked_up_at_their_owners),
        cmocka_unit_test(what_cannot_be_counted_is_refused),
    };
    const struct CMUnitTest on_two[] = {cmocka_unit_test(the_map_may_span_hosts)};
    if (argc > 1 && strcmp(argv[1], "--hosts") == 0)
        return cmocka_run_group_tests(on_two, scratch_enter, scratch_leave);
    return cmocka_run_group_tests(on_one_host, scratch_enter, scratch_leave);
}
