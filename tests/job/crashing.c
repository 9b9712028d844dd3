/* What a crash says, and how the process then dies. With --hosts, on two hosts; --slow
 * then chooses the further tests. */
#include "job/steps.h"
#include "job/waiting.h"
#include "observe/jobs.h"
#include "support/scratch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define NOT_INLINE __attribute__((noinline))

/* A backtrace's line for the source line that holds the comment `mark`. */
#define FRAME(function, mark) frame(function, at_mark("", __FILE__, mark)).text

static expected_line frame(const char *function, expected_line place)
{
    expected_line line;
    snprintf(line.text, sizeof line.text, "    %s%.200s", function, place.text + strlen(","));
    return line;
}

static void assert_crashed(outcome result, int number)
{
    if (result.status != 128 + number || occurrences(result.err, " crashed on ") != 1)
        fail_msg("expected signal %d and one report, got %d and: %s", number, result.status,
                 result.err);
}

static int *volatile nowhere = (int *)16;
static volatile int zero, sink;

NOT_INLINE static void store(void)
{
    *nowhere = 1; /* store */
}

static void store_nowhere(void)
{
    single_out();
    store(); /* call of store */
}

TEST(a_crash_gives_the_rank_and_the_lines)
{
    outcome result = run_job("", 4, "store_nowhere");
    assert_crashed(result, SIGSEGV);
    char lines[1024];
    snprintf(lines, sizeof lines, ": segmentation fault at address 0x10\n%s%s",
             FRAME("store", "store"), FRAME("store_nowhere", "call of store"));
    assert_mentions(result.err, "upland: rank 3 crashed on ", lines, "    main at ");
    assert_int_equal(occurrences(result.err, "_start") + occurrences(result.err, "for source"), 0);
}

/* The fault itself is the cause of death, so a core shows it and nothing of the report. */
TEST(the_process_dies_at_the_fault)
{
    outcome seen =
        run_shell("gdb" GDB_OPTIONS " -ex run -ex continue -ex continue --args %s store_nowhere",
                  scenario_program());
    assert_int_equal(occurrences(seen.out, PLACE("store")), 2);
    assert_mentions(seen.out, "terminated with signal SIGSEGV");
}

static void read_past_file(void)
{
    single_out();
    const volatile char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("", 0), 0);
    sink = *page == 0; /* past the file */
}

static void trap(void)
{
    single_out();
    __asm__ volatile(".long 0x00000b0f"); /* undefined on both architectures */
}

static void raise_arithmetic_error(void)
{
    single_out();
    raise(SIGFPE); /* raise */
}

static void call_nowhere(void)
{
    static void (*volatile function)(void);
    single_out();
    function(); /* null call */
}

/* With a second thread about, malloc aborts while it holds its lock. */
static void corrupt_heap(void)
{
    single_out();
    static char *volatile block;
    block = malloc(100000);
    memset(block, 0xff, 100064);
    block = malloc(100000); /* malloc */
}

/* The unwinder faults on the return address. */
NOT_INLINE static void smash_stack(void)
{
    single_out();
    ((void *volatile *)__builtin_frame_address(0))[1] = nowhere;
    abort(); /* smash */
}

TEST(each_kind_of_crash_keeps_its_signal)
{
    const struct {
        const char *name, *cause, *mark;
        int number;
    } kinds[] = {
        {"read_past_file", "bus error at address", "past the file", SIGBUS},
        {"trap", "illegal instruction", "undefined on both architectures", SIGILL},
        {"raise_arithmetic_error", "arithmetic error", "raise", SIGFPE},
        {"call_nowhere", "segmentation fault at address 0x0\n", "null call", SIGSEGV},
        {"corrupt_heap", "aborted", "malloc", SIGABRT},
        {"smash_stack", "aborted", "smash", SIGABRT},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        outcome result = run_job("", 2, kinds[i].name);
        assert_crashed(result, kinds[i].number);
        assert_mentions(result.err, kinds[i].cause, FRAME(kinds[i].name, kinds[i].mark),
                        strsignal(kinds[i].number));
    }
}

