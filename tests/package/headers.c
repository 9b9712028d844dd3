/* The headers suit every compiler and language that we claim, and catch a wrong element type. */
#include "support/run.h"
#include "support/scratch.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#define INCLUDE_DIR TEST_SOURCE_DIR "/include"
#define WARNINGS                                                                                   \
    "-Werror -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wcast-qual -Wundef"

static const char *const compilers[] = {
    "gcc -std=c99",   "gcc -std=c11",   "g++ -x c++ -std=c++11",
    "clang -std=c99", "clang -std=c11", "clang++ -x c++ -std=c++11",
};

static outcome compile(const char *compiler, const char *arguments)
{
    return run_shell("%s -I'" INCLUDE_DIR "' %s", compiler, arguments);
}

TEST(each_header_compiles_alone_and_spells_no_upc_keyword)
{
    glob_t headers;
    assert_int_equal(glob(INCLUDE_DIR "/upland/*.h", 0, NULL, &headers), 0);
    for (size_t i = 0; i < headers.gl_pathc; i++) {
        char path[64], text[256];
        const char *header = basename(headers.gl_pathv[i]);
        snprintf(path, sizeof path, "alone_%s.c", header);
        snprintf(text, sizeof text,
                 "#pragma GCC poison shared strict relaxed THREADS MYTHREAD\n"
                 "#include <upland/%s>\n",
                 header);
        write_file(path, text);
    }
    globfree(&headers);
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        assert_printed(compile(compilers[i], WARNINGS " -fsyntax-only alone_*.c"), "");
}

static void write_use(const char *statement)
{
    char text[1024];
    snprintf(text, sizeof text,
             "#include <upland/upland.h>\n"
             "void use(upl_domain_i64 i64, upl_domain_ptr ptr, upl_ptr p, int64_t *wide,\n"
             "         int32_t *narrow)\n"
             "{\n"
             "    (void)i64, (void)ptr, (void)p, (void)wide, (void)narrow;\n"
             "    %s;\n"
             "}\n",
             statement);
    write_file("use.c", text);
}

TEST(the_macros_for_threads_compile_cleanly)
{
    write_use(
        "static upl_monitor m = UPL_MONITOR_RECURSIVE; static upl_semaphore s = UPL_SEMAPHORE(2);"
        "UPL_MONITOR_SCOPE(&m); UPL_MONITOR_SCOPE(&m); upl_semaphore_post(&s); "
        "UPL_ONCE(upl_fence)");
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        assert_printed(compile(compilers[i], WARNINGS " -O2 -c use.c"), "");
}

TEST(the_right_element_type_compiles_cleanly)
{
    write_use("upl_atomic_add_nbi(i64, p, 1, wide, UPL_RELAXED);"
              "upl_atomic_inc_nbi(i64, p, NULL, UPL_RELAXED);"
              "const upl_index_list list = {p, {8, 1}, 0, NULL, 0}; const int64_t one[] = {1};"
              "upl_atomic_indexed(i64, UPL_CSWAP, list, one, wide, NULL);"
              "upl_sync(upl_atomic_indexed_uniform_nb(ptr, UPL_SET, list, &p, NULL, &p));"
              "upl_sync(upl_atomic_get_nb(i64, p, wide, UPL_RELAXED));"
              "upl_atomic_set(ptr, p, upl_atomic_get(ptr, p, UPL_STRICT), UPL_STRICT)");
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        assert_printed(compile(compilers[i], WARNINGS " -O2 -c use.c"), "");
}

TEST(views_compile_cleanly_checked_or_not)
{
    write_use("const upl_layout layout = {8, 1};"
              "const upl_view_i64 v = upl_view_of(i64, p, layout, 9);"
              "upl_view_put(v, 1, upl_view_get(v, 2, UPL_RELAXED), UPL_STRICT);"
              "upl_atomic_add(v, 3, upl_atomic_fetch_inc(v, 4, UPL_RELAXED), UPL_RELAXED);"
              "upl_sync(upl_atomic_get_nb(v, 5, wide, UPL_RELAXED));"
              "upl_view_put(upl_view_of(ptr, p, layout, 1), 0, upl_view_at(v, 6), UPL_RELAXED)");
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        assert_printed(compile(compilers[i], i % 2 ? WARNINGS " -O2 -c use.c"
                                                   : WARNINGS " -DUPLAND_CHECK -c use.c"),
                       "");
}

/* With warnings off: each must be an error. */
TEST(a_wrong_element_type_does_not_compile)
{
    const char *const mistakes[] = {
        "upl_atomic_add_nbi(i64, p, 1, narrow, UPL_RELAXED)",
        "upl_atomic_get_nb(ptr, p, wide, UPL_RELAXED)",
        "upl_index_list l; upl_atomic_indexed(i64, UPL_ADD, l, narrow, NULL, NULL)",
        "upl_atomic_set(i64, p, p, UPL_RELAXED)",
        "upl_atomic_set(ptr, p, 1, UPL_RELAXED)",
    };
    for (size_t m = 0; m < COUNT_OF(mistakes); m++) {
        write_use(mistakes[m]);
        for (size_t i = 0; i < COUNT_OF(compilers); i++) {
            outcome result = compile(compilers[i], "-w -fsyntax-only use.c");
            if (result.status == 0)
                fail_msg("%s accepts %s", compilers[i], mistakes[m]);
            assert_mentions(result.err, "use.c:6:", "error");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_header_compiles_alone_and_spells_no_upc_keyword),
        cmocka_unit_test(the_macros_for_threads_compile_cleanly),
        cmocka_unit_test(the_right_element_type_compiles_cleanly),
        cmocka_unit_test(views_compile_cleanly_checked_or_not),
        cmocka_unit_test(a_wrong_element_type_does_not_compile),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
