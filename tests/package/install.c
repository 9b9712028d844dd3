/* What a user gets from installing. The tree is moved first, so nothing may depend on its place. */
#include "package/consumer.h"
#include "support/scratch.h"

#include <stdio.h>

#define LIB "moved/" TEST_LIBDIR
#define EXPORTS "'" TEST_SOURCE_DIR "/cmake/exports.sh' "
#define RECORDED " '" TEST_SOURCE_DIR "/src/exports.txt' "
#define WITH_PKG_CONFIG "export PKG_CONFIG_PATH=$PWD/" LIB "/pkgconfig; "

/* Commands that list the names which each library offers to a program. */
static const char *const listings[] = {
    "nm -j --defined-only --dynamic --without-symbol-versions " LIB "/libupland.so",
    "nm -j --defined-only --extern-only " LIB "/libupland.a",
};

static int install_and_move(void **state)
{
    if (scratch_enter(state) != 0)
        return -1;
    assert_printed(run_shell(CMAKE " --install '" TEST_BINARY_DIR "' --prefix $PWD/first >log && "
                                   "mv first moved"),
                   "");
    return 0;
}

TEST(the_libraries_export_only_upl_and_upc_names)
{
    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        /* A symbol version is listed as a name too. */
        assert_printed(
            run_shell(
                "%s >names && sed '/^upl_/d; /^b\\?upc_/d; /^__upc_/d; /^UPLAND_[0-9]/d' names",
                listings[i]),
            "");
    }
}

TEST(the_libraries_export_every_public_function_even_the_inline_ones)
{
    outcome declared = run_shell(
        "gcc -Imoved/include -aux-info declarations -fsyntax-only " CONSUMER "/hello.c &&"
        "grep -oP 'upl_(?!impl_)\\w+(?<!_function)(?= \\()' declarations | sort -u | tee public");
    assert_mentions(declared.out, "upl_init\n", "upl_ptr_add\n", "upl_atomic_fetch_double\n");
    for (size_t i = 0; i < COUNT_OF(listings); i++)
        assert_printed(run_shell("%s | sort | comm -13 - public", listings[i]), "");
}

TEST(the_exported_names_are_the_recorded_ones)
{
    assert_printed(run_shell(EXPORTS "check " LIB "/libupland.so" RECORDED), "");
}

TEST(a_new_name_must_be_recorded_and_a_removal_cannot_be)
{
    outcome result = run_shell("grep -vx upl_init" RECORDED ">list && " EXPORTS "check " LIB
                               "/libupland.so list");
    assert_int_equal(result.status, 1);
    assert_mentions(result.err, "./dev exports", "\nupl_init\n");

    result = run_shell("echo upl_gone >>list && " EXPORTS "record " LIB "/libupland.so list");
    assert_int_equal(result.status, 1);
    assert_mentions(result.err, "no longer exported", "\nupl_gone\n");
    assert_printed(run_shell("grep -x -e upl_gone -e upl_init list"), "upl_gone\nupl_init\n");
}

TEST(the_library_needs_libc_alone)
{
    assert_printed(run_shell("objdump -p " LIB "/libupland.so | grep NEEDED | grep -v ld-linux |"
                             "grep -o '[^ ]*$'"),
                   "libc.so.6\n");
}

TEST(align_builds_with_pkg_config_and_runs)
{
    write_file("a.fa", ">a\nGATTACA\n");
    write_file("b.fa", ">b\nGATACCA\n");
    assert_printed(
        run_shell(WITH_PKG_CONFIG
                  "cp '" TEST_SOURCE_DIR "/examples/align.c' '" TEST_SOURCE_DIR
                  "/examples/sequences.h' . && "
                  "cc align.c $(pkg-config --cflags --libs upland htslib) && ./a.out a.fa b.fa"),
        "distance 2\n");
}

TEST(cmake_finds_both_libraries_and_upcc)
{
    char options[128];
    snprintf(options, sizeof options, "-DCMAKE_PREFIX_PATH=$PWD/moved -DWANTED_VERSION=%s",
             upl_version_string());
    consumer_build(options);
    consumer_check("moved/bin/upcrun");
}

TEST(the_versions_agree)
{
    char line[32];
    snprintf(line, sizeof line, "%d.%d.%d\n", UPL_VERSION_MAJOR, UPL_VERSION_MINOR,
             UPL_VERSION_PATCH);
    assert_printed(run_shell("echo %s", upl_version_string()), line);
    assert_printed(run_shell(WITH_PKG_CONFIG "pkg-config --modversion upland"), line);
    assert_mentions(run_shell("moved/bin/upcrun --version").out, line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_libraries_export_only_upl_and_upc_names),
        cmocka_unit_test(the_libraries_export_every_public_function_even_the_inline_ones),
        cmocka_unit_test(the_exported_names_are_the_recorded_ones),
        cmocka_unit_test(a_new_name_must_be_recorded_and_a_removal_cannot_be),
        cmocka_unit_test(the_library_needs_libc_alone),
        cmocka_unit_test(align_builds_with_pkg_config_and_runs),
        cmocka_unit_test(cmake_finds_both_libraries_and_upcc),
        cmocka_unit_test(the_versions_agree),
    };
    return cmocka_run_group_tests(tests, install_and_move, scratch_leave);
}