NOT_INLINE static void recurse(void *unused)
{
    if (!zero)
        recurse(unused);
    sink = 0;
}

static void overflow_main(void)
{
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    single_out();
    recurse(NULL);
}

static void in_thread(upl_thread_function *function)
{
    upl_thread *thread;
    upl_check(upl_thread_create("digger", 1, function, &thread));
    upl_check(upl_init());
    upl_check(upl_thread_start(thread, NULL));
}

static void overflow_thread(void)
{
    in_thread(recurse);
    compute_for_ever();
}

TEST(a_stack_overflow_is_named_and_its_repeats_are_folded)
{
    const char *const names[] = {"overflow_main", "overflow_thread"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        outcome result = run_scenario(0, names[i]);
        assert_crashed(result, SIGSEGV);
        assert_mentions(result.err, "stack overflow", "    recurse at ", " times)\n    and more\n");
        assert_int_equal(occurrences(result.err, "in thread \"digger\""), i);
    }
}

TEST(the_network_leaves_a_stack_for_the_report)
{
    outcome result = run_job("", 2, "overflow_main");
    assert_crashed(result, SIGSEGV);
    assert_mentions(result.err, "stack overflow", "    recurse at ");
}

static void store_everywhere(void)
{
    upl_check(upl_init());
    upl_barrier();
    store();
}

TEST(of_many_crashes_one_is_reported_whole_and_is_the_cause)
{
    outcome result = run_job("", 16, "store_everywhere");
    assert_crashed(result, SIGSEGV);
    char cause[64];
    snprintf(cause, sizeof cause, "upland: rank %d was killed by signal 11",
             atoi(result.err + strlen("upland: rank ")));
    assert_mentions(result.err, FRAME("store", "store"), "    main at ", cause);
}

TEST(each_host_reports_at_most_one_crash)
{
    outcome result = run_job("", 6, "store_everywhere");
    size_t first = occurrences(result.err, " crashed on h0"),
           second = occurrences(result.err, " crashed on h1");
    assert_int_equal(result.status, 128 + SIGSEGV);
    assert_true(first <= 1 && second <= 1 && first + second > 0);
    assert_int_equal(occurrences(result.err, "    main at "), first + second);
}

static _Atomic enum { NEVER, ON_LOSING_A_PEER, AT_ONCE } ucx_aborts;

/* UCX receives through this, so it can be made to abort as its own assertions do. */
__attribute__((visibility("default"))) ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    ssize_t count = syscall(SYS_recvfrom, fd, buf, n, flags, NULL, NULL);
    bool is_lost = count == 0 || (count < 0 && errno == ECONNRESET);
    Dl_info caller;
    if ((ucx_aborts == AT_ONCE || (ucx_aborts == ON_LOSING_A_PEER && is_lost)) &&
        dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libucs"))
        abort();
    return count;
}

static void abort_in_ucx_after_a_crash(void)
{
    ucx_aborts = ON_LOSING_A_PEER;
    store_nowhere();
}

static void abort_in_ucx(void)
{
    upl_check(upl_init());
    const upl_ptr word = word_of(new_words(1), 0, 0);
    if (upl_rank() == FAR) {
        ucx_aborts = AT_ONCE;
        upl_get_u64(word, UPL_RELAXED);
    }
}

TEST(an_abort_in_ucx_that_follows_a_crash_is_not_reported)
{
    outcome result = run_job("", 2, "abort_in_ucx_after_a_crash");
    assert_crashed(result, SIGSEGV);
    assert_mentions(result.err, "upland: rank 1 crashed on ");
}

TEST(an_abort_in_ucx_that_follows_nothing_is_reported)
{
    outcome result = run_job("", 2, "abort_in_ucx");
    assert_crashed(result, SIGABRT);
    assert_mentions(result.err, "upland: rank 1 crashed on ", "aborted in the network's library");
}

