/* Errors, deadlock reports, --check and --profile give the program's routine, values and line. */
#include "observe/jobs.h"

#include <stdlib.h>

static bool has_hosts;

/* The last part of a place, since a report may shorten a long path. */
static expected_line place_of(const char *mark, const char *after)
{
    expected_line whole = at_mark("", TEST_SOURCE, mark), place;
    const char *last = basename(whole.text);
    snprintf(place.text, sizeof place.text, "%.*s%s", (int)strcspn(last, "\n"), last, after);
    return place;
}

#define LINE(mark, after) place_of(mark, after).text

static outcome make(const char *build, const char *mistake)
{
    return run_shell("%s -n 2 '" TEST_MISTAKES "_%s' %s", launcher, build, mistake);
}

static void assert_in_its_own_terms(const char *report)
{
    static const char *const foreign[] = {"upl_", "upc_", "UPL_", "offset", "rank"};
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++)
        if (strstr(report, foreign[i]))
            fail_msg("\"%s\" is in:\n%s", foreign[i], report);
}

#define assert_reported(result, ...)                                                               \
    assert_reported_with(result, (const char *[]){__VA_ARGS__, NULL})
static void assert_reported_with(outcome result, const char *const *parts)
{
    assert_mentions_all(result.err, parts);
    assert_in_its_own_terms(result.err);
    assert_int_equal(result.status, 1);
}

TEST(the_line_is_the_programs_however_it_was_built)
{
    static const char *const builds[] = {TEST_BUILDS};
    for (size_t i = 0; i < sizeof builds / sizeof *builds; i++) {
        assert_reported(make(builds[i], "stack_address"), "shmem_long_p: 8 bytes at 0x", "PE 1",
                        "not symmetric", LINE("stack", "\n"));
        assert_reported(make(builds[i], "bad_pe"), "shmem_long_atomic_add: ", "PE 7",
                        LINE("bad PE", "\n"));
        assert_reported(make(builds[i], "two_branches"), "nelems 2 on PE 0", "nelems 3 on PE 1",
                        LINE("first branch", ""), LINE("second branch", ""));
    }
}

/* The line must follow each PE's value. */
static void assert_both_at(outcome result, const char *mark, const char *first, const char *second)
{
    assert_reported(result, first, second);
    assert_mentions(strstr(result.err, first), LINE(mark, ""));
    assert_mentions(strstr(result.err, second), LINE(mark, ""));
    assert_int_equal(occurrences(result.err, LINE(mark, "")),
                     occurrences(result.err, "mistakes.c:"));
}

TEST(a_mismatch_gives_both_calls_with_their_values_and_lines)
{
    assert_both_at(make("O2", "two_sizes"), "sizes", "nelems 2 on PE 0 at ",
                   "nelems 3 on PE 1 at ");
    assert_reported(make("static", "two_routines"), "shmem_int_max_reduce(nreduce 4) on PE 0",
                    "shmem_barrier_all on PE 1", LINE("reduce", ""), LINE("barrier", ""));
}

TEST(so_does_one_that_is_found_after_both_have_returned)
{
    assert_both_at(make("O2", "two_roots"), "roots", "PE_root 0 on PE 0 at ",
                   "PE_root 1 on PE 1 at ");
}

TEST(so_does_one_of_active_sets_or_allocations)
{
    assert_both_at(make("O0", "two_counts"), "counts", "nreduce 2 on PE 0 at ",
                   "nreduce 3 on PE 1 at ");
    assert_both_at(make("O2", "two_allocations"), "allocations", "size 64 on PE 0 at ",
                   "size 128 on PE 1 at ");
}

TEST(a_barrier_does_not_pass_for_shmem_finalize)
{
    assert_reported(make("O2", "extra_barrier"), "shmem_finalize on PE 0", LINE("finalize", ""),
                    "shmem_barrier_all on PE 1", LINE("last", ""));
}

TEST(a_crash_names_the_pe)
{
    assert_mentions(run_shell("ulimit -c 0; %s -n 2 '" TEST_MISTAKES "_O0' crash", launcher).err,
                    "PE 1 crashed on ");
}

TEST(status_and_a_deadlock_name_each_routine)
{
    const process job = start_shell(1, "exec %s -n 3 '" TEST_MISTAKES "_O2' deadlock", launcher);
    await_status(job.id, "PE 0: waits in shmem_long_wait_until", "PE 1: waits in shmem_set_lock");
    assert_reported(finish_shell(job),
                    "PE 0: waits in shmem_long_wait_until for the word at address 0x",
                    "of PE 0 to be >= 3; it is 0", LINE("wait", "\n"),
                    "PE 1: waits in shmem_set_lock for ", LINE("lock", "\n"),
                    "PE 2: waits in shmem_barrier_all for PE 0 and 1 more", LINE("stuck", "\n"));
}

