/* Each mistake draws its report, with the rank, the exact lines and the values. */
#include "check/scenarios.h"
#include "observe/jobs.h"

static bool has_hosts;

/* The last part of a place, since a report may shorten a long path. */
static expected_line place_in(const char *name, const char *mark, const char *after)
{
    char path[200];
    snprintf(path, sizeof path, "%.*s%s", (int)(basename(__FILE__) - __FILE__), __FILE__, name);
    expected_line whole = at_mark("", path, mark), place;
    const char *last = basename(whole.text);
    snprintf(place.text, sizeof place.text, "/%.*s%s", (int)strcspn(last, "\n"), last, after);
    return place;
}

#define UPC(mark, after) place_in("mistakes.upc", mark, after).text
#define C(mark, after) place_in("scenarios.c", mark, after).text

static outcome make(const char *mistake)
{
    return run_shell("%s -n 2 '" TEST_MISTAKES "' %s", launcher, mistake);
}

static outcome play(const char *name)
{
    return run_shell("%s -n 2 %s %s", launcher, scenario_program(), name);
}

/* Between hosts, each may speak, and so may mpirun. */
#define assert_reported(result, ...)                                                               \
    assert_reported_with(result, (const char *[]){__VA_ARGS__, NULL})
static void assert_reported_with(outcome result, const char *const *parts)
{
    assert_mentions_all(result.err, parts);
    assert_int_equal(result.status, 1);
}

static void assert_warned(outcome result, size_t count)
{
    if (result.status != 0 || occurrences(result.err, ": warning: ") != count ||
        occurrences(result.err, "\n") != count)
        fail_msg("expected %zu warnings, but the status was %d after:\n%s", count, result.status,
                 result.err);
}

TEST(an_access_past_the_end_names_the_object)
{
    assert_reported(
        make("past_a_static"),
        "thread 0: ", UPC("static write", ": a write of 4 bytes at shared address 0x"),
        "of thread 1 is out of bounds: it starts at byte 20 of that thread's 20 bytes of "
        "'numbers'; check the index");
    assert_reported(play("overruns_with_the_second_of_like_calls"),
                    "rank 0: ", C("second fill", ": a write of 24 bytes"),
                    "byte 0 of that rank's 20 bytes");
    assert_reported(play("lists_an_element_past_the_end"), C("scatter", ": a write of 8 bytes"),
                    "byte 24 of that rank's 24 bytes");
}

TEST(bounds_are_exact)
{
    assert_reported(make("past_an_allocation"), UPC("eighth", ": a read of 8 bytes"),
                    "byte 24 of that thread's 24 bytes allocated at ", UPC("seven", ";"));
    assert_reported(make("before_an_allocation"), UPC("minus one", ": a write"),
                    "byte -4 of the 40 bytes");
    assert_reported(make("long_transfer"), "thread 0: upc_memput at ",
                    UPC("long put", ": a write of 24 bytes"), "'numbers'");
    assert_reported(make("null_pointer"),
                    UPC("null", ": a write of 4 bytes is through a null pointer"));
}

TEST(an_access_after_free_gives_all_three_lines)
{
    assert_reported(make("after_free"), "thread 0: ", UPC("late", ": a read of 4 bytes"),
                    "is after free", UPC("made", " and freed at "),
                    UPC("freed", "; free it only when"));
    assert_reported(play("updates_after_free"),
                    "rank 0: ", C("update", ": an atomic operation on 8 bytes"), "of the 32 bytes",
                    C("own", " and freed at "), C("free", ";"));
}

TEST(a_views_accesses_are_checked)
{
    assert_reported(play("uses_a_view_after_free"), C("dangling", ": a write of 8 bytes"),
                    "is after free");
    assert_reported(play("overruns_a_view"), "upl_atomic_add: index 4 is outside",
                    C("overrun", ""));
}

TEST(a_freed_lock_is_found)
{
    assert_reported(make("freed_lock"), UPC("lock", ": a use of the lock"), "is after free");
}

TEST(a_double_free_gives_both_lines)
{
    assert_reported(play("frees_twice"), C("again", ": double free"), C("once", ";"));
}

TEST(a_cast_is_a_mistake_between_hosts_and_a_warning_on_one)
{
    if (has_hosts)
        assert_reported(make("remote_cast"),
                        "thread 0: ", UPC("cast", ": a cast to a local pointer"),
                        "of thread 1, which is on another host", "upc_cast");
    else
        assert_warned(make("remote_cast"), 1);
}

TEST(atomic_arguments_may_not_alias)
{
    assert_reported(make("result_is_operand"),
                    "thread 0: ", UPC("alias", ": this atomic operation's result, 8 bytes"),
                    "aliases its first operand");
    assert_reported(make("operand_is_target"),
                    UPC("self", ": this atomic operation's first operand"), "aliases its target");
    assert_reported(play("gathers_over_the_indices"), C("in place", ": this call's results"),
                    "overlap its indices");
    outcome harmless = make("operands_are_one");
    assert_warned(harmless, 1);
    assert_mentions(harmless.err, UPC("twice", ": warning: "), "aliases its second");
}

