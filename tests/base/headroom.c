/* Available memory, read from mock /proc and cgroup folders. */
#include "base/headroom.h"

#include "support/run.h"
#include "support/scratch.h"

static void fake(const char *path, const char *text)
{
    assert_printed(run_shell("mkdir -p $(dirname %s)", path), "");
    write_file(path, text);
}

static uint64_t room(void)
{
    return headroom_under("proc", "cgroup");
}

TEST(missing_files_set_no_bound)
{
    assert_true(room() > UINT64_MAX / 2);
}

TEST(the_host_bounds_it)
{
    fake("proc/meminfo", "MemTotal: 900 kB\nMemFree: 100 kB\nMemAvailable:   500 kB\n");
    fake("proc/self/cgroup", "0::/job\n");
    fake("cgroup/job/memory.max", "max\n");
    assert_int_equal(room(), 500 * 1024);
}

TEST(the_tightest_ancestor_bounds_it_and_page_cache_is_room)
{
    fake("proc/self/cgroup", "0::/user/job\n");
    fake("cgroup/user/job/memory.max", "9000\n");
    fake("cgroup/user/job/memory.current", "1000\n");
    assert_int_equal(room(), 8000);
    fake("cgroup/user/memory.max", "10000\n");
    fake("cgroup/user/memory.current", "7000\n");
    fake("cgroup/user/memory.stat", "file 999\ninactive_file 200\nactive_file 30\n");
    assert_int_equal(room(), 3230);
    fake("cgroup/user/memory.current", "20000\n");
    assert_int_equal(room(), 0);
}

TEST(the_limit_that_throttles_bounds_it_too)
{
    fake("proc/self/cgroup", "0::/user/job\n");
    fake("cgroup/user/job/memory.max", "max\n");
    fake("cgroup/user/job/memory.high", "6000\n");
    fake("cgroup/user/job/memory.current", "1000\n");
    assert_int_equal(room(), 5000);
    fake("cgroup/user/memory.max", "4000\n");
    fake("cgroup/user/memory.high", "max\n");
    assert_int_equal(room(), 4000);
}

TEST(a_version_1_container_sees_only_its_root)
{
    fake("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n0::/\n");
    fake("cgroup/memory/other/memory.limit_in_bytes", "1\n");
    fake("cgroup/memory/memory.limit_in_bytes", "5000\n");
    fake("cgroup/memory/memory.usage_in_bytes", "2000\n");
    fake("cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 400\n");
    assert_int_equal(room(), 3400);
}

static int remove_fakes(void **state)
{
    (void)state;
    return run_shell("rm -rf proc cgroup").status;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(missing_files_set_no_bound, remove_fakes),
        cmocka_unit_test_setup(the_host_bounds_it, remove_fakes),
        cmocka_unit_test_setup(the_tightest_ancestor_bounds_it_and_page_cache_is_room,
                               remove_fakes),
        cmocka_unit_test_setup(the_limit_that_throttles_bounds_it_too, remove_fakes),
        cmocka_unit_test_setup(a_version_1_container_sees_only_its_root, remove_fakes),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
