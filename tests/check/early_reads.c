/* A result that is used before its sync draws a report with both lines, by each of the ways in
 * which that is seen; and nothing else does. */
#include "observe/jobs.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The builds of early.c, after TEST_EARLY. */
#define INSTRUMENTED "_upcc"
#define UNOPTIMISED "_O0"
#define OPTIMISED "_O3"

static outcome play(const char *build, const char *name)
{
    return run_shell("%s -n 2 '" TEST_EARLY "%s' %s", launcher, build, name);
}

/* Such as "/early.c:12: ". */
static expected_line place_of(const char *mark)
{
    expected_line whole = at_mark("", TEST_EARLY_SOURCE, mark), place;
    const char *last = basename(whole.text);
    snprintf(place.text, sizeof place.text, "/%.*s: ", (int)strcspn(last, "\n"), last);
    return place;
}

typedef struct mistake {
    const char *name, *start, *use, *verb, *byte;
} mistake;

static void assert_reported(const char *build, mistake made)
{
    char start[400], use[400];
    snprintf(start, sizeof start,
             "%sthe result of this non-blocking operation is %s before its sync",
             place_of(made.start).text, made.verb);
    snprintf(use, sizeof use, "%sbyte %s; sync it first", place_of(made.use).text, made.byte);
    outcome result = play(build, made.name);
    assert_mentions(result.err, "rank 0: ", start, use);
    assert_int_equal(result.status, 1);
}

/* Watchpoints see these too. */
static const mistake at_an_edge[] = {
    {"fetched_to_a_static", "fetch", "static read", "read", "0 of 8"},
    {"gathered", "gather", "gathered read", "read", "8 of 16"},
    {"fetched_by_a_list", "list", "listed read", "read", "0 of 16"},
    {"replied", "ask", "reply read", "read", "0 of 8"},
    {"reduced", "allreduce", "total read", "read", "0 of 8"},
    {"on_the_stack", "stack get", "stack read", "read", "0 of 8"},
    {"at_the_end_of_the_heap", "heap get", "heap read", "read", "7992 of 8000"},
    {"in_global_memory", "global copy", "global read", "read", "0 of 64"},
    {"in_a_section", "section get", "section read", "read", "3992 of 4000"},
    {"after_an_earlier_sync", "second get", "second read", "read", "0 of 8"},
    {"overwritten", "doomed get", "write", "overwritten", "0 of 8"},
};

static const mistake in_the_middle = {"by_another_thread", "middle get", "middle read", "read",
                                      "4000 of 8000"};

TEST(instrumented_code_is_seen_in_any_memory)
{
    for (size_t i = 0; i < COUNT_OF(at_an_edge); i++)
        assert_reported(INSTRUMENTED, at_an_edge[i]);
}

TEST(it_is_seen_at_any_byte_in_any_thread)
{
    assert_reported(INSTRUMENTED, in_the_middle);
}

TEST(clang_instruments_it_too)
{
    if (access(TEST_EARLY "_clang", X_OK) != 0)
        skip();
    assert_reported("_clang", in_the_middle);
    assert_printed(play("_clang", "none"), "");
}

static bool has_watchpoints(void)
{
#if defined(__x86_64__) && defined(PERF_ATTR_SIZE_VER7)
    static uint64_t unused;
    const struct perf_event_attr event = {PERF_TYPE_BREAKPOINT,
                                          sizeof event,
                                          .sample_period = 1,
                                          .exclude_kernel = true,
                                          .exclude_hv = true,
                                          .remove_on_exec = true,
                                          .sigtrap = true,
                                          .bp_type = HW_BREAKPOINT_RW,
                                          .bp_addr = (uintptr_t)&unused,
                                          .bp_len = sizeof unused};
    return close((int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0)) == 0;
#else
    return false;
#endif
}

TEST(unoptimised_code_is_seen_by_watchpoints)
{
    if (!has_watchpoints())
        skip();
    for (size_t i = 0; i < COUNT_OF(at_an_edge); i++)
        assert_reported(UNOPTIMISED, at_an_edge[i]);
}

TEST(checked_calls_are_seen_in_any_code)
{
    assert_reported(OPTIMISED,
                    (mistake){"by_a_put", "relayed get", "relaying put", "read", "32 of 72"});
    assert_reported(OPTIMISED,
                    (mistake){"by_a_get", "owned copy", "owned read", "read", "24 of 64"});
    assert_ended(play(OPTIMISED, "overwritten"), 1, place_of("doomed get").text,
                 "was changed before its sync", "byte 0 went from 0xfd to 0x01");
}

TEST(a_read_that_is_not_seen_gets_poison)
{
    assert_printed(play(OPTIMISED, "by_the_kernel"), "fdfdfdfdfdfdfdfd then 100\n");
}

TEST(a_section_is_checked_element_by_element)
{
    assert_ended(play(OPTIMISED, "past_a_section"), 1, place_of("long section").text,
                 "a write of 8 bytes", "starts at byte 8000 of that rank's 8000 bytes");
    assert_ended(play(OPTIMISED, "changed_section"), 1, place_of("section put").text, "the source",
                 "byte 8 went from 0x00 to 0x01");
}

TEST(a_correct_program_draws_nothing)
{
    assert_printed(play(INSTRUMENTED, "none"), "");
}

TEST(a_correct_program_draws_nothing_without_upcc)
{
    assert_printed(play(UNOPTIMISED, "none"), "");
    assert_printed(play(OPTIMISED, "none"), "");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest anywhere[] = {
        cmocka_unit_test(it_is_seen_at_any_byte_in_any_thread),
        cmocka_unit_test(a_correct_program_draws_nothing),
    };
    const struct CMUnitTest on_one_host[] = {
        cmocka_unit_test(instrumented_code_is_seen_in_any_memory),
        cmocka_unit_test(clang_instruments_it_too),
        cmocka_unit_test(unoptimised_code_is_seen_by_watchpoints),
        cmocka_unit_test(checked_calls_are_seen_in_any_code),
        cmocka_unit_test(a_read_that_is_not_seen_gets_poison),
        cmocka_unit_test(a_section_is_checked_element_by_element),
        cmocka_unit_test(a_correct_program_draws_nothing_without_upcc),
    };
    bool has_hosts = jobs_dispatch(argc, argv, NULL, 0);
    return cmocka_run_group_tests(anywhere, NULL, NULL) +
           (has_hosts ? 0 : cmocka_run_group_tests(on_one_host, NULL, NULL));
}
