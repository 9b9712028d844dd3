/* What a profile counts. With --hosts, its jobs run on two hosts. */
#include "profiles.h"

#include "diagnose/profile/record.h"

static const char *launcher = PROFILE;

static void profile(int ranks, const char *job)
{
    succeeded(run_shell("%s -n %d " JOBS " %s", launcher, ranks, job));
}

/* Reads the number that follows `label`, after skipping `skipped` others. */
static uint64_t number_after(const char *text, const char *label, int skipped)
{
    assert_mentions(text, label);
    char *rest = strstr(text, label) + strlen(label);
    uint64_t number = 0;
    for (int i = 0; i <= skipped; i++)
        number = strtoull(rest + strcspn(rest, "0123456789"), &rest, 10);
    return number;
}

static int line_marked(const char *file, const char *mark)
{
    return (int)number_after(
        succeeded(run_shell("grep -nF '/* %s */' '" TEST_FOLDER "/%s'", mark, file)).out, "", 0);
}

static profile_sum sum_at(const char *file, const char *mark, int activity)
{
    char name[64];
    snprintf(name, sizeof name, "/%s:%d\"", file, line_marked(file, mark));
    const char *data = page_data();
    assert_mentions(data, name);
    return (profile_sum){number_after(strstr(data, name), "sums:", 2 * activity),
                         number_after(strstr(data, name), "sums:", 2 * activity + 1)};
}

static void assert_line(const char *file, const char *mark, int activity, profile_sum expected)
{
    profile_sum found = sum_at(file, mark, activity);
    assert_int_equal(found.count, expected.count);
    assert_int_equal(found.amount, expected.amount);
}

static void assert_ring_of_three(void)
{
    assert_mentions(page_data(), "accesses:54,bytes:2808,",
                    "[[0,0],[18,936],[0,0],],\n[[0,0],[0,0],[18,936],],\n[[18,936],[0,0],[0,0],],",
                    "{type:\"UPL_U64\",op:\"add\",count:21}",
                    "{type:\"UPL_U64\",op:\"get\",count:3}", "notes:[]");
    assert_line("jobs.c", "puts", PROFILE_WRITE, (profile_sum){30, 240});
    assert_line("jobs.c", "gets", PROFILE_READ, (profile_sum){3, 2400});
    assert_line("jobs.c", "adds", PROFILE_ATOMIC, (profile_sum){12, 96});
    assert_line("jobs.c", "by view", PROFILE_ATOMIC, (profile_sum){9, 72});
}

TEST(a_short_job_is_counted_exactly)
{
    outcome result = succeeded(run_shell("%s -n 3 " JOBS " ring", launcher));
    assert_string_equal(result.out, "");
    assert_mentions(result.err, "profile of test_profile_jobs: 3 ranks on ",
                    "Remote accesses: 54, moving 2.81 kB\n     56%  ",
                    "Atomics: 24\n    by the processor: UPL_U64 with get, add\n",
                    "out/profile.html");
    assert_ring_of_three();
    assert_mentions(run_shell("cat out/trace.json").out, "\"mechanism\":\"processor\"}]");
    assert_printed(run_shell("ls -A out"), "profile.html\ntrace.json\n");
}

TEST(each_element_of_an_index_list_is_counted)
{
    profile(2, "lists");
    assert_mentions(page_data(), "accesses:8,bytes:64,", "op:\"add\",count:6}");
    assert_line("jobs.c", "gathers", PROFILE_READ, (profile_sum){4, 32});
    assert_line("jobs.c", "updates", PROFILE_ATOMIC, (profile_sum){4, 32});
}

TEST(a_wait_is_named_with_its_word_and_a_signal_is_counted)
{
    assert_mentions(succeeded(run_shell("%s -n 2 " JOBS " late_signal", launcher)).err,
                    ", in upl_wait_u64 for the word at offset ",
                    " of rank 0 to be >= 3; it is 7\n");
    assert_int_equal(sum_at("jobs.c", "awaits", AWAITED_WORD).count, 1);
    assert_line("jobs.c", "signals", PROFILE_WRITE, (profile_sum){1, 5});
    assert_line("jobs.c", "signals", PROFILE_ATOMIC, (profile_sum){1, 8});
}

