/* upcc: preprocesses with the user's C compiler, translates the UPC, and compiles the result. */
#include "driver/backend.h"
#include "driver/file.h"
#include "source/arena.h"

#include <err.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *with_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(basename(path), '.');
    return arena_printf("%.*s%s", (int)(dot ? dot - path : (ptrdiff_t)strlen(path)), path, suffix);
}

static const char *output_for(const options *chosen, const input *source)
{
    if (chosen->output)
        return chosen->output;
    return with_suffix(basename(source->word), chosen->last_stage == STAGE_ASSEMBLY ? ".s" : ".o");
}

/* The back end never sees a source's name beside the output's, so it cannot make this check. */
static void protect_inputs(const options *chosen, const char *path)
{
    struct stat output, file;
    if (!path || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return;
    for (const input *each = chosen->inputs; each; each = each->next) {
        if (each->kind != INPUT_LINK_OPTION && stat(each->word, &file) == 0 &&
            file.st_dev == output.st_dev && file.st_ino == output.st_ino)
            errx(EXIT_FAILURE, "error: the input %s is also the output", each->word);
    }
}

static bool is_linkable(const input *other)
{
    return !other->language &&
           fnmatch("@(!(*.*)|*.[oa]|*.so*(.+([0-9])))", basename(other->word), FNM_EXTMATCH) == 0;
}

/* Preprocessing and translating */

static void add_as(words *command, const char *language, const char *path)
{
    WORDS_ADD(command, "-x", language ? language : "none", path);
}

/* The preprocessor would name these after its own output. */
static void name_dependencies(words *command, const options *chosen, const char *target)
{
    if (chosen->writes_dependencies && !chosen->names_dependency_file)
        WORDS_ADD(command, "-MF", with_suffix(target, ".d"));
    if (chosen->writes_dependencies && !chosen->names_dependency_target)
        WORDS_ADD(command, "-MQ", target);
}

/* Text without line markers gets one, so that messages can name the file. */
static contents read_preprocessed(const char *path)
{
    contents text = file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path);
    if (strncmp(text.bytes, "# ", 2) == 0)
        return text;
    char *marked = arena_take(2 * strlen(path) + sizeof "# 1 \"\"\n" + text.length);
    char *to = stpcpy(marked, "# 1 \"");
    for (; *path; path++) {
        if (strchr("\"\\\n", *path))
            *to++ = '\\';
        *to++ = (char)(*path == '\n' ? 'n' : *path);
    }
    to = mempcpy(stpcpy(to, "\"\n"), text.bytes, text.length);
    return (contents){marked, (size_t)(to - marked)};
}

/* `bytes` is NULL if that failed. */
static contents preprocess(const options *chosen, const input *source)
{
    if (source->kind == INPUT_PREPROCESSED)
        return read_preprocessed(source->word);
    words command = backend_command(chosen);
    backend_add_language(&command, chosen);
    name_dependencies(&command, chosen, output_for(chosen, source));
    words_append(&command, "-E");
    add_as(&command, "c", source->word);
    int file = file_in_memory();
    contents text = backend_run(&command, file) == 0 ? file_read(file_path(file)) : (contents){0};
    close(file);
    return text;
}

/* A back end is known by its markers' word for the command line. */
#define FROM_GCC "\"<command-line>\""
#define FROM_CLANG "\"<command line>\""

static bool is_marked(contents text, const char *maker)
{
    return memmem(text.bytes, text.length, maker, strlen(maker));
}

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

/* clang expands its own macros again in preprocessed text, and two of them are ordinary names.
 * They must stay if the same run compiles another language. */
static void undefine_clangs_names(words *command, const options *chosen)
{
    for (const input *each = chosen->inputs; each; each = each->next) {
        if (chosen->last_stage == STAGE_LINK && each->kind == INPUT_OTHER && !is_linkable(each))
            return;
    }
    WORDS_ADD(command, "-Xclang", "-Ulinux", "-Xclang", "-Uunix");
}

/* A check finds its line by its return address, so the like calls of two lines must stay two.
 * clang refuses an -mllvm option twice. */
static void keep_calls_apart(words *command, bool is_clang)
{
    static const char first[] = "-enable-tail-merge=false";
    for (size_t i = 0; i < command->count; i++)
        if (strcmp(command->items[i], first) == 0)
            return;
    if (is_clang)
        WORDS_ADD(command, "-mllvm", first, "-mllvm", "-simplifycfg-sink-common=false", "-mllvm",
                  "-simplifycfg-hoist-common=false");
    else
        WORDS_ADD(command, "-fno-crossjumping", "-fno-tree-tail-merge", "-fno-ipa-icf");
}

