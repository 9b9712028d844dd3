/* oshcc and oshc++: the user's compiler, told where OpenSHMEM is. The user's arguments reach it as
 * they are and in order, so it behaves in all else as that compiler does. */
#include "driver/tree.h"
#include "driver/words.h"
#include "source/arena.h"
#include "with_mpi.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Set for the compiler, so that a wrapper which finds itself there can stop. */
#define NESTED "OSHCC_IS_RUNNING"

typedef struct language {
    const char *name, *variable, *usual_compiler, *mpi_wrapper;
} language;

typedef struct request {
    words arguments;  /* for the compiler */
    const char *show; /* the option that asks for something to be printed, or NULL */
    bool checks;
    bool has_lines;             /* by -g */
    bool forbids_instrumenting; /* a sanitizer has its own, and LTO would do it as it links */
    bool has_inputs;            /* or else the arguments are a question, as -v alone is */
    bool omits_libraries;
    bool links_statically; /* Upland, at least */
    bool links_all_statically;
    bool has_limited_linker; /* which cannot add to its own script */
} request;

static _Noreturn void help(language chosen)
{
    printf("Usage: %s [OPTION]... FILE...\n"
           "Compile and link OpenSHMEM programs with the %s compiler that %s names, or %s.\n"
           "With the latter, a program may also use the MPI whose %s is in PATH.\n\n"
           "  --check            report mistakes as the program runs; implies -g\n"
           "  -static-libupland  put Upland in the program, which then runs wherever it is copied\n"
           "  --showme, -show    print the command, and do not run it\n"
           "  --showme:compile   print the options that another compiler needs to compile\n"
           "  --showme:link      print those that it needs to link\n"
           "  --showme:version   print Upland's version\n"
           "  --help             print this help\n\n"
           "Other options go to the compiler. Give -O2: puts, gets and atomics are inline only "
           "then.\nRun the program with oshrun.\n",
           program_invocation_short_name, chosen.name, chosen.variable, chosen.usual_compiler,
           chosen.mpi_wrapper);
    exit(0);
}

/* Notes what the compiler will do. Response files are opened only for this. */
static void observe(request *self)
{
    words all = {0};
    for (size_t i = 0; i < self->arguments.count; i++) {
        const char *word = self->arguments.items[i];
        if (*word == '@' && access(word + 1, R_OK) == 0)
            words_expand(&all, word);
        else
            words_append(&all, word);
    }
    for (size_t i = 0; i < all.count; i += word_takes_argument(all.items[i]) ? 2 : 1) {
        const char *word = all.items[i];
        self->has_inputs |= word_is_among(word, "[!-]* - -l*");
        self->has_lines |= word_is_among(word, "-g?([1-3]|gdb*|dwarf*)");
        self->omits_libraries |= word_is_among(word, "-[cSEMr] -MM -fsyntax-only --precompile");
        self->forbids_instrumenting |= word_is_among(word, "-fsanitize=* -flto*");
        self->links_all_statically |= word_is_among(word, "?(-)-static?(-pie)");
        self->has_limited_linker |= word_is_among(word, "-fuse-ld=!(bfd|lld) --ld-path=*");
    }
    self->links_statically |= self->links_all_statically;
}

static request parse(char **given, language chosen)
{
    request self = {0};
    for (; *given; given++) {
        if (strcmp(*given, "--help") == 0)
            help(chosen);
        else if (word_is_among(*given, "?(-)-show?(me?(:*))"))
            self.show = *given;
        else if (word_is_among(*given, "--check"))
            self.checks = true;
        else if (word_is_among(*given, "-static-libupland"))
            self.links_statically = true;
        else if (word_is_among(*given, "-l@(sma|shmem|oshmem|openshmem)"))
            continue; /* another implementation's library would come before ours */
        else if (word_takes_argument(*given) && given[1])
            WORDS_ADD(&self.arguments, given[0], given[1]), given++;
        else
            words_append(&self.arguments, *given);
    }
    observe(&self);
    return self;
}

/* Our shmem.h comes before the user's folders, since MPI's may have one too. The prefix's own
 * folder comes after them, since it may hold other packages. */
static void add_compile_options(words *command, const request *self, const words *users)
{
    const char *folder = tree_include_folder();
    WORDS_ADD(command, arena_printf("-I%s/shmem", folder), "-pthread");
    if (self->checks)
        WORDS_ADD(command, "-DUPLAND_CHECK", "-g", "-fno-optimize-sibling-calls");
    words_extend(command, users);
    words_append(command, arena_printf("-I%s", folder));
}

static bool is_gcc(const words *compiler)
{
    /* NOLINTNEXTLINE(cert-env33-c) */
    FILE *macros = popen(arena_printf("%s -dM -E -x c /dev/null 2>&1", words_quote(compiler)), "r");
    bool is_gnu = false, is_other = false;
    for (char line[256]; macros && fgets(line, sizeof line, macros);) {
        is_gnu |= word_is_among(line, "#define?__GNUC__?*");
        is_other |= word_is_among(line, "#define?__@(clang__|INTEL_COMPILER|NVCOMPILER)?*");
    }
    return macros && pclose(macros) == 0 && is_gnu && !is_other;
}

