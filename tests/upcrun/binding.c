/* How many ranks start, and where they run. */
#include "../../tools/upcrun/quota.h"
#include "support/run.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* Prints each processor that this rank may use. */
static void print_processors(void)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (size_t i = 0; i < CPU_SETSIZE; i++) {
        if (CPU_ISSET(i, &allowed))
            printf("cpu%zu\n", i);
    }
}

/* lscpu is the second opinion on which processors share a core. */
static int usable_cores(void)
{
    outcome result = run_shell("list=$(lscpu -p=CPU,CORE); for cpu in $(%s print_processors); do "
                               "echo \"$list\" | grep \"^${cpu#cpu},\" | cut -d, -f2; "
                               "done | sort -u | wc -l",
                               scenario_program());
    return atoi(result.out);
}

static int last_processor(void)
{
    outcome result = run_shell("%s print_processors | tail -n 1", scenario_program());
    return atoi(result.out + sizeof "cpu" - 1);
}

TEST(there_is_a_rank_for_each_usable_core)
{
    int cores = usable_cores();
    if (quota_processors() < cores)
        skip();
    assert_int_equal(occurrences(run_shell(UPCRUN " echo rank").out, "rank\n"), cores);
}

TEST(ranks_get_cores_of_their_own)
{
    int cores = usable_cores();
    outcome result = run_shell(UPCRUN " -n %d %s print_processors", cores, scenario_program());
    assert_true(occurrences(result.out, "cpu") >= (size_t)cores);
    assert_printed(run_shell(UPCRUN " %s print_processors | sort | uniq -d", scenario_program()),
                   "");
}

TEST(binding_can_be_turned_off)
{
    size_t processors = occurrences(run_scenario(0, "print_processors").out, "cpu");
    outcome result = run_shell(UPCRUN " --no-bind -n 2 %s print_processors", scenario_program());
    assert_int_equal(occurrences(result.out, "cpu"), 2 * processors);
}

TEST(taskset_is_respected)
{
    int last = last_processor();
    char line[32];
    snprintf(line, sizeof line, "cpu%d\n", last);
    const char *program = scenario_program();
    assert_printed(run_shell("taskset -c %d " UPCRUN " %s print_processors", last, program), line);
    assert_printed(
        run_shell("taskset -c %d " UPCRUN " -n 3 %s print_processors | uniq", last, program), line);
}

/* Runs the default number of ranks where the top cgroup has these files. */
static size_t ranks_under_quota(const char *version_2, const char *version_1)
{
    outcome result = run_shell(
        "unshare -rm sh -ec 'mount -t tmpfs mock /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir cpu; "
        "echo %s 100000 >cpu.max; echo %s >cpu/cpu.cfs_quota_us; "
        "echo 100000 >cpu/cpu.cfs_period_us; exec \"$0\" echo rank' " UPCRUN,
        version_2, version_1);
    return occurrences(result.out, "rank\n");
}

TEST(a_cpu_quota_limits_the_default)
{
    int cores = usable_cores();
    if (cores < 2 || run_shell("unshare -rm true").status != 0)
        skip();
    assert_int_equal(ranks_under_quota("max", "-1"), cores);
    assert_int_equal(ranks_under_quota("150000", "150000"), 2);
    if (run_shell("grep -q ^0:: /proc/self/cgroup").status == 0)
        assert_int_equal(ranks_under_quota("50000", "-1"), 1);
    if (run_shell("grep -qE '[:,]cpu[:,]' /proc/self/cgroup").status == 0)
        assert_int_equal(ranks_under_quota("max", "50000"), 1);
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(print_processors)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_is_a_rank_for_each_usable_core),
        cmocka_unit_test(ranks_get_cores_of_their_own),
        cmocka_unit_test(binding_can_be_turned_off),
        cmocka_unit_test(taskset_is_respected),
        cmocka_unit_test(a_cpu_quota_limits_the_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
