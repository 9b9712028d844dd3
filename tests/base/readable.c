/* Reading memory that may not be there. */
#include "base/readable.h"

#include "support/run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static readable_pages known;

static void check_copy(const void *from, size_t bytes, const char *expected)
{
    for (int way = 0; way < 3; way++) {
        char got[64];
        memset(got, 1, sizeof got);
        errno = EDOM;
        assert_int_equal(readable_try_copy(way ? &known : NULL, got, from, bytes),
                         expected != NULL);
        assert_int_equal(errno, EDOM);
        assert_memory_equal(got, expected ? expected : (char[sizeof got]){0}, bytes);
        assert_int_equal(got[bytes], 1);
    }
}

/* Two good pages, one that is protected, and one that is not mapped. */
static void read_pages(void)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *first = mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(first, MAP_FAILED);
    for (size_t i = 0; i < 2 * page; i++)
        first[i] = (char)(i % 251);
    assert_int_equal(mprotect(first + 2 * page, page, PROT_NONE), 0);
    assert_int_equal(munmap(first + 3 * page, page), 0);
    for (size_t bytes = 1; bytes < 50; bytes += 1 + bytes / 8) {
        for (size_t back = 0; back < 40; back += 1 + back / 8) {
            check_copy(first + page - back, bytes, first + page - back);
            const char *late = first + 2 * page - back;
            check_copy(late, bytes, bytes <= back ? late : NULL);
        }
        check_copy(first + 3 * page, bytes, NULL);
        check_copy(NULL, bytes, NULL);
        check_copy((void *)(UINTPTR_MAX - 7), bytes, NULL);
    }
    assert_int_equal(munmap(first, 3 * page), 0);
    readable_forget(&known);
    check_copy(first, 8, NULL);
}

/* A sanitizer would report a plain read of these bytes, which are not set or not allocated. */
static void read_past_an_allocation(void)
{
    char *volatile block = malloc(8), got[16];
    assert_true(readable_try_copy(&known, got, block, sizeof got));
    assert_in_range(strnlen(got, sizeof got), 0, sizeof got);
    free(block);
}

/* Two pages, of which the second is a guard for a while. */
static void read_beside_guard(char *first, size_t page)
{
    memset(first, 7, page);
    assert_int_equal(mprotect(first + page, page, PROT_NONE), 0);
    check_copy(first + page - 8, 8, first);
    check_copy(first + page - 4, 8, NULL);
    check_copy(first + page, 8, NULL);
    assert_int_equal(mprotect(first + page, page, PROT_READ | PROT_WRITE), 0);
}

static void read_beside_guards(void)
{
    static char data[3 * 65536];
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *block;
    assert_int_equal(posix_memalign(&block, page, 2 * page), 0);
    read_beside_guard(block, page);
    read_beside_guard(data + -(uintptr_t)data % page, page);
    free(block);
}

static void read_all(void)
{
    read_beside_guards();
    read_pages();
    read_past_an_allocation();
}

TEST(bad_memory_gives_zeros)
{
    read_all();
}

TEST(valgrind_reports_nothing)
{
    if (!TEST_IS_PLAIN)
        skip();
    assert_printed(run_shell("valgrind -q --error-exitcode=9 %s read_all", scenario_program()), "");
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {SCENARIO(read_all)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_memory_gives_zeros),
        cmocka_unit_test(valgrind_reports_nothing),
    };
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
