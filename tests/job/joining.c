/* Who belongs to a job, and from when. */
#include "job/steps.h"

#include <pthread.h>
#include <sys/wait.h>

static void count_ranks(void)
{
    upl_check(upl_init());
    int seen = upl_reduce_i32(1 << upl_rank(), UPL_OR);
    if (upl_rank() == 0)
        printf("%d ranks, set %#x\n", upl_ranks(), (unsigned)seen);
}

TEST(ranks_are_numbered_from_zero)
{
    assert_printed(run_scenario(1, "count_ranks"), "1 ranks, set 0x1\n");
    assert_printed(run_scenario(5, "count_ranks"), "5 ranks, set 0x1f\n");
}

TEST(a_program_by_itself_is_a_job_of_one_rank)
{
    assert_printed(run_scenario(0, "count_ranks"), "1 ranks, set 0x1\n");
    assert_printed(run_scenario(0, "fill_memory"), "filled\n");
}

TEST(a_rank_may_be_started_by_a_wrapper)
{
    assert_printed(
        run_shell(UPCRUN " -n 2 sh -c '\"$@\"; exit' - %s count_ranks", scenario_program()),
        "2 ranks, set 0x3\n");
}

TEST(a_wrapper_that_clears_the_environment_does_not_split_the_job)
{
    outcome result = run_shell(UPCRUN " -n 2 env -i %s count_ranks", scenario_program());
    assert_int_equal(result.status, 1);
    assert_mentions(result.err, "cleared its environment");
    assert_printed(run_shell(UPCRUN " -n 1 env -i %s count_ranks", scenario_program()),
                   "1 ranks, set 0x1\n");
}

static void ask_rank_early(void)
{
    printf("%d\n", upl_rank());
}

static void ask_ranks_early(void)
{
    printf("%d\n", upl_ranks());
}

static void put_early(void)
{
    upl_put_i32(UPL_NULL, 1, UPL_RELAXED);
}

TEST(a_call_before_joining_ends_the_job)
{
    assert_ended(run_scenario(0, "ask_rank_early"), 1, "upl_rank", "upl_init");
    assert_ended(run_scenario(0, "ask_ranks_early"), 1, "upl_ranks", "upl_init");
    assert_ended(run_scenario(0, "upl_barrier"), 1, "upl_barrier", "upl_init");
    assert_ended(run_scenario(0, "put_early"), 1, "upl_put", "upl_init");
    assert_ended(run_scenario(3, "upl_barrier"), 1, "upl_barrier", "upl_init");
}

static void allocate_early(void)
{
    upl_ptr memory;
    if (upl_alloc(8, &memory) == UPL_ERR_STATE)
        puts(upl_error_message());
    fill_memory();
}

TEST(a_call_with_a_status_returns_it_and_the_program_can_still_join)
{
    outcome result = run_scenario(0, "allocate_early");
    assert_int_equal(result.status, 0);
    assert_mentions(result.out, "upl_alloc", "upl_init", "filled");
}

static void join_unevenly(void)
{
    upl_check(upl_init());
    for (int i = 0; i < upl_rank(); i++)
        upl_check(upl_init());
    count_ranks();
}

TEST(joining_again_does_nothing)
{
    assert_printed(run_scenario(3, "join_unevenly"), "3 ranks, set 0x7\n");
}

static void *join_and_allocate(void *start)
{
    upl_ptr word;
    pthread_barrier_wait(start);
    upl_check(upl_init());
    upl_check(upl_alloc(sizeof(int64_t), &word));
    upl_put_i64(word, 1, UPL_RELAXED);
    return NULL;
}

static void join_from_many_threads(void)
{
    pthread_t threads[8];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, COUNT_OF(threads));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, join_and_allocate, &start);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    count_ranks();
}

TEST(threads_may_race_to_join)
{
    for (int round = 0; round < 5; round++)
        assert_printed(run_scenario(3, "join_from_many_threads"), "3 ranks, set 0x7\n");
}

static void fork_a_child_that_exits(void)
{
    upl_check(upl_init());
    if (upl_rank() == 0) {
        int status;
        pid_t child = fork();
        if (child == 0)
            exit(3);
        waitpid(child, &status, 0);
        printf("child gave %d\n", WEXITSTATUS(status));
    }
    count_ranks();
}

/* The leak checker cannot cope with the child of a program that has threads. */
TEST(a_forked_child_is_not_a_rank)
{
    assert_printed(run_shell("ASAN_OPTIONS=detect_leaks=0 " UPCRUN
                             " -n 2 %s fork_a_child_that_exits",
                             scenario_program()),
                   "child gave 3\n2 ranks, set 0x3\n");
}

static void run_another_program(void)
{
    upl_check(upl_init());
    if (upl_rank() == 0 && system(getenv("COMMAND")) != 0)
        upl_abort(99, "the command failed");
    count_ranks();
}

TEST(a_program_that_a_rank_runs_is_its_own_job)
{
    const char *program = scenario_program();
    assert_printed(run_shell("COMMAND=\"%s count_ranks\" " UPCRUN " -n 2 %s run_another_program",
                             program, program),
                   "1 ranks, set 0x1\n2 ranks, set 0x3\n");
    assert_printed(run_shell("COMMAND=\"" UPCRUN " -n 3 %s count_ranks\" " UPCRUN
                             " -n 2 %s run_another_program",
                             program, program),
                   "3 ranks, set 0x7\n2 ranks, set 0x3\n");
}

static void shrug_off_failure(void)
{
    if (atoi(getenv("UPLAND_RANK")) == 1)
        setenv("UPLAND_HUGE_PAGES", "maybe", 1);
    if (upl_init() == UPL_OK)
        puts("joined");
}

TEST(a_rank_that_fails_to_join_and_says_nothing_is_explained)
{
    outcome result = run_scenario(2, "shrug_off_failure");
    assert_ended(result, 1, "rank 1 exited after upl_init had failed", "UPLAND_HUGE_PAGES");
    assert_string_equal(result.out, "");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(count_ranks),
        SCENARIO(fill_memory),
        SCENARIO(ask_rank_early),
        SCENARIO(ask_ranks_early),
        SCENARIO(upl_barrier),
        SCENARIO(put_early),
        SCENARIO(allocate_early),
        SCENARIO(join_unevenly),
        SCENARIO(join_from_many_threads),
        SCENARIO(fork_a_child_that_exits),
        SCENARIO(run_another_program),
        SCENARIO(shrug_off_failure),
    };
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_are_numbered_from_zero),
        cmocka_unit_test(a_program_by_itself_is_a_job_of_one_rank),
        cmocka_unit_test(a_rank_may_be_started_by_a_wrapper),
        cmocka_unit_test(a_wrapper_that_clears_the_environment_does_not_split_the_job),
        cmocka_unit_test(a_call_before_joining_ends_the_job),
        cmocka_unit_test(a_call_with_a_status_returns_it_and_the_program_can_still_join),
        cmocka_unit_test(joining_again_does_nothing),
        cmocka_unit_test(threads_may_race_to_join),
        cmocka_unit_test(a_forked_child_is_not_a_rank),
        cmocka_unit_test(a_program_that_a_rank_runs_is_its_own_job),
        cmocka_unit_test(a_rank_that_fails_to_join_and_says_nothing_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
