#include "driver/generated.h"

#include "driver/instrument.h"
#include "driver/source.h"
#include "source/arena.h"

#include <string.h>
#include <unistd.h>

/* These warnings depend on seeing macros or comments, so preprocessed text draws them falsely. */
static void silence_false_warnings(words *command, bool is_clang)
{
    words_append(command, "-Wno-tautological-compare");
    if (is_clang)
        WORDS_ADD(command, "-Wno-unknown-warning-option", "-Wno-parentheses-equality",
                  "-Wno-self-assign", "-Wno-constant-logical-operand", "-Wno-gnu-line-marker");
    else
        words_append(command, "-Wno-implicit-fallthrough");
}

/* A check finds its line by its return address, so the like calls of two lines must stay two. */
static void keep_calls_apart(words *command, bool is_clang)
{
    if (is_clang)
        WORDS_ADD(command, "-mllvm", "-enable-tail-merge=false", "-mllvm",
                  "-simplifycfg-sink-common=false", "-mllvm", "-simplifycfg-hoist-common=false");
    else
        WORDS_ADD(command, "-fno-crossjumping", "-fno-tree-tail-merge", "-fno-ipa-icf");
}

static words demands_of(const options *chosen, bool is_clang)
{
    words list = {0};
    silence_false_warnings(&list, is_clang);
    if (chosen->settings.optimising.checks)
        keep_calls_apart(&list, is_clang);
    if (is_clang) {
        /* It expands its own macros again in preprocessed text, and these are ordinary names. */
        WORDS_ADD(&list, "-Xclang", "-Ulinux", "-Xclang", "-Uunix");
        /* addr2line loses some inlined calls in its DWARF 5. This does not imply -g. */
        words_append(&list, "-fdebug-default-version=4");
    } else {
        /* It objects to a pointer-to-shared in a packed struct. */
        words_append(&list, "-Wno-packed-not-aligned");
        /* Or at -O0 a statement that is all inlined calls has no line to break at. */
        words_append(&list, "-gstatement-frontiers");
        if (!chosen->names_vector_costs) /* gcc's -O2 leaves loops of unknown length scalar */
            words_append(&list, "-fvect-cost-model=dynamic");
    }
    return list;
}

static void add_upc_defaults(words *list, const options *chosen, bool is_clang)
{
    /* A C++ exception that passes through a upc_forall must run its cleanup. */
    words_append(list, "-fexceptions");
    /* Inlining the prelude leaves much garbage, which gcc would let grow to 128 MB. With a
     * pipe its assembler runs beside it. */
    if (!is_clang)
        WORDS_ADD(list, "--param=ggc-min-heapsize=32768", "--param=ggc-min-expand=50", "-pipe");
    /* gcc 14 and clang 16 refuse habits of the age in which most UPC was written. */
    if (!chosen->wants_errors)
        WORDS_ADD(list, "-Wno-error=implicit-int", "-Wno-error=implicit-function-declaration",
                  "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion");
}

static void keep(const generated_c *code, const input *source, const char *output)
{
    int folder = strncmp(output, "/dev/", 5) == 0 ? 0 : (int)(basename(output) - output);
    file_write(arena_printf("%.*s%s.i", folder, output, basename(source->word)),
               file_read(file_path(code->file)));
}

generated_c generated_from(const options *chosen, const input *source, const char *output)
{
    preprocessed text = source_preprocess(chosen, source, output);
    if (!text.text.bytes)
        return (generated_c){.file = -1};
    bool is_clang = text.backend.language.is_clang;
    generated_c code = {file_in_memory(), .demands = demands_of(chosen, is_clang)};
    if (text.has_upc)
        add_upc_defaults(&code.defaults, chosen, is_clang);
    /* Its debug information takes the unit's name from the path, not from the markers. */
    if (is_clang)
        words_append(&code.defaults,
                     arena_printf("-fdebug-prefix-map=%s=%s", file_path(code.file), source->word));

    FILE *out = file_open(code.file);
    bool is_sound = true;
    if (source->kind == INPUT_TRANSLATED) {
        fwrite(text.text.bytes, 1, text.text.length, out);
    } else {
        translation settings = chosen->settings;
        settings.language = text.backend.language;
        is_sound = translate(&settings, text.text.bytes, text.text.length, out);
    }
    file_close(out);
    if (!is_sound) {
        close(code.file);
        return (generated_c){.file = -1};
    }
    if (chosen->keeps_c)
        keep(&code, source, output);
    if (instrument_is_wanted(chosen))
        instrument(&code, is_clang);
    return code;
}
