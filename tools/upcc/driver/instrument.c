#include "driver/instrument.h"

#include "driver/backend.h"
#include "driver/file.h"
#include "lower/prelude.h"

/* A sanitizer has its own instrumentation, and link-time optimisation would rename the hooks.
 * Coverage names its files after the program only if one run compiles and links. */
static bool has_conflict(const words *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (word_is_among(
                list->items[i],
                "-fsanitize=* -flto* --coverage -ftest-coverage -fprofile-* -gsplit-dwarf"))
            return true;
    return false;
}

bool instrument_is_wanted(const options *chosen)
{
    words compiler = {0};
    words_split(&compiler, backend_compiler());
    return chosen->settings.optimising.checks && chosen->last_stage > STAGE_CHECK &&
           !has_conflict(&compiler) && !has_conflict(&chosen->common);
}

/* Some passes that come before the instrumentation load bytes that the source does not read. gcc
 * can be spared just those, and the two that would give like calls one source line. */
void instrument(generated_c *code, bool is_clang)
{
    words_append(&code->demands, "-fsanitize=thread");
    if (is_clang)
        WORDS_ADD(&code->demands, "-fno-sanitize-thread-atomics",
                  "-fno-sanitize-thread-func-entry-exit", "-mllvm",
                  "-tsan-instrument-memintrinsics=false", "-O0");
    else
        WORDS_ADD(&code->demands, "-Wno-tsan", "-fno-hoist-adjacent-loads", "-fno-tree-loop-im",
                  "-fno-ipa-sra", "-fno-crossjumping", "-fno-tree-tail-merge");
    FILE *out = file_open(code->file);
    fseek(out, 0, SEEK_END);
    fprintf(out, "\n# 1 \"<upland>\" 3\n%s", prelude_instrumented);
    file_close(out);
}