/* Plain accesses then call instrumented.c, as under upcc --check. -Wp hides the sanitizer from the
 * driver, which would link its runtime. The last three passes load what the source does not read.
 */
static void add_instrumentation(words *command)
{
    WORDS_ADD(command, "-Wp,-fsanitize=thread", "-U__SANITIZE_THREAD__", "-Wno-tsan",
              "-fno-hoist-adjacent-loads", "-fno-tree-loop-im", "-fno-ipa-sra");
}

static void add_libraries(words *command, const request *self)
{
    const char *folder = tree_library_folder();
    /* Any object may have been checked; and leaving.c serves the compiler's own libraries too. */
    WORDS_ADD(
        command, arena_printf("-L%s", folder), "-Wl,--undefined=__wrap__exit", "-lupland-hooks",
        "-Wl,--wrap=_exit,--wrap=_Exit,--wrap=quick_exit",
        "-Wl,--wrap=execl,--wrap=execle,--wrap=execlp,--wrap=execv,--wrap=execve,--wrap=execvp");
    /* The runtime unwinds, which needs an index that gcc -static leaves out. */
    if (self->links_statically)
        WORDS_ADD(command, "-l:libupland-shmem.a", "-l:libupland.a", "-Wl,--eh-frame-hdr");
    else
        WORDS_ADD(command, arena_printf("-Wl,-rpath,%s", folder), "-lupland-shmem", "-lupland");
    if (self->links_all_statically && !self->has_limited_linker)
        WORDS_ADD(command, "-T", arena_printf("%s/upland-libc.ld", folder));
    WORDS_ADD(command, "-lm", "-pthread");
}

static words command_for(const request *self, language chosen)
{
    words command = {0};
    words_split(&command, getenv(chosen.variable) ? getenv(chosen.variable) : "");
    bool has_work = self->has_inputs || self->show;
    mpi_options mpi = {0};
    if (command.count == 0) { /* another compiler may be for another machine, or another MPI */
        words_append(&command, chosen.usual_compiler);
        if (has_work)
            mpi = mpi_options_of(chosen.mpi_wrapper);
    }
    if (self->has_inputs && (self->checks || self->has_lines) && is_gcc(&command)) {
        /* Like calls would be merged, and a report of one would give the other's line. */
        WORDS_ADD(&command, "-fno-crossjumping", "-fno-tree-tail-merge");
        if (self->checks && !self->forbids_instrumenting)
            add_instrumentation(&command);
    }
    if (has_work)
        add_compile_options(&command, self, &self->arguments);
    else
        words_extend(&command, &self->arguments);
    words_extend(&command, &mpi.compile);
    if (has_work && !self->omits_libraries)
        add_libraries(&command, self);
    if (!self->omits_libraries && !self->links_all_statically)
        words_extend(&command, &mpi.link);
    return command;
}

static const char *answer(const request *self, language chosen)
{
    const char *part = strchr(self->show, ':');
    words list = {0};
    if (!part)
        list = command_for(self, chosen);
    else if (strcmp(part, ":compile") == 0)
        add_compile_options(&list, self, &(words){0});
    else if (strcmp(part, ":link") == 0)
        add_libraries(&list, self);
    else if (strcmp(part, ":version") == 0)
        return arena_printf("%s (Upland) " UPLAND_VERSION_STRING, program_invocation_short_name);
    else
        errx(EXIT_FAILURE, "error: %s is unknown; there are :compile, :link and :version",
             self->show);
    return words_quote(&list);
}

int main(int argc, char **argv)
{
    language chosen = word_is_among(program_invocation_short_name, "*@(++|cxx|CC)")
                          ? (language){"C++", "OSHCC_CXX", "c++", "mpicxx"}
                          : (language){"C", "OSHCC_CC", "cc", "mpicc"};
    if (argc < 2)
        errx(EXIT_FAILURE, "error: no input files; see %s --help", program_invocation_short_name);
    request asked = parse(argv + 1, chosen);
    const bool is_nested = getenv(NESTED);
    setenv(NESTED, "1", 1);
    asked.forbids_instrumenting |= is_nested;
    if (asked.show)
        return puts(answer(&asked, chosen)) < 0 || fflush(stdout) != 0;
    if (is_nested)
        errx(EXIT_FAILURE, "error: the compiler is this wrapper itself; set %s to gcc or clang",
             chosen.variable);
    words command = command_for(&asked, chosen);
    /* execvp's array is not const only for history's sake. */
    execvp(*command.items, arena_copy(command.items, (command.count + 1) * sizeof(char *)));
    errx(EXIT_FAILURE, "error: cannot run the compiler %s: %s; %s chooses it", *command.items,
         strerror(errno), chosen.variable);
}