TEST(a_section_counts_its_bytes_and_not_its_gaps)
{
    profile(2, "sections");
    assert_line("jobs.c", "puts a section", PROFILE_WRITE, (profile_sum){2, 48});
    assert_line("jobs.c", "gets a section", PROFILE_READ, (profile_sum){2, 32});
}

TEST(lines_are_found_without_optimisation)
{
    succeeded(run_shell(PROFILE " -n 3 '" TEST_JOBS "_unoptimised' ring"));
    assert_ring_of_three();
}

TEST(without_debugging_information_functions_stand_for_lines)
{
    outcome result =
        succeeded(run_shell("strip -g -o bare " JOBS " && " PROFILE " -n 2 ./bare ring"));
    assert_mentions(result.err, "100%  ring()", "compile it with -g");
    result = succeeded(run_shell("PATH=/nowhere " PROFILE " -n 2 " JOBS " ring"));
    assert_mentions(result.err, "test_profile_jobs+0x", "install binutils");
}

TEST(upc_loops_and_atomics_are_counted)
{
    assert_mentions(succeeded(run_shell("%s -n 2 '" TEST_UPC_PROGRAM "'", launcher)).err,
                    ": 2 threads on ", " a thread, ", "by the processor: UPC_DOUBLE with ");
    assert_mentions(page_data(), "{type:\"UPC_DOUBLE\",op:\"add\",count:2}");
    assert_null(strstr(page_data(), "paysRoundTrips:1,"));
    assert_int_equal(sum_at("profiled.upc", "sweeps", PROFILE_READ).amount, 8000);
    assert_line("profiled.upc", "scatters", PROFILE_WRITE, (profile_sum){50, 400});
    assert_mentions(run_shell("cat out/profile.html").out, "waitsIn:\"upc_barrier\"");
    assert_line("profiled.upc", "adds", PROFILE_ATOMIC, (profile_sum){1, 8});
}

TEST(a_long_job_has_exact_totals_and_estimated_lines)
{
    profile(2, "many_accesses");
    assert_mentions(page_data(), "accesses:4000000,bytes:28000000,");
    assert_in_range(sum_at("jobs.c", "often", PROFILE_WRITE).count, 2700000, 3300000);
    assert_in_range(sum_at("jobs.c", "seldom", PROFILE_WRITE).count, 700000, 1300000);
    assert_in_range(number_after(page_data(), "samples:", 0), 1, 4000);
}

TEST(queued_atomics_are_all_counted)
{
    profile(2, "queued");
    assert_mentions(page_data(), "[[0,0],[1001000,8008000],],\n[[0,0],[0,0],],",
                    "op:\"add\",count:2001000}", "op:\"get\",count:1000}",
                    "],used:2001000,capacity:1024");
    /* About 300 samples decide it, each on the other rank with a chance of a half. */
    assert_in_range(sum_at("jobs.c", "queues", PROFILE_ATOMIC).count, 100000, 1900000);
}

TEST(reads_among_queued_atomics_are_all_counted)
{
    profile(2, "queued_among_reads");
    assert_mentions(page_data(), "[[0,0],[1001000,8008000],],", "op:\"add\",count:2101000}");
}

TEST(batches_between_hosts_are_measured)
{
    profile(2, "many_accesses");
    const char *data = page_data();
    assert_mentions(data, "hostCount:2,", "accesses:4000000,", "host:\"h1\"");
    /* Every fourth put is of another type, so each is a record of its own. */
    assert_in_range(number_after(strstr(data, "batches:"), "used:", 0), 4000000 * 16, 4001000 * 16);
}