/* Adds a source's generated C to the command. Returns the descriptor that holds it, or -1. */
static int add_translated(words *command, const options *chosen, const input *source)
{
    contents text = preprocess(chosen, source);
    if (!text.bytes)
        return -1;
    int file = file_in_memory();
    bool is_clang = is_marked(text, FROM_CLANG);
    silence_false_warnings(command, is_clang);
    if (chosen->settings.optimising.checks)
        keep_calls_apart(command, is_clang);
    if (is_clang) {
        undefine_clangs_names(command, chosen);
        /* addr2line loses some inlined calls in its DWARF 5. This does not imply -g. */
        words_append(command, "-fdebug-default-version=4");
        /* Its debug information takes the unit's name from the path, not from the markers. */
        WORDS_ADD(command, arena_printf("-fdebug-prefix-map=%s=%s", file_path(file), source->word));
    } else if (is_marked(text, FROM_GCC)) {
        /* It objects to a pointer-to-shared in a packed struct. */
        words_append(command, "-Wno-packed-not-aligned");
        /* Or at -O0 a statement that is all inlined calls has no line to break at. */
        words_append(command, "-gstatement-frontiers");
        if (!chosen->names_vector_costs) /* gcc's -O2 leaves loops of unknown length scalar */
            words_append(command, "-fvect-cost-model=dynamic");
    }
    FILE *out = fdopen(dup(file), "w");
    bool is_sound = out && translate(&chosen->settings, text.bytes, text.length, out);
    if (!out || ferror(out) || fclose(out) != 0)
        err(EXIT_FAILURE, "error: cannot hold the C for %s", source->word);
    if (!is_sound) {
        close(file);
        return -1;
    }
    if (chosen->keeps_c) {
        const char *output = output_for(chosen, source);
        int folder = strncmp(output, "/dev/", 5) == 0 ? 0 : (int)(basename(output) - output);
        file_write(arena_printf("%.*s%s.i", folder, output, basename(source->word)),
                   file_read(file_path(file)));
    }
    add_as(command, "cpp-output", file_path(file));
    return file;
}

static void add_other(words *command, const options *chosen, const input *other)
{
    if (!is_linkable(other))
        words_extend(command, &chosen->preprocessor);
    add_as(command, other->language, other->word);
}

/* The stages. Each returns an exit status. */

static int list(const options *chosen)
{
    words command = backend_command(chosen);
    backend_add_language(&command, chosen);
    words_extend(&command, &chosen->listing);
    words_append(&command, "-E");
    for (const input *each = chosen->inputs; each; each = each->next) {
        if (each->kind != INPUT_LINK_OPTION)
            add_as(&command, each->kind == INPUT_OTHER ? each->language : "c", each->word);
    }
    if (chosen->output)
        WORDS_ADD(&command, "-o", chosen->output);
    return backend_run(&command, -1);
}

static int compile(const options *chosen, const input *source)
{
    words command = backend_command(chosen);
    words_extend(&command, &chosen->assembler);
    if (!chosen->output && source->kind != INPUT_OTHER && chosen->last_stage != STAGE_CHECK)
        protect_inputs(chosen, output_for(chosen, source));
    if (chosen->last_stage == STAGE_CHECK)
        words_append(&command, "-fsyntax-only");
    else
        WORDS_ADD(&command, chosen->last_stage == STAGE_ASSEMBLY ? "-S" : "-c", "-o",
                  output_for(chosen, source));
    if (source->kind == INPUT_OTHER) {
        add_other(&command, chosen, source);
        return backend_run(&command, -1);
    }
    int file = add_translated(&command, chosen, source);
    if (file < 0)
        return EXIT_FAILURE;
    int status = backend_run(&command, -1);
    close(file);
    return status;
}

static int compile_each(const options *chosen)
{
    if (chosen->output && chosen->files > 1 && chosen->last_stage != STAGE_CHECK)
        errx(EXIT_FAILURE, "error: -o cannot name the outputs of several files with -c or -S");
    int status = 0;
    for (const input *each = chosen->inputs; each; each = each->next) {
        if (each->kind != INPUT_LINK_OPTION && compile(chosen, each) != 0)
            status = EXIT_FAILURE;
    }
    return status;
}

/* With no files, the options are a question for the back end, such as -dumpversion. */
static int link_all(const options *chosen)
{
    words command = backend_command(chosen);
    words_extend(&command, &chosen->assembler);
    bool is_sound = true;
    for (const input *each = chosen->inputs; each; each = each->next) {
        if (each->kind == INPUT_LINK_OPTION)
            words_append(&command, each->word);
        else if (each->kind == INPUT_OTHER)
            add_other(&command, chosen, each);
        else
            is_sound &= add_translated(&command, chosen, each) >= 0;
    }
    if (chosen->files > 0)
        WORDS_ADD(&command, "-x", "none");
    if (chosen->inputs)
        backend_add_libraries(&command, chosen);
    if (chosen->output)
        WORDS_ADD(&command, "-o", chosen->output);
    return is_sound ? backend_run(&command, -1) : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    signal(SIGCHLD, SIG_DFL); /* or the back end's status could be lost */
    options chosen = options_parse(argc, argv);
    if (argc == 1 || (chosen.files == 0 && chosen.last_stage != STAGE_LINK))
        errx(EXIT_FAILURE, "error: no input files; see upcc --help");
    protect_inputs(&chosen,
                   chosen.output || chosen.last_stage != STAGE_LINK ? chosen.output : "a.out");
    if (chosen.last_stage == STAGE_PREPROCESS)
        return list(&chosen);
    return chosen.last_stage == STAGE_LINK ? link_all(&chosen) : compile_each(&chosen);
}