TEST(the_checker_knows_the_heap)
{
    assert_reported(make("checked", "past_the_end"), "PE 0: shmem_long_p at ",
                    LINE("sixth", ": a write of 8 bytes at address 0x"),
                    "of PE 1 is out of bounds: it starts at byte 40 of that PE's 40 bytes",
                    LINE("five", ";"));
    assert_reported(make("checked", "after_free"), "PE 0: shmem_long_atomic_inc at ",
                    LINE("late", ": "), "is after free", LINE("free", ";"));
}

TEST(the_checker_knows_variables)
{
    assert_reported(
        make("checked", "past_a_variable"), "PE 0: shmem_long_put at ",
        LINE("three", ": a write of 24 bytes at address 0x"),
        "of PE 1 is out of bounds: it starts at byte 0 of that PE's 16 bytes of 'locks'");
    assert_reported(make("checked", "into_padding"), LINE("padding", ": a write of 1 byte at "),
                    "starts at byte 29 of that PE's 29 bytes of '", "letters'");
}

TEST(the_checker_knows_the_local_side_of_a_transfer)
{
    assert_reported(make("checked", "past_a_destination"), LINE("small", ": a write of 24 bytes"),
                    "of PE 0 is out of bounds", "16 bytes allocated at ");
    assert_reported(make("checked", "past_a_source"), LINE("short", ": a read of 24 bytes"),
                    "of PE 0 is out of bounds", "16 bytes of 'locks'");
}

TEST(the_checker_watches_buffers_until_the_quiet)
{
    if (TEST_INSTRUMENTS)
        assert_reported(make("checked", "early_result"), "shmem_long_get_nbi at ",
                        LINE("get", ": "), "is read before the quiet",
                        LINE("early", ": byte 8 of 16"));
    assert_reported(make("checked", "changed_source"), "shmem_long_put_nbi at ", LINE("put", ": "),
                    "was changed before the quiet",
                    LINE("quiet", ": byte 8 went from 0x02 to 0x03"));
}

TEST(the_checker_compares_strides)
{
    assert_reported(make("checked", "two_strides"),
                    "shmem_long_alltoalls: sst is 1 on PE 0, but 2 on PE 1", LINE("strides", "\n"));
}

TEST(the_checker_allows_what_openshmem_does)
{
    assert_printed(make("checked", "none"), "");
}

/* Its output is the trace, and the page's table of accesses. */
static outcome run_profiled(const char *name)
{
    char folder[] = "/tmp/upland-profile-XXXXXX";
    assert_non_null(mkdtemp(folder));
    return run_shell("%s -n 2 --profile %s '" TEST_MISTAKES "_O2' %s; cd %s && cat trace.json && "
                     "grep accessesIn: profile.html; rm -r %s",
                     launcher, folder, name, folder, folder);
}

TEST(a_profile_gives_the_final_barrier_no_line_of_the_loaders)
{
    assert_mentions(run_profiled("late_return").err, "(before or after main)");
}

TEST(a_profile_sees_the_inline_paths)
{
    const outcome result = run_profiled("profiled");
    assert_mentions(result.err, "2 PEs on 1 host", "Remote accesses: 30 k",
                    "Atomics: 10 k\n    by the processor: 64-bit words with add\n",
                    LINE("many puts", ", in shmem_long_p\n"),
                    LINE("many adds", ", in shmem_long_atomic_add\n"));
    assert_in_its_own_terms(result.err);
    assert_mentions(result.out, "\"PE 1 on ", "\"name\":\"shmem_barrier_all\"",
                    "accessesIn:\"shmem_long_p\"");
}

int main(int argc, char **argv)
{
    has_hosts = jobs_dispatch(argc, argv, NULL, 0);
    const struct CMUnitTest anywhere[] = {
        cmocka_unit_test(a_mismatch_gives_both_calls_with_their_values_and_lines),
        cmocka_unit_test(so_does_one_that_is_found_after_both_have_returned),
        cmocka_unit_test(the_checker_knows_the_heap),
        cmocka_unit_test(the_checker_allows_what_openshmem_does),
    };
    const struct CMUnitTest on_one_host[] = {
        cmocka_unit_test(the_line_is_the_programs_however_it_was_built),
        cmocka_unit_test(so_does_one_of_active_sets_or_allocations),
        cmocka_unit_test(the_checker_compares_strides),
        cmocka_unit_test(a_barrier_does_not_pass_for_shmem_finalize),
        cmocka_unit_test(a_crash_names_the_pe),
        cmocka_unit_test(status_and_a_deadlock_name_each_routine),
        cmocka_unit_test(the_checker_watches_buffers_until_the_quiet),
        cmocka_unit_test(the_checker_knows_variables),
        cmocka_unit_test(the_checker_knows_the_local_side_of_a_transfer),
        cmocka_unit_test(a_profile_gives_the_final_barrier_no_line_of_the_loaders),
        cmocka_unit_test(a_profile_sees_the_inline_paths),
    };
    return cmocka_run_group_tests(anywhere, NULL, NULL) +
           (has_hosts ? 0 : cmocka_run_group_tests(on_one_host, NULL, NULL));
}
