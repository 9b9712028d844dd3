/* Starting jobs through a launcher, and refusing to. */
#include "net/pair.h"
#include "support/scratch.h"

#include <string.h>

#define ON_TWO_HOSTS UPCRUN " --hosts h0,h1 --no-bind "

static void say_where(void)
{
    upl_check(upl_init());
    upl_ptr words = new_words(1);
    int neighbours = 0;
    for (int rank = 0; rank < upl_ranks(); rank++)
        neighbours += upl_local(word_of(words, rank, 0)) != NULL;
    FILE *maps = popen("grep -c libucp /proc/$PPID/maps", "r"); /* NOLINT(cert-env33-c) */
    bool has_ucx = maps && fgetc(maps) != '0';
    printf("%d of %d, %d here%s\n", upl_rank(), upl_ranks(), neighbours, has_ucx ? ", UCX" : "");
}

static outcome where(const char *launcher)
{
    return run_shell("%s %s say_where | sort", launcher, scenario_program());
}

TEST(ranks_are_spread_in_any_order_and_one_host_needs_no_ucx)
{
    assert_printed(where(ON_TWO_HOSTS), "0 of 2, 1 here, UCX\n1 of 2, 1 here, UCX\n");
    assert_printed(where(ON_TWO_HOSTS "-n 3"),
                   "0 of 3, 2 here, UCX\n1 of 3, 2 here, UCX\n2 of 3, 1 here, UCX\n");
    assert_printed(where("mpirun -n 3 --host h0:2,h1:2 --map-by node"),
                   "0 of 3, 2 here, UCX\n1 of 3, 1 here, UCX\n2 of 3, 2 here, UCX\n");
    assert_printed(where("mpirun -n 2 --host h1:2"), "0 of 2, 2 here\n1 of 2, 2 here\n");
    write_file("allocation", "h0\nh1\n");
    assert_printed(where("OMPI_MCA_orte_default_hostfile=allocation " UPCRUN " -N 2 --no-bind"),
                   "0 of 2, 1 here, UCX\n1 of 2, 1 here, UCX\n");
    assert_printed(where("PATH= " UPCRUN " -N 1 -n 1 /usr/bin/env PATH=$PATH"), "0 of 1, 1 here\n");
}

static void start_a_child(void)
{
    upl_check(upl_init());
    fputs(where("").out, stdout);
}

TEST(a_program_that_a_rank_starts_is_a_job_of_its_own)
{
    assert_printed(run_shell(ON_TWO_HOSTS "%s start_a_child", scenario_program()),
                   "0 of 1, 1 here\n0 of 1, 1 here\n");
}

TEST(the_examples_give_what_they_give_on_one_host)
{
    assert_printed(run_shell("{ echo '>a'; seq 50000 | tr -d '\\n' | tr 0-9 ACGTACGTAC | fold; } "
                             ">a.fa; head -c 4000 a.fa >b.fa; "
                             "{ echo '>c'; seq 7 1000 | tr 0-9 ACGTTGCAAC; } >c.fa"),
                   "");
    const char *const commands[] = {"'" TEST_KMERS "' a.fa - <a.fa", "'" TEST_ALIGN "' b.fa c.fa"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char *expected = strdup(run_shell("%s", commands[i]).out);
        assert_true(strlen(expected) > 10);
        assert_printed(run_shell(ON_TWO_HOSTS "-n 3 %s", commands[i]), expected);
        free(expected);
    }
}

TEST(bad_options_and_no_launcher)
{
    assert_ended(run_shell("PATH=/none " UPCRUN " -N 2 prog"), 127, "install openmpi-bin");
    assert_ended(run_shell(UPCRUN " -n 1 -N 2 prog"), 2, "too few ranks for 2 hosts");
    assert_ended(run_shell(UPCRUN " -N 3 --hosts a,b prog"), 2, "-N is 3", "names 2");
    assert_ended(run_shell(UPCRUN " --hosts 'a;b' prog"), 2, "host names");
    assert_ended(run_shell(UPCRUN " --hosts a,,b prog"), 2, "host names");
}

static void assert_refused(outcome result, const char *first, const char *second)
{
    assert_int_equal(result.status, 1);
    assert_mentions(result.err, first, second);
}

/* An empty file in the library's place is one that cannot be loaded. */
TEST(a_missing_library_is_named)
{
    assert_printed(run_shell("mkdir no-ucx no-pmix; touch no-ucx/libucp.so.0 no-pmix/libpmix.so.2"),
                   "");
    const char *job = ON_TWO_HOSTS "env LD_LIBRARY_PATH=";
    assert_refused(run_shell("%sno-ucx %s say_where", job, scenario_program()), "install",
                   "libucx0");
    assert_refused(run_shell("%sno-pmix %s say_where", job, scenario_program()), "install",
                   "libpmix2");
}

TEST(another_protocol_and_a_malformed_record)
{
    assert_refused(
        run_shell("mpirun -n 1 --host h0 '" TEST_GARBLER "' : -n 1 --host h1 '" TEST_STRANGER "'"),
        "protocol version", "9999");
    assert_refused(run_shell(ON_TWO_HOSTS "'" TEST_GARBLER "'"), "from rank 1", "malformed record");
}

TEST(only_a_malformed_message_is_said_to_be_refused)
{
    assert_refused(run_shell(ON_TWO_HOSTS "'" TEST_GARBLER "' message"), "from rank 1 was refused",
                   "malformed wake-up");
    assert_refused(run_shell(ON_TWO_HOSTS "'" TEST_GARBLER "' unhandled"),
                   "from rank 1 was refused", "unknown kind");
    assert_refused(run_shell(ON_TWO_HOSTS "'" TEST_GARBLER "' mistake"), "rank 0",
                   "rank 0: it got header payload from 1");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(say_where),
        SCENARIO(start_a_child),
    };
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_are_spread_in_any_order_and_one_host_needs_no_ucx),
        cmocka_unit_test(a_program_that_a_rank_starts_is_a_job_of_its_own),
        cmocka_unit_test(the_examples_give_what_they_give_on_one_host),
        cmocka_unit_test(bad_options_and_no_launcher),
        cmocka_unit_test(a_missing_library_is_named),
        cmocka_unit_test(another_protocol_and_a_malformed_record),
        cmocka_unit_test(only_a_malformed_message_is_said_to_be_refused),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