/* This stand-in for addr2line says when the report is under way, and holds it up until told. */
static outcome run_with_held_report(int ranks, const char *name)
{
    assert_printed(run_shell("rm -rf bin begun resume; mkdir bin; mkfifo begun resume; "
                             "printf '#!/bin/sh\\necho >begun; read x <resume; exec %%s \"$@\"' "
                             "$(command -v addr2line) >bin/addr2line; chmod +x bin/addr2line"),
                   "");
    return run_shell("PATH=$PWD/bin:$PATH exec " UPCRUN " -n %d %s %s", ranks, scenario_program(),
                     name);
}

/* Returns when the report is under way. That goes on once the caller sleeps, or never. */
static void await_report(void)
{
    close(open("begun", O_RDONLY));
    pid_t parent = getpid();
    if (fork() == 0) {
        while (!is_asleep(parent))
            sched_yield();
        close(open("resume", O_WRONLY));
        _exit(0);
    }
}

static void store_in_thread(void *unused)
{
    (void)unused;
    store();
}

static void exit_during_report(void)
{
    in_thread(store_in_thread);
    await_report();
}

static void abort_during_report(void)
{
    upl_check(upl_init());
    if (upl_rank() == 1)
        store();
    await_report();
    upl_abort(3, "too late");
}

TEST(no_later_ending_hides_a_crash)
{
    const char *const names[] = {"exit_during_report", "abort_during_report"};
    for (int i = 0; i < (int)COUNT_OF(names); i++) {
        outcome result = run_with_held_report(i + 1, names[i]);
        assert_crashed(result, SIGSEGV);
        assert_mentions(result.err, FRAME("store", "store"));
    }
}

TEST(without_debugging_information_or_addr2line_it_says_what_is_missing)
{
    outcome result =
        run_shell("strip -g -o bare %s && exec ./bare store_nowhere", scenario_program());
    assert_crashed(result, SIGSEGV);
    assert_mentions(result.err, "    store at bare+0x", "compile with -g");
    result = run_shell("PATH=/none exec ./bare store_nowhere");
    assert_crashed(result, SIGSEGV);
    assert_mentions(result.err, "\n    bare+0x", "install addr2line");
}

/* Neither /proc/self/exe nor the relative path leads to the program any more. */
static void move_and_store(void)
{
    assert_int_equal(chdir("/"), 0);
    store_nowhere();
}

TEST(a_program_that_the_loader_was_given_has_its_lines)
{
    outcome result = run_shell("cp %s copy && exec $(ldd copy | grep -o '/[^ ]*/ld-[^ ]*') ./copy "
                               "move_and_store",
                               scenario_program());
    assert_crashed(result, SIGSEGV);
    assert_mentions(result.err, FRAME("store", "store"));
}

static void leave_with_7(int number)
{
    (void)number;
    _exit(7);
}

static void handle_before(void)
{
    signal(SIGSEGV, leave_with_7);
    store_nowhere();
}

static void handle_after(void)
{
    upl_check(upl_init());
    handle_before();
}

static void ignore_before(void)
{
    signal(SIGFPE, SIG_IGN);
    raise_arithmetic_error();
}

static void handle_for_a_while(void)
{
    upl_check(upl_init());
    signal(SIGSEGV, signal(SIGSEGV, leave_with_7));
    store();
}

TEST(the_programs_own_choice_wins)
{
    const char *const names[] = {"handle_before", "handle_after", "ignore_before"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        outcome result = run_scenario(0, names[i]);
        assert_int_equal(result.status, i < 2 ? 7 : 0);
        assert_string_equal(result.err, "");
    }
    outcome result = run_scenario(0, "handle_for_a_while");
    assert_crashed(result, SIGSEGV);
    assert_mentions(result.err, FRAME("store", "store"));
}

