/* What kmers says when it cannot count, and while it does. */
#include "examples/kmers.h"
#include "support/scratch.h"

#include <stdio.h>
#include <string.h>

enum { USAGE_ERROR = 2 };

/* No failure may print figures. */
static outcome fail_with(const char *arguments)
{
    outcome result = run_shell(UPCRUN " -n 2 " KMERS " %s", arguments);
    assert_string_equal(result.out, "");
    return result;
}

TEST(a_file_that_cannot_be_read)
{
    write_file("good.fa", ">good\nACGT\n");
    assert_ended(fail_with("good.fa absent.fa"), 1, "absent.fa", "No such file");
    assert_ended(fail_with("/usr"), 1, "/usr", "Is a directory");
}

TEST(a_truncated_or_damaged_gzip_file)
{
    assert_printed(run_shell("{ echo '>a'; seq 9999 | tr 0-9 ACGTACGTAC; } | gzip >whole.gz &&"
                             "head -c 500 whole.gz >half.gz && head -c -1 whole.gz >most.gz &&"
                             "{ head -c -8 whole.gz; echo checksum; } >damaged.gz"),
                   "");
    assert_ended(fail_with("half.gz"), 1, "half.gz", "truncated");
    assert_ended(fail_with("most.gz"), 1, "most.gz", "truncated");
    assert_ended(fail_with("damaged.gz"), 1, "damaged.gz", "damaged");
}

TEST(a_fastq_file_cut_anywhere_in_a_record)
{
    const char first[] = "@1\nACGT\n+\nIIII\n", second[] = "@2\nACGT\n+\nIIII";
    for (int kept = 1; kept < (int)strlen(second); kept++) {
        char text[64];
        snprintf(text, sizeof text, "%s%.*s", first, kept, second);
        write_file("cut.fq", text);
        assert_ended(fail_with("cut.fq"), 1, "cut.fq", "truncated", "record 2");
    }
}

TEST(a_fault_in_any_share_is_told_by_its_record)
{
    assert_printed(run_shell("seq 20000 | sed 's/.*/@&\\nACGT\\n+\\nIIII/' >good.fq &&"
                             "sed 8s/I// good.fq >early.fq && sed 79998s/A/%%/ good.fq >late.fq &&"
                             "bgzip -l0 <good.fq | head -c -28 >cut.gz"),
                   "");
    assert_ended(fail_with("early.fq"), 1, "early.fq", "record 2 ");
    assert_ended(fail_with("good.fq late.fq"), 1, "late.fq", "record 20000 ", "'%'");
    assert_ended(fail_with("cut.gz"), 1, "cut.gz", "is truncated");
}

TEST(a_foreign_file)
{
    const char *const texts[] = {
        "name,address\nAda,ada@example.org\n", "ACGTACGT\n",
        "@HD\tVN:1.6\n@SQ\tSN:chr1\tLN:4\n",   ">binary\nAC\x01\x02GT\n",
        "@1\nACGT\n+\nIIII\nstray words\n",    ">a\nACGT\n<html>404</html>\n",
        "> quoted mail\nHow are you?\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        write_file("foreign", texts[i]);
        assert_ended(fail_with("foreign"), 1, "foreign", "not FASTA or FASTQ");
    }
    assert_ended(fail_with("/bin/sh"), 1, "/bin/sh", "not FASTA or FASTQ");
    assert_ended(fail_with("/dev/zero"), 1, "/dev/zero", "not FASTA or FASTQ");
}

TEST(a_protein)
{
    write_file("protein.fa", ">dna\nACGT\n>insulin\nMALWMRLLPLLALLALWGPDPAAA\n");
    assert_ended(fail_with("protein.fa"), 1, "protein.fa", "DNA or RNA", "record 2");
}

TEST(a_bad_k)
{
    assert_ended(fail_with("-k 0 /dev/null"), USAGE_ERROR, "\"0\"", "1 to 31");
    assert_ended(fail_with("-k 32 /dev/null"), USAGE_ERROR, "\"32\"", "1 to 31");
    assert_ended(fail_with("-k 2x /dev/null"), USAGE_ERROR, "\"2x\"", "1 to 31");
}

TEST(a_bad_command_line_gets_the_usage_once)
{
    assert_ended(fail_with(""), USAGE_ERROR, "usage: kmers");
    assert_ended(fail_with("-k"), USAGE_ERROR, "usage: kmers");
    assert_ended(fail_with("-x /dev/null"), USAGE_ERROR, "usage: kmers");

    outcome help = run_shell(UPCRUN " -n 2 " KMERS " --help");
    assert_int_equal(help.status, 0);
    assert_int_equal(occurrences(help.out, "usage: kmers"), 1);
}

TEST(a_full_disk)
{
    assert_ended(run_shell(KMERS " /dev/null >/dev/full"), 1, "No space left on device");
}

/* A run on a terminal is fed until it shows progress. A run with no terminal has rounds both before
 * and after that one, so it is long enough to show progress too, but must not. */
TEST(progress_shows_on_a_terminal_only)
{
    write_file("rounds", "echo '>unknown'; head -c 2500000 /dev/zero | tr '\\0' N; echo");
    write_file("watched", "until [ -e seen ]; do sh rounds; done | " UPCRUN " -n 2 " KMERS " -");
    write_file("watch", ON_TERMINAL("sh watched") " | { head -c 8; touch seen; cat; } >shown");
    assert_printed(
        run_shell("{ sh rounds; sh rounds; sh watch; } | " UPCRUN " -n 2 " KMERS " - >/dev/null"),
        "");
    assert_mentions(run_shell("cat shown").out, "\rcounted", "million bases\r\033[Ktotal 0\r\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_cannot_be_read),
        cmocka_unit_test(a_truncated_or_damaged_gzip_file),
        cmocka_unit_test(a_fastq_file_cut_anywhere_in_a_record),
        cmocka_unit_test(a_fault_in_any_share_is_told_by_its_record),
        cmocka_unit_test(a_foreign_file),
        cmocka_unit_test(a_protein),
        cmocka_unit_test(a_bad_k),
        cmocka_unit_test(a_bad_command_line_gets_the_usage_once),
        cmocka_unit_test(a_full_disk),
        cmocka_unit_test(progress_shows_on_a_terminal_only),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
