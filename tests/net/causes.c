/* What UCX needs of a process, and what a job says when UCX fails. */
#include "net/pair.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BYTES = 1 << 20, FEW_DESCRIPTORS = 16 };

static outcome run_job(const char *settings, int ranks, const char *name)
{
    return run_shell("%s " UPCRUN " -n %d --hosts h0,h1 --no-bind %s %s", settings, ranks,
                     scenario_program(), name);
}

static void assert_failed(outcome result, const char *cause)
{
    assert_mentions(result.err, cause);
    assert_int_equal(result.status, 1);
    assert_string_equal(result.out, "");
}

static void list_settings(void)
{
    upl_check(upl_init());
    for (char **each = environ; upl_rank() == FAR && *each; each++)
        if (strncmp(*each, "UCX_", strlen("UCX_")) == 0)
            puts(*each);
}

TEST(only_the_users_settings_stay_in_the_environment)
{
    assert_printed(run_job("UCX_TCP_RX_SEG_SIZE=1m", 2, "list_settings"),
                   "UCX_TCP_RX_SEG_SIZE=1m\n");
}

static void put_from_no_memory(void)
{
    upl_check(upl_init());
    upl_ptr words = new_words(BYTES / sizeof(uint64_t));
    if (upl_rank() == 0)
        upl_put(word_of(words, FAR, 0),
                mmap(NULL, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), BYTES);
}

TEST(a_send_that_fails_ends_the_job_with_its_cause)
{
    assert_failed(run_job("", 2, "put_from_no_memory"), "is not valid memory");
}

static void limit_descriptors(bool is_hard)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit = (struct rlimit){FEW_DESCRIPTORS, is_hard ? FEW_DESCRIPTORS : limit.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

static void start_under_soft_limit(void)
{
    limit_descriptors(false);
    upl_check(upl_init());
    upl_ptr words = new_words(1);
    for (int rank = 0; rank < upl_ranks(); rank++)
        upl_get_u64(word_of(words, rank, 0), UPL_RELAXED);
}

static void start_under_hard_limit(void)
{
    limit_descriptors(true);
    upl_check(upl_init());
}

/* Rank 1 is the first to talk to rank 3, when one of them has no descriptor left. */
static void connect_with_none_left_on(int rank)
{
    upl_check(upl_init());
    upl_ptr words = new_words(1);
    if (upl_rank() == rank) {
        limit_descriptors(true);
        while (open("/", O_PATH) >= 0) {}
    }
    upl_barrier();
    if (upl_rank() == 1)
        upl_get_u64(word_of(words, FAR, 0), UPL_RELAXED);
}

static void run_out_and_connect(void)
{
    connect_with_none_left_on(1);
}

static void run_out_and_accept(void)
{
    connect_with_none_left_on(3);
}

TEST(a_low_soft_limit_on_descriptors_is_raised)
{
    assert_printed(run_job("", 4, "start_under_soft_limit"), "");
}

TEST(a_low_hard_one_is_named)
{
    assert_failed(run_job("", 2, "start_under_hard_limit"), "ulimit -n");
    assert_failed(run_job("", 4, "run_out_and_connect"), "ulimit -n");
    assert_failed(run_job("", 4, "run_out_and_accept"), "ulimit -n");
}

static void join(void)
{
    upl_check(upl_init());
}

TEST(an_old_ucx_is_refused)
{
    assert_failed(run_job("LD_LIBRARY_PATH='" TEST_OLD_UCX "'", 2, "join"),
                  "UCX 1.11.2, and a job on several hosts needs 1.12");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(list_settings),
        SCENARIO(put_from_no_memory),
        SCENARIO(start_under_soft_limit),
        SCENARIO(start_under_hard_limit),
        SCENARIO(run_out_and_connect),
        SCENARIO(run_out_and_accept),
        SCENARIO(join),
    };
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_users_settings_stay_in_the_environment),
        cmocka_unit_test(a_send_that_fails_ends_the_job_with_its_cause),
        cmocka_unit_test(a_low_soft_limit_on_descriptors_is_raised),
        cmocka_unit_test(a_low_hard_one_is_named),
        cmocka_unit_test(an_old_ucx_is_refused),
    };
    setenv("OMPI_MCA_odls_base_sigkill_timeout", "0", 1); /* mpirun lingers after a failure */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
