#include "support/run.h"
#include "support/scratch.h"

TEST(each_file_is_loaded_once_and_each_reader_gets_it_or_its_error)
{
    write_file("poem", "first line\nsecond line\n");
    outcome result = run_shell(TEST_EMULATOR " '" TEST_CACHE "' poem absent poem absent");
    assert_int_equal(result.status, 0);
    assert_int_equal(occurrences(result.out, ": first line\n"), 8);
    assert_int_equal(occurrences(result.out, ": absent: No such file"), 8);
    assert_mentions(result.out, "16 demands, 2 loads\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_file_is_loaded_once_and_each_reader_gets_it_or_its_error),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
