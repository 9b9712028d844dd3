/* The environment variables that a job reads. */
#include "job/steps.h"

/* Prints the largest power of two of MiB, up to 16, that a rank can allocate. */
static void print_largest_allocation(void)
{
    upl_check(upl_init());
    upl_ptr memory;
    int mebibytes = 16;
    while (mebibytes > 0 && upl_alloc((size_t)mebibytes << 20, &memory) != UPL_OK)
        mebibytes /= 2;
    mebibytes = upl_reduce_i32(mebibytes, UPL_MAX);
    if (upl_rank() == 0)
        printf("%d\n", mebibytes);
}

static outcome run_with(const char *name, const char *value, const char *scenario_name)
{
    return run_shell("%s='%s' " UPCRUN " -n 2 %s %s", name, value, scenario_program(),
                     scenario_name);
}

static outcome run_with_heap_limit(const char *value)
{
    return run_with("UPLAND_HEAP_LIMIT", value, "print_largest_allocation");
}

TEST(the_heap_limit_takes_any_unit)
{
    const char *const spellings[] = {"6291456", "6291456B", "6144K", "6M", "6m", "6MB", "6MiB"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_printed(run_with_heap_limit(spellings[i]), "4\n");
    assert_printed(run_with_heap_limit("1G"), "16\n");
}

TEST(a_tiny_heap_limit_still_starts_the_job)
{
    assert_printed(run_with_heap_limit("1"), "0\n");
}

TEST(an_allocation_beyond_the_heap_limit_names_it)
{
    outcome result = run_with("UPLAND_HEAP_LIMIT", "100M", "ask_for_too_much");
    assert_int_equal(result.status, 0);
    assert_mentions(result.out, "refused", "UPLAND_HEAP_LIMIT", "filled");
}

TEST(a_bad_heap_limit_is_named_with_its_value)
{
    const char *const mistakes[] = {
        "lots", "-1", "1.5G", "4 G", "4X", "G", "4iB", "99999999999999999999", "16777216T",
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        char quoted[32];
        snprintf(quoted, sizeof quoted, "\"%s\"", mistakes[i]);
        assert_ended(run_with_heap_limit(mistakes[i]), 1, "UPLAND_HEAP_LIMIT", quoted, "512M");
    }
}

static void print_huge_memory(void)
{
    upl_ptr memory;
    upl_check(upl_init());
    upl_check(upl_alloc(16 << 20, &memory));
    upl_fill(memory, 1, 16 << 20);
    char line[256];
    FILE *totals = fopen("/proc/self/smaps_rollup", "r");
    for (int kibibytes; fgets(line, sizeof line, totals);) {
        if (sscanf(line, "ShmemPmdMapped: %d", &kibibytes) == 1)
            printf("%d\n", kibibytes);
    }
    fclose(totals);
}

/* Whether they come when asked for is up to the kernel. */
TEST(huge_pages_can_be_turned_off)
{
    if (run_shell("grep -F '[never]' /sys/kernel/mm/transparent_hugepage/shmem_enabled").status)
        skip(); /* the kernel gives them unasked */
    const char *const spellings[] = {"0", "no", "OFF", "False"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_printed(run_with("UPLAND_HUGE_PAGES", spellings[i], "print_huge_memory"), "0\n0\n");
}

TEST(a_switch_takes_the_usual_words_or_nothing)
{
    const char *const spellings[] = {"1", "yes", "On", "TRUE", ""};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        assert_printed(run_with("UPLAND_HUGE_PAGES", spellings[i], "print_largest_allocation"),
                       "16\n");
    }
    assert_ended(run_with("UPLAND_HUGE_PAGES", "maybe", "fill_memory"), 1, "UPLAND_HUGE_PAGES",
                 "maybe", "yes or no");
}

static void print_failure_to_join(void)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        if (upl_init() == UPL_ERR_ARGUMENT)
            puts(upl_error_message());
    }
}

TEST(a_bad_setting_is_a_status_that_the_program_may_handle)
{
    outcome result = run_shell("UPLAND_HEAP_LIMIT=x %s print_failure_to_join", scenario_program());
    assert_int_equal(result.status, 0);
    assert_int_equal(occurrences(result.out, "UPLAND_HEAP_LIMIT"), 2);
    assert_mentions(run_with("UPLAND_END_DEADLOCKS", "x", "print_failure_to_join").out,
                    "UPLAND_END_DEADLOCKS");
    assert_mentions(run_with("UPLAND_WATCH_WAITS", "x", "print_failure_to_join").out,
                    "UPLAND_WATCH_WAITS");
}

TEST(a_stale_launch_variable_is_explained)
{
    assert_ended(run_shell("UPLAND_LAUNCH=old %s fill_memory", scenario_program()), 1,
                 "UPLAND_LAUNCH", "unset");
}

TEST(a_mistyped_setting_gets_one_warning_with_the_nearest_name)
{
    const char *const mistakes[][2] = {
        {"UPLAND_HEAP_LIMT", "UPLAND_HEAP_LIMIT?"},
        {"UPLAND_HUGEPAGES", "UPLAND_HUGE_PAGES?"},
        {"UPLAND_POOL_SIZES", "UPLAND_POOL_SIZE?"},
        {"UPLAND_TIMEOUT", "UPLAND_LINK_TIMEOUT?"},
        {"UPLAND_DEBUG", "UPLAND_WAIT_FOR_DEBUGGER?"},
        {"upland_lazy_depth", "UPLAND_LAZY_DEPTH?"},
        {"UPLAND_", "did you mean"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        outcome result = run_with(mistakes[i][0], "1", "print_largest_allocation");
        assert_ended(result, 0, "warning", mistakes[i][0], mistakes[i][1]);
        assert_string_equal(result.out, "16\n");
    }
    assert_ended(run_shell("env UPLAND_BUFFER_LIMIT_$(seq -s _ 2000)=1 %s print_largest_allocation",
                           scenario_program()),
                 0, "UPLAND_BUFFER_LIMIT?");
}

TEST(the_place_of_upland_is_no_mistyped_setting)
{
    assert_printed(run_with("UPLAND_ROOT", "/opt", "print_largest_allocation"), "16\n");
    assert_printed(run_with("upland_DIR", "/opt", "print_largest_allocation"), "16\n");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(print_largest_allocation), SCENARIO(ask_for_too_much), SCENARIO(print_huge_memory),
        SCENARIO(print_failure_to_join),    SCENARIO(fill_memory),
    };
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heap_limit_takes_any_unit),
        cmocka_unit_test(a_tiny_heap_limit_still_starts_the_job),
        cmocka_unit_test(an_allocation_beyond_the_heap_limit_names_it),
        cmocka_unit_test(a_bad_heap_limit_is_named_with_its_value),
        cmocka_unit_test(huge_pages_can_be_turned_off),
        cmocka_unit_test(a_switch_takes_the_usual_words_or_nothing),
        cmocka_unit_test(a_bad_setting_is_a_status_that_the_program_may_handle),
        cmocka_unit_test(a_stale_launch_variable_is_explained),
        cmocka_unit_test(a_mistyped_setting_gets_one_warning_with_the_nearest_name),
        cmocka_unit_test(the_place_of_upland_is_no_mistyped_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