TEST(a_sanitizer_wins)
{
    write_file("tiny.c", "int upl_init(void), *volatile nowhere = (int *)16;\n"
                         "int main(void) { return upl_init() ? 0 : *nowhere; }\n");
    const char *const sanitizers[] = {"address", "thread"};
    for (size_t i = 0; i < COUNT_OF(sanitizers); i++) {
        outcome result = run_shell(TEST_CC " -fsanitize=%s tiny.c '" TEST_LIBRARY "' && "
                                           "ASAN_OPTIONS=symbolize=0 TSAN_OPTIONS=symbolize=0 "
                                           "LD_LIBRARY_PATH=$(dirname '" TEST_LIBRARY "') ./a.out",
                                   sanitizers[i]);
        assert_mentions(result.err, "Sanitizer: SEGV");
        assert_int_equal(occurrences(result.err, "crashed"), 0);
    }
}

static void crash_a_child(void)
{
    int status;
    single_out();
    if (fork() == 0)
        store();
    wait(&status);
    printf("child: %d\n", WTERMSIG(status));
    trap();
}

TEST(a_forked_child_dies_quietly_and_leaves_the_rank_its_report)
{
    outcome result = run_scenario(1, "crash_a_child");
    assert_crashed(result, SIGILL);
    assert_string_equal(result.out, "child: 11\n");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        SCENARIO(store_nowhere),
        SCENARIO(read_past_file),
        SCENARIO(trap),
        SCENARIO(raise_arithmetic_error),
        SCENARIO(call_nowhere),
        SCENARIO(corrupt_heap),
        SCENARIO(smash_stack),
        SCENARIO(overflow_main),
        SCENARIO(overflow_thread),
        SCENARIO(store_everywhere),
        SCENARIO(exit_during_report),
        SCENARIO(abort_during_report),
        SCENARIO(abort_in_ucx),
        SCENARIO(abort_in_ucx_after_a_crash),
        SCENARIO(move_and_store),
        SCENARIO(handle_before),
        SCENARIO(handle_after),
        SCENARIO(ignore_before),
        SCENARIO(handle_for_a_while),
        SCENARIO(crash_a_child),
    };
    bool has_hosts = jobs_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    const struct CMUnitTest between_hosts[] = {
        cmocka_unit_test(a_crash_gives_the_rank_and_the_lines),
        cmocka_unit_test(an_abort_in_ucx_that_follows_a_crash_is_not_reported),
    };
    const struct CMUnitTest slow_between_hosts[] = {
        cmocka_unit_test(an_abort_in_ucx_that_follows_nothing_is_reported),
        cmocka_unit_test(each_host_reports_at_most_one_crash),
        cmocka_unit_test(the_network_leaves_a_stack_for_the_report),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_gives_the_rank_and_the_lines),
        cmocka_unit_test(the_process_dies_at_the_fault),
        cmocka_unit_test(each_kind_of_crash_keeps_its_signal),
        cmocka_unit_test(a_stack_overflow_is_named_and_its_repeats_are_folded),
        cmocka_unit_test(of_many_crashes_one_is_reported_whole_and_is_the_cause),
        cmocka_unit_test(no_later_ending_hides_a_crash),
        cmocka_unit_test(without_debugging_information_or_addr2line_it_says_what_is_missing),
        cmocka_unit_test(a_program_that_the_loader_was_given_has_its_lines),
        cmocka_unit_test(the_programs_own_choice_wins),
        cmocka_unit_test(a_sanitizer_wins),
        cmocka_unit_test(a_forked_child_dies_quietly_and_leaves_the_rank_its_report),
    };
    if (has_hosts && argc > 2)
        return cmocka_run_group_tests(slow_between_hosts, scratch_enter, scratch_leave);
    return has_hosts ? cmocka_run_group_tests(between_hosts, scratch_enter, scratch_leave)
                     : cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
