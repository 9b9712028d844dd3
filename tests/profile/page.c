/* The page as Chromium draws it, and the trace as it parses it. */
#include "profiles.h"

#include <unistd.h>

/* Returns the document once its script has run, less that script. */
static const char *drawn(const char *file)
{
    outcome result = succeeded(run_shell(
        "HOME=$PWD chromium --headless --disable-gpu --disable-quic --no-first-run "
        "--disable-background-networking --disable-component-update --disable-sync "
        "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=browser --enable-logging=stderr "
        "%s --dump-dom \"file://$PWD/%s\" >drawn.html && sed '/^<script/,$d' drawn.html",
        geteuid() == 0 ? "--no-sandbox" : "", file));
    if (strstr(result.err, ":CONSOLE"))
        fail_msg("the page complained:\n%s", result.err);
    return result.out;
}

static void profile_hostile_names(void)
{
    succeeded(run_shell("mkdir -p '<' && ln -sf " JOBS " '<hr>'"));
    write_file("</script><img src=x onerror=alert(1)>\"&amp;\a.c",
               "\n\t</script><hr> & <!-- text\r\n");
    const char *summary = succeeded(run_shell(PROFILE " -n 2 './<hr>' hostile")).err;
    assert_mentions(summary, "</script><img src=x onerror=alert(1)>\"&amp;\uFFFD.c:2\n");
    assert_null(strpbrk(summary, "\a\033"));
    succeeded(run_shell("iconv -f UTF-8 -t UTF-16 out/profile.html out/trace.json >/dev/null"));
}

TEST(names_stay_text_on_the_page_of_two_ranks)
{
    profile_hostile_names();
    const char *page = drawn("out/profile.html");
    assert_mentions(page, "<title>&lt;hr&gt;: Upland profile</title>", "2 ranks on 1 host",
                    ">script&gt;&lt;img src=x onerror=alert(1)&gt;\"&amp;amp;\a.c:2<",
                    ">&lt;/script&gt;&lt;hr&gt; &amp; &lt;!-- text<",
                    "<code>&lt;/script&gt;&lt;hr&gt;</code>", "<code>&lt;!--&lt;script&gt;</code>",
                    "<code>\"\\\n\033[2J\uFFFD</code>", "<code>ééééééé\uFFFD</code>",
                    "rank 0 → rank 1: 5 accesses, 40 bytes",
                    "Ranks wait longest <b>at barriers</b>", "upl_barrier(); /* waits */",
                    "Nothing was buffered.", "</footer>");
}

TEST(the_page_of_64_ranks_has_each_rank_and_each_pair)
{
    succeeded(run_shell(PROFILE " -n 64 " JOBS " ring"));
    const char *page = drawn("out/profile.html");
    assert_int_equal(occurrences(page, " → "), 64 * 64);
    assert_int_equal(occurrences(page, ": 18 accesses, 936 bytes"), 64);
    assert_int_equal(occurrences(page, "<div class=\"bar\" title=\"rank "), 64);
    assert_mentions(page, "rank 63 → rank 0: 18 accesses", "<b>1.15 k</b>", "<b>add</b> uint64_t",
                    "<div>448</div>",
                    "By the <b>processor</b>: the domain of uint64_t with get, add",
                    "None were used.");
    assert_null(strstr(page, "NaN"));
    assert_null(strstr(page, "undefined"));
}

TEST(a_upc_program_s_page_has_threads)
{
    succeeded(run_shell(PROFILE " -n 2 '" TEST_UPC_PROGRAM "'"));
    const char *page = strstr(drawn("out/profile.html"), "<header");
    assert_mentions(page, "2 threads on 1 host", "Traffic between threads", "thread 0 → thread 1",
                    "<b>add</b> UPC_DOUBLE");
    assert_int_equal(occurrences(page, " rank") + occurrences(page, "Rank"), 0);
}

TEST(the_trace_is_json_with_named_tracks_and_the_long_wait)
{
    profile_hostile_names();
    write_file("head", "<meta charset=utf-8><pre></pre>\n<script type=application/json>");
    write_file("tail",
               "</script><script>\n"
               "const events = JSON.parse(document.scripts[0].text).traceEvents;\n"
               "const track = e => events.find(m => m.name == 'thread_name' && m.tid == e.tid);\n"
               "document.querySelector('pre').textContent = events.map(e => e.ph == 'M'\n"
               "    ? `${e.name} ${e.pid} ${e.args.name}`\n"
               "    : `${e.name} ${track(e).pid} ${e.ts >= 0 && e.dur >= 100} ` +\n"
               "      e.args.line.split('/').pop()).join('\\n');\n"
               "</script>");
    succeeded(run_shell("cat head out/trace.json tail >trace.html"));
    const char *events = drawn("trace.html");
    assert_mentions(events, "process_name 2 rank 1 on ",
                    "thread_name 1 &lt;/script&gt;&lt;hr&gt;\n",
                    "thread_name 1 \"\\\n\033[2J\uFFFD\n", "barrier 1 true jobs.c:");
    assert_null(strstr(events, " false "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AFRESH(names_stay_text_on_the_page_of_two_ranks),
        AFRESH(the_page_of_64_ranks_has_each_rank_and_each_pair),
        AFRESH(a_upc_program_s_page_has_threads),
        AFRESH(the_trace_is_json_with_named_tracks_and_the_long_wait),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