TEST(a_target_must_have_the_domains_type)
{
    assert_reported(make("wrong_type"), "thread 0: ", UPC("type", ": "),
                    "is of type UPC_INT32, but its domain is for UPC_INT64");
}

TEST(different_collectives_give_each_ones_line)
{
    assert_reported(make("barrier_and_allocation"), " met ", "_barrier()", "_alloc",
                    UPC("barrier", ""), UPC("allocation", ""));
    assert_reported(make("two_collectives"), " met ", UPC("broadcast", ""), UPC("scatter", ""));
    assert_reported(make("collective_and_barrier"), "_barrier()", UPC("instead", ""),
                    UPC("alone", ""));
}

TEST(different_barriers_give_each_ones_line)
{
    assert_reported(make("barrier_ids"), " met ", UPC("id 1", ""), UPC("id 2", ""));
    assert_reported(play("reduces_alone"), " met ", C("reduce", ""), C("barrier", ""));
    assert_reported(play("exits_alone"), "the final barrier", C("exit", ""), C("left", ""));
    assert_reported(play("broadcasts_from_two_roots"), "arguments differ", C("root 0", ", but"),
                    C("root 1", "\n"));
}

TEST(a_buffer_may_not_change_before_its_sync)
{
    assert_reported(make("changed_source"), "thread 0: ",
                    UPC("put", ": the source of this non-blocking transfer of 16 bytes"),
                    UPC("synci", ": byte 8 went from 0x00 to 0x07; sync it first"));
    assert_reported(make("changed_destination"), UPC("get", ": the result"), "is overwritten",
                    UPC("overwrite", ": byte 3 of 8"));
}

/* early_reads.c has the rest, in C. */
TEST(a_result_may_not_be_read_before_its_sync)
{
    assert_reported(make("early_fetch"), UPC("fetch", ": the result"), "is read before its sync",
                    UPC("early", ": byte 0 of 8"));
    assert_reported(make("early_shared_read"), UPC("copy", ": the result"),
                    UPC("too soon", ": byte 0 of 8"));
}

TEST(a_barrier_is_a_sync)
{
    assert_reported(play("changes_a_source"), C("put", ": the source"),
                    C("completing", ": byte 0"));
}

TEST(mixed_uses_draw_one_warning_for_each_pair_of_lines)
{
    outcome result = make("mixed_uses");
    assert_warned(result, 2);
    assert_mentions(result.err, UPC("plain", ": warning: "),
                    "by plain access here, and through an atomic domain at ",
                    UPC("atomic", ", with no barrier between"), UPC("other", ": warning: "),
                    "and through another at ", UPC("one", ","));
    result = play("reads_a_counter");
    assert_warned(result, 1);
    assert_mentions(result.err, C("read", ": warning: "), C("add", ","));
}

TEST(legal_idioms_and_unchecked_files_draw_nothing)
{
    assert_warned(make("none"), 0);
    assert_warned(play("mixes_with_unchecked_code"), 0);
}

TEST(a_use_is_forgotten_before_its_epoch_returns)
{
    assert_warned(run_scenario(0, "reads_a_counter_much_later"), 0);
}

int main(int argc, char **argv)
{
    has_hosts = jobs_dispatch(argc, argv, c_scenarios, c_scenario_count);
    const struct CMUnitTest anywhere[] = {
        cmocka_unit_test(an_access_past_the_end_names_the_object),
        cmocka_unit_test(an_access_after_free_gives_all_three_lines),
        cmocka_unit_test(a_cast_is_a_mistake_between_hosts_and_a_warning_on_one),
        cmocka_unit_test(different_collectives_give_each_ones_line),
        cmocka_unit_test(a_buffer_may_not_change_before_its_sync),
        cmocka_unit_test(mixed_uses_draw_one_warning_for_each_pair_of_lines),
        cmocka_unit_test(legal_idioms_and_unchecked_files_draw_nothing),
    };
    /* A second host adds no path to these. */
    const struct CMUnitTest on_one_host[] = {
        cmocka_unit_test(bounds_are_exact),
        cmocka_unit_test(a_views_accesses_are_checked),
        cmocka_unit_test(a_freed_lock_is_found),
        cmocka_unit_test(a_double_free_gives_both_lines),
        cmocka_unit_test(atomic_arguments_may_not_alias),
        cmocka_unit_test(a_target_must_have_the_domains_type),
        cmocka_unit_test(different_barriers_give_each_ones_line),
        cmocka_unit_test(a_barrier_is_a_sync),
        cmocka_unit_test(a_result_may_not_be_read_before_its_sync),
        cmocka_unit_test(a_use_is_forgotten_before_its_epoch_returns),
    };
    return cmocka_run_group_tests(anywhere, NULL, NULL) +
           (has_hosts ? 0 : cmocka_run_group_tests(on_one_host, NULL, NULL));
}
