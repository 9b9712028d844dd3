/* The library as it is shipped, under the tools that users have. */
#include "support/run.h"
#include "support/scratch.h"

#define LIBRARY_DIR "'" TEST_BINARY_DIR "/src'"

static void build(const char *compiler, const char *program)
{
    assert_printed(run_shell("%s -O1 -gdwarf-4 -I'" TEST_SOURCE_DIR
                             "/include' -o %s '" TEST_SOURCE_DIR
                             "/tests/package/programs/%s.c' -Wl,--as-needed,-rpath," LIBRARY_DIR
                             " -L" LIBRARY_DIR " -lupland",
                             compiler, program, program),
                   "");
}

TEST(valgrind_finds_nothing_left_at_exit)
{
    build("gcc", "everything");
    assert_printed(run_shell("valgrind -q --fair-sched=yes --error-exitcode=9 --leak-check=full "
                             "--show-leak-kinds=all --errors-for-leak-kinds=all ./everything"),
                   "ok\n");
}

TEST(thread_sanitizer_sees_every_handover_and_still_finds_a_race)
{
    build("clang -fsanitize=thread", "everything");
    assert_printed(run_shell("TSAN_OPTIONS=atexit_sleep_ms=0 ./everything"), "ok\n");
    assert_mentions(run_shell("TSAN_OPTIONS=halt_on_error=1 ./everything race").err, "data race",
                    "by_nothing");
}

TEST(openmp_threads_are_adopted)
{
    build("gcc -fopenmp", "openmp");
    assert_printed(run_shell("./openmp"), "4\n");
}

TEST(dlopen_loads_it_into_a_running_program)
{
    build("gcc", "loader");
    assert_printed(
        run_shell("objdump -p loader | grep -c upland; ./loader " LIBRARY_DIR "/libupland.so"),
        "0\nloader\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(valgrind_finds_nothing_left_at_exit),
        cmocka_unit_test(thread_sanitizer_sees_every_handover_and_still_finds_a_race),
        cmocka_unit_test(openmp_threads_are_adopted),
        cmocka_unit_test(dlopen_loads_it_into_a_running_program),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