TEST(lines_that_wait_for_each_element_are_named_first)
{
    const char *file = "round_trips.upc";
    char *summary = strdup(succeeded(run_shell("%s -n 2 '" TEST_ROUND_TRIPS "'", launcher)).err);
    assert_mentions(summary, "  Waiting: ");
    *strstr(summary, "  Waiting: ") = '\0';
    assert_mentions(summary, "Round trips between hosts", "upcc --report-loops");
    assert_int_equal(occurrences(summary, file), 2);

    const struct {
        const char *mark, *routine;
        uint64_t trips;
    } named[] = {{"chases", "", 256}, {"draws", ", in upc_atomic_relaxed", 400}};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s:%d%s\n", file, line_marked(file, named[i].mark),
                 named[i].routine);
        assert_mentions(summary, name);
        const profile_sum found = sum_at(file, named[i].mark, PROFILE_ROUND_TRIP);
        assert_in_range(found.count, named[i].trips * 3 / 4, named[i].trips * 5 / 4);
        assert_true(found.amount > found.count);
    }
    free(summary);
    assert_int_equal(occurrences(page_data(), "paysRoundTrips:1,"), 2);
    assert_mentions(page_data(), "roundTrips:657,");
}

TEST(one_host_has_no_round_trips)
{
    assert_null(strstr(succeeded(run_shell(PROFILE " -n 2 '" TEST_ROUND_TRIPS "'")).err, "Round"));
    assert_mentions(page_data(), "roundTrips:0,");
}

TEST(a_barrier_s_time_goes_to_its_line_and_to_the_rank_that_waits)
{
    profile(2, "straggler");
    uint64_t at_line = sum_at("jobs.c", "waits", AWAITED_BARRIER).amount;
    const char *data = page_data();
    uint64_t first = number_after(strstr(data, "{rank:0,"), "waits:", AWAITED_BARRIER);
    uint64_t last = number_after(strstr(data, "{rank:1,"), "waits:", AWAITED_BARRIER);
    assert_true(first > last);
    assert_true(at_line > (first + last) / 4);
    assert_true(first < number_after(data, "length:", 0));
}

TEST(a_team_s_waits_go_to_their_lines)
{
    profile(2, "team_straggler");
    const uint64_t waited[] = {sum_at("jobs.c", "team barrier", AWAITED_BARRIER).amount,
                               sum_at("jobs.c", "team broadcast", AWAITED_COLLECTIVE).amount,
                               sum_at("jobs.c", "request", AWAITED_COLLECTIVE).amount};
    for (size_t i = 0; i < COUNT_OF(waited); i++)
        assert_true(waited[i] > 0);
}

TEST(a_collective_s_blocks_are_traffic)
{
    profile(4, "collective");
    assert_mentions(page_data(), "accesses:3,bytes:2400,");
}

TEST(lazy_counters_are_summed_over_ranks)
{
    profile(3, "lazy");
    assert_mentions(page_data(), "lazy:{entries:15,claims:15,lost_claims:0,");
}

TEST(threads_that_exit_hand_their_places_on)
{
    profile(2, "threads_in_turn");
    assert_mentions(page_data(), "accesses:200,", "notes:[]");
}

TEST(what_does_not_fit_is_counted_as_dropped)
{
    profile(2, "threads_at_once");
    assert_mentions(page_data(), "accesses:64,", "Dropped 7 operations");
    const char *notes =
        succeeded(run_shell(PROFILE " -n 1 '" TEST_JOBS "_unoptimised' many_waits")).err;
    assert_mentions(notes, " samples from the lists of lines", " later waits from the trace");
    uint64_t dropped = number_after(run_shell("head -1 out/trace.json").out, "dropped_events", 0);
    uint64_t kept = number_after(run_shell("grep -c '\"ph\":\"X\"' out/trace.json").out, "", 0);
    assert_int_equal(kept, PROFILE_EVENTS);
    assert_in_range(dropped, 1, 21000 + 10 - PROFILE_EVENTS);
}

