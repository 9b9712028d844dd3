/* Both examples refuse a file that they cannot read whole, and say why, also from a pipe. */
#include "support/run.h"
#include "support/scratch.h"

#include <stdio.h>

/* `maker` is a shell command that prints the file. */
static void assert_refused(const char *maker, const char *reason)
{
    const char *const programs[] = {"'" TEST_KMERS "'", "'" TEST_ALIGN "' small.fa"};
    assert_printed(run_shell("{ %s; } >input", maker), "");
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        outcome result = run_shell(TEST_EMULATOR " %s input", programs[i]);
        assert_ended(result, 1, "input", reason);
        assert_string_equal(result.out, "");
        result = run_shell("cat input 2>&- | " TEST_EMULATOR " %s -", programs[i]);
        assert_ended(result, 1, reason);
        assert_string_equal(result.out, "");
    }
}

static int make_files(void **state)
{
    scratch_enter(state);
    write_file("small.fa", ">a\nACGT\n");
    return run_shell("{ echo '>a'; seq 30000 | tr 0-9 ACGTACGTAC; } >large.fa && "
                     "bgzip <large.fa >large.bgz && gzip <large.fa >large.gz")
        .status;
}

/* A block's length, less one, is at its offset 16. The block that marks the end has 28 bytes. */
TEST(a_cut_bgzip_file)
{
    assert_refused("head -c $(($(od -An -tu2 -j16 -N2 large.bgz) + 1)) large.bgz", "is truncated");
    assert_refused("head -c -28 large.bgz", "is truncated");
    assert_refused("head -c -20 large.bgz", "truncated");
    assert_refused("head -c 1000 large.bgz", "is truncated");
    assert_refused("cat large.bgz; head -c -28 large.bgz", "is truncated");
}

TEST(a_cut_gzip_file)
{
    assert_refused("head -c 5 large.gz", "is truncated");
    assert_refused("head -c 17 large.gz", "is truncated");
    assert_refused("head -c 1000 large.gz", "is truncated");
    assert_refused("head -c -1 large.gz", "is truncated");
    assert_refused("cat large.gz; head -c 1 large.gz", "is truncated");
}

TEST(compressed_and_plain_in_one_file)
{
    assert_refused("cat large.gz small.fa", "other data after");
    assert_refused("cat large.bgz small.fa", "other data after");
    assert_refused("cat large.bgz large.fa", "other data after");
    assert_refused("cat small.fa large.gz", "0x1f");
}

TEST(a_fastq_file_cut_after_its_first_record)
{
    assert_refused("printf '@1\\nACGT\\n+\\nIIII\\n@2\\nACGT\\n+\\nII'", "record 2");
}

TEST(other_compressions_are_named)
{
    assert_refused("bzip2 <small.fa", "bzip2-compressed");
    assert_refused("xz <small.fa", "XZ-compressed");
    assert_refused("zstd -q <small.fa", "Zstandard-compressed");
}

TEST(alignment_files_are_named)
{
    assert_refused("printf 'BAM\\1\\0\\0\\0\\0\\0\\0\\0\\0' | bgzip", "it is BAM");
    assert_refused("printf 'CRAM\\3\\0%020d' 0", "it is CRAM");
    assert_refused("printf '@HD\\tVN:1.6\\nr\\t4\\t*\\t0\\t0\\t*\\t*\\t0\\t0\\tAC\\tII\\n'",
                   "it is SAM");
}

TEST(utf_16_is_named)
{
    assert_refused("iconv -t UTF-16 small.fa", "UTF-16");
    assert_refused("iconv -t UTF-16 small.fa | gzip", "UTF-16");
    assert_refused("printf '\\376\\377'; iconv -t UTF-16BE small.fa", "UTF-16");
    assert_refused("iconv -t UTF-16LE small.fa", "UTF-16");
    assert_refused("iconv -t UTF-16BE small.fa", "UTF-16");
}

TEST(a_name_like_a_url_is_a_path)
{
    write_file("data:,a.fa", ">a\nACGA\n");
    assert_printed(run_shell(TEST_EMULATOR " '" TEST_ALIGN "' small.fa data:,a.fa"),
                   "distance 1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_bgzip_file),
        cmocka_unit_test(a_cut_gzip_file),
        cmocka_unit_test(compressed_and_plain_in_one_file),
        cmocka_unit_test(a_fastq_file_cut_after_its_first_record),
        cmocka_unit_test(other_compressions_are_named),
        cmocka_unit_test(alignment_files_are_named),
        cmocka_unit_test(utf_16_is_named),
        cmocka_unit_test(a_name_like_a_url_is_a_path),
    };
    return cmocka_run_group_tests(tests, make_files, scratch_leave);
}
