/* Each allocation and system call of start-up fails in turn. The job must then work all the same,
 * or end with a message that names the cause, and either way leave nothing behind.
 *
 * With --all, each rank takes its turn, and no call of hwloc's is passed over. With --hosts, the
 * jobs are on two hosts. */
#include "job/marks.h"
#include "job/tracer.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* Of a task's calls of one kind, this many at each end are always failed, and between them every
 * so many. Only hwloc makes more. */
enum { AT_EACH_END = 12, STRIDE = 97 };

static bool fails_all, has_hosts;

static bool is_chosen(const call *calls, size_t count, size_t index)
{
    const call *self = &calls[index];
    int later = 0;
    for (const call *each = self + 1; each < calls + count && later < AT_EACH_END; each++)
        later += each->number == self->number && strcmp(each->task, self->task) == 0;
    return fails_all || self->ordinal <= AT_EACH_END || later < AT_EACH_END ||
           self->ordinal % STRIDE == 0;
}

/* libc reports a thread's want of memory as EAGAIN. */
static bool names_cause(const char *text, int error)
{
    return strstr(text, strerror(error)) ||
           (error == ENOMEM && (strstr(text, " memory") || strstr(text, strerror(EAGAIN))));
}

/* A rank that cannot reach upcrun speaks for itself, and upcrun adds its status. Between hosts the
 * launcher has its say too, and the other host may. */
static const char *fault_of(const trace *run)
{
    outcome result = run->result;
    if (run->misdeed)
        return run->misdeed;
    if (strstr(result.err, "left behind"))
        return "upl_init left something";
    if (result.status == 0)
        return strcmp(result.out, "sound\n") == 0 ? NULL : "it went on, wrongly";
    if (run->error && strstr(result.err, "hwloc") && result.status == 125)
        return NULL; /* it loses errno, and may add lines */
    if (!run->error || !names_cause(result.err, run->error))
        return "the cause is not named";
    size_t lines = occurrences(result.err, "\n") - occurrences(result.err, " exited with status ");
    return has_hosts || lines == 1 ? NULL : "there is not just one message";
}

/* Fails the calls of the tasks whose names begin with `prefix`. */
static void sweep(const char *command, const char *prefix)
{
    static call calls[MOST_CALLS];
    const trace *run = trace_run(command, NULL);
    assert_printed(run->result, "sound\n");
    assert_null(run->misdeed);
    size_t count = run->count, tried = 0, refused = 0, faults = 0;
    memcpy(calls, run->calls, count * sizeof *calls);

    for (size_t i = 0; i < count; i++) {
        if (strncmp(calls[i].task, prefix, strlen(prefix)) != 0 || !is_chosen(calls, count, i))
            continue;
        run = trace_run(command, &calls[i]);
        tried += run->error != 0;
        refused += run->result.status != 0;
        const char *fault = fault_of(run);
        faults += fault != NULL;
        if (fault || getenv("VERBOSE"))
            print_message("%s's call %ld, number %d: %s; status %d: %s%s\n", calls[i].task,
                          calls[i].number, calls[i].ordinal, fault ? fault : "good",
                          run->result.status, run->result.out, run->result.err);
    }
    print_message("%s: %zu calls were failed, and %zu of them ended the job\n", prefix, tried,
                  refused);
    assert_int_equal(faults, 0);
    assert_in_range(refused, 1, tried - 1);
    assert_printed(run_shell("ls -A"), "");
}

#define JOINER "'" TEST_JOINER "'"
#define UPC_JOINER "'" TEST_UPC_JOINER "'"

TEST(a_program_by_itself)
{
    sweep(JOINER, "first");
}

TEST(one_of_two_ranks)
{
    sweep(UPCRUN " -n 2 " JOINER, fails_all ? "rank" : "rank 1");
}

TEST(a_upc_program)
{
    sweep(UPCRUN " -n 2 " UPC_JOINER, fails_all ? "rank" : "rank 0");
}

TEST(upcrun_itself)
{
    sweep(UPCRUN " -n 2 " JOINER, "first");
}

/* Rank 0 leads its host, and rank 3 follows on the other. */
TEST(ranks_on_two_hosts)
{
    const char *command = UPCRUN " --no-bind -n 4 --hosts h0,h1 " JOINER;
    sweep(command, "rank 0");
    sweep(command, "rank 3");
    sweep(command, "first");
}

int main(int argc, char **argv)
{
    has_hosts = argc > 1 && strcmp(argv[1], "--hosts") == 0;
    fails_all = argc > 1 && strcmp(argv[1], "--all") == 0;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* libc would keep an ended thread's stack and arena for the next. */
    setenv("GLIBC_TUNABLES", "glibc.pthread.stack_cache_size=0:glibc.malloc.arena_max=1", 1);

    const struct CMUnitTest between_hosts[] = {cmocka_unit_test(ranks_on_two_hosts)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_by_itself),
        cmocka_unit_test(one_of_two_ranks),
        cmocka_unit_test(a_upc_program),
        cmocka_unit_test(upcrun_itself),
    };
    return has_hosts ? cmocka_run_group_tests(between_hosts, scratch_enter, scratch_leave)
                     : cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