TEST(a_forked_child_is_not_counted)
{
    profile(2, "forks");
    assert_mentions(page_data(), "accesses:2,");
}

TEST(a_killed_job_has_a_profile_and_keeps_its_status)
{
    outcome result = run_shell("%s -n 3 " JOBS " killed", launcher);
    assert_int_equal(result.status, 128 + SIGKILL);
    assert_mentions(result.err, "did not run to its end");
    assert_line("jobs.c", "puts", PROFILE_WRITE, (profile_sum){30, 240});
}

TEST(a_bad_pointer_gets_its_usual_message)
{
    outcome result = run_shell(PROFILE " -n 1 " JOBS " bad_pointer");
    assert_int_equal(result.status, 1);
    assert_mentions(result.err, "upl_put_u64: ", "is outside the heap");
}

TEST(each_atomic_is_logged_with_or_without_a_profile)
{
    const char *const launchers[] = {UPCRUN " --no-bind", launcher};
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const char *log =
            succeeded(run_shell("UPLAND_LOG_ATOMICS=yes %s -n 3 " JOBS " ring", launchers[i])).err;
        assert_int_equal(occurrences(log, "upland: rank "), 24);
        assert_int_equal(occurrences(log, "rank 2: atomic UPL_U64 UPL_ADD, relaxed, at offset 0x"),
                         7);
        assert_int_equal(occurrences(log, "rank 2: atomic UPL_U64 UPL_GET, strict, at offset 0x"),
                         1);
        assert_int_equal(occurrences(log, " of rank 0\n"), 8);
    }
    assert_ring_of_three();
    assert_printed(run_shell(UPCRUN " --no-bind -n 2 " JOBS " ring"), "");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest on_one_host[] = {
        AFRESH(a_short_job_is_counted_exactly),
        AFRESH(each_element_of_an_index_list_is_counted),
        AFRESH(a_wait_is_named_with_its_word_and_a_signal_is_counted),
        AFRESH(a_section_counts_its_bytes_and_not_its_gaps),
        AFRESH(lines_are_found_without_optimisation),
        AFRESH(without_debugging_information_functions_stand_for_lines),
        AFRESH(upc_loops_and_atomics_are_counted),
        AFRESH(a_long_job_has_exact_totals_and_estimated_lines),
        AFRESH(queued_atomics_are_all_counted),
        AFRESH(reads_among_queued_atomics_are_all_counted),
        AFRESH(one_host_has_no_round_trips),
        AFRESH(a_barrier_s_time_goes_to_its_line_and_to_the_rank_that_waits),
        AFRESH(a_team_s_waits_go_to_their_lines),
        AFRESH(a_collective_s_blocks_are_traffic),
        AFRESH(lazy_counters_are_summed_over_ranks),
        AFRESH(threads_that_exit_hand_their_places_on),
        AFRESH(what_does_not_fit_is_counted_as_dropped),
        AFRESH(a_forked_child_is_not_counted),
        AFRESH(a_killed_job_has_a_profile_and_keeps_its_status),
        AFRESH(a_bad_pointer_gets_its_usual_message),
        AFRESH(each_atomic_is_logged_with_or_without_a_profile),
    };
    const struct CMUnitTest on_two_hosts[] = {
        AFRESH(a_short_job_is_counted_exactly),
        AFRESH(upc_loops_and_atomics_are_counted),
        AFRESH(lines_that_wait_for_each_element_are_named_first),
        AFRESH(batches_between_hosts_are_measured),
        AFRESH(a_collective_s_blocks_are_traffic),
    };
    if (argc == 1 || strcmp(argv[1], "--hosts") != 0)
        return cmocka_run_group_tests(on_one_host, scratch_enter, scratch_leave);
    launcher = PROFILE " --hosts h0,h1";
    return cmocka_run_group_tests(on_two_hosts, scratch_enter, scratch_leave);
}
