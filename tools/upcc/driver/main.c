/* upcc: preprocesses with the user's C compiler, translates the UPC, and compiles the result. */
#include "base/numbers.h"
#include "driver/backend.h"
#include "driver/file.h"
#include "driver/generated.h"
#include "driver/instrument.h"
#include "driver/query.h"
#include "driver/source.h"
#include "source/arena.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Other languages whose sources need more at the link than a C compiler gives. */
typedef struct language {
    const char *files, *names; /* patterns, the second for -x */
    const char *library, *mpi_compiler;
} language;

static const language languages[] = {
    {"*.@(cc|cp|cxx|cpp|CPP|c++|C|ii)", "c++*", "-lstdc++", "mpicxx"},
    {"*.@([fF]?(90|95|03|08)|for|FOR|ftn|FTN|fpp|FPP)", "f77* f95*", "-lgfortran", "mpifort"},
};

/* NULL if it is none of those. */
static const language *language_of(const input *source)
{
    for (size_t i = 0; source->kind == INPUT_OTHER && i < COUNT_OF(languages); i++)
        if (source->language ? word_is_among(source->language, languages[i].names)
                             : word_is_among(source->word, languages[i].files))
            return &languages[i];
    return NULL;
}

static bool is_source(const input *each)
{
    return each->kind != INPUT_LINK_OPTION &&
           (each->kind != INPUT_OTHER || each->language || language_of(each) ||
            word_is_among(each->word, "*.@(s|S|sx|m|mm|cu)"));
}

static const char *output_for(const options *chosen, const input *source)
{
    stage last = chosen->last_stage;
    if (chosen->output)
        return chosen->output;
    return file_with_suffix(basename(source->word), last == STAGE_TRANSLATE  ? ".trans.c"
                                                    : last == STAGE_ASSEMBLY ? ".s"
                                                                             : ".o");
}

/* The back end never sees a source's name beside the output's, so it cannot make this check. */
static void protect_inputs(const options *chosen, const char *path)
{
    if (!path || !file_is_regular(path))
        return;
    for (const input *each = chosen->inputs; each; each = each->next)
        if (each->kind != INPUT_LINK_OPTION && file_is_same(each->word, path))
            errx(EXIT_FAILURE, "error: the input %s is also the output", each->word);
}

static void add_as(words *command, const char *language_name, const char *path)
{
    WORDS_ADD(command, "-x", language_name ? language_name : "none", path);
}

/* A command for another compiler, or another language, which would object to options for C. */
static words command_beyond_c(const options *chosen, const char *compiler)
{
    options neutral = *chosen;
    neutral.common = (words){0};
    for (size_t i = 0; i < chosen->common.count; i++)
        if (!word_is_among(chosen->common.items[i], "-std=@(c|gnu)[0-9]* -std=iso*"))
            words_append(&neutral.common, chosen->common.items[i]);
    return backend_command(&neutral, compiler, &(words){0});
}

/* clang would warn that a step of the whole job has no use for another step's options. */
static const char spare_options_are_harmless[] = "-Wno-unused-command-line-argument";

/* The stages. Each returns an exit status. */

static int list(const options *chosen)
{
    words command = backend_command(chosen, backend_compiler_with_mpi(chosen), &(words){0});
    backend_add_language(&command, chosen);
    words_extend(&command, &chosen->listing);
    words_append(&command, "-E");
    for (const input *each = chosen->inputs; each; each = each->next) {
        if (each->kind == INPUT_UPC)
            source_add_needs(&command, chosen, each);
        if (each->kind != INPUT_LINK_OPTION)
            add_as(&command, each->kind == INPUT_OTHER ? each->language : "c", each->word);
    }
    if (chosen->output)
        WORDS_ADD(&command, "-o", chosen->output);
    return backend_run(&command);
}

static int write_translated(const options *chosen, const input *source, const char *output)
{
    if (source->kind == INPUT_OTHER)
        errx(EXIT_FAILURE, "error: -trans takes UPC, which %s is not", source->word);
    generated_c code = generated_from(chosen, source, output);
    if (code.file < 0)
        return EXIT_FAILURE;
    file_write(strcmp(output, "-") == 0 ? "/dev/stdout" : output, file_take(code.file));
    return 0;
}

/* `stop` has the options that say what to make. */
static int compile_other(const options *chosen, const input *source, const words *stop)
{
    const language *other_language = language_of(source);
    words command = !other_language    ? backend_command(chosen, backend_compiler(), &(words){0})
                    : chosen->uses_mpi ? command_beyond_c(chosen, other_language->mpi_compiler)
                                       : command_beyond_c(chosen, backend_compiler());
    words_extend(&command, &chosen->assembler);
    words_extend(&command, stop);
    words_extend(&command, &chosen->preprocessor);
    if (other_language)
        WORDS_ADD(&command, "-I", backend_include_folder());
    else
        words_append(&command, spare_options_are_harmless);
    add_as(&command, source->language, source->word);
    return backend_run(&command);
}

static words command_for(const options *chosen, const generated_c *code)
{
    words command = backend_command(chosen, backend_compiler(), &code->defaults);
    words_extend(&command, &code->demands);
    words_extend(&command, &chosen->assembler);
    return command;
}

static int compile_generated(const options *chosen, const generated_c *code, const words *stop)
{
    if (code->file < 0)
        return EXIT_FAILURE;
    words command = command_for(chosen, code);
    words_extend(&command, stop);
    add_as(&command, "cpp-output", file_path(code->file));
    int status = backend_run(&command);
    close(code->file);
    return status;
}

static int compile_to_last_stage(const options *chosen, const input *source)
{
    const char *output = output_for(chosen, source);
    words stop = {0};
    if (!chosen->output && source->kind != INPUT_OTHER && chosen->last_stage != STAGE_CHECK)
        protect_inputs(chosen, output);
    if (chosen->last_stage == STAGE_TRANSLATE)
        return write_translated(chosen, source, output);
    if (chosen->last_stage == STAGE_CHECK)
        words_append(&stop, "-fsyntax-only");
    else
        WORDS_ADD(&stop, chosen->last_stage == STAGE_ASSEMBLY ? "-S" : "-c", "-o", output);
    if (source->kind == INPUT_OTHER)
        return compile_other(chosen, source, &stop);
    generated_c code = generated_from(chosen, source, output);
    return compile_generated(chosen, &code, &stop);
}

static int compile_each(const options *chosen)
{
    if (chosen->output && chosen->files > 1 && chosen->last_stage != STAGE_CHECK)
        errx(EXIT_FAILURE, "error: -o cannot name the outputs of several files with -c or -S");
    int status = 0;
    for (const input *each = chosen->inputs; each; each = each->next) {
        if (each->kind != INPUT_LINK_OPTION && compile_to_last_stage(chosen, each) != 0)
            status = EXIT_FAILURE;
    }
    return status;
}

/* Linking */

/* The last run of the back end. */
typedef struct link_job {
    const options *chosen;
    bool takes_generated_c; /* or else every source is made an object first */
    generated_c code;       /* the options for what it takes */
    const char *linker;
    words inputs, libraries;
    bool is_after_c; /* the last -x among the inputs is for generated C */
} link_job;

static void add_linkable(link_job *job, const char *word)
{
    if (job->is_after_c) {
        WORDS_ADD(&job->inputs, "-x", "none");
        job->is_after_c = false;
    }
    words_append(&job->inputs, word);
}

static words stop_in_memory(link_job *job)
{
    words stop = {0};
    const char *object = file_path(file_in_memory());
    WORDS_ADD(&stop, "-c", "-o", object);
    add_linkable(job, object);
    return stop;
}

static bool take_other(link_job *job, const input *source)
{
    const language *other_language = language_of(source);
    if (other_language && !job->chosen->links_partly)
        words_append(&job->libraries, other_language->library);
    if (other_language && job->chosen->uses_mpi)
        job->linker = other_language->mpi_compiler;
    words stop = stop_in_memory(job);
    return compile_other(job->chosen, source, &stop) == 0;
}

static bool take_upc(link_job *job, const input *source)
{
    generated_c code = generated_from(job->chosen, source, output_for(job->chosen, source));
    if (!job->takes_generated_c) {
        words stop = stop_in_memory(job);
        return compile_generated(job->chosen, &code, &stop) == 0;
    }
    words_extend(&job->code.defaults, &code.defaults);
    if (code.demands.count > job->code.demands.count) /* clang refuses an -mllvm option twice */
        job->code.demands = code.demands;
    WORDS_ADD(&job->inputs, "-x", "cpp-output", file_path(code.file));
    job->is_after_c = true;
    return code.file >= 0;
}

/* The run that links compiles the generated C too, if it can. It then names further outputs, such
 * as profiles, after the program. With no files, the options are a question for it. */
static int link_all(const options *chosen)
{
    link_job job = {chosen,
                    !chosen->link_with && !chosen->uses_mpi && !instrument_is_wanted(chosen),
                    .linker = backend_compiler_with_mpi(chosen)};
    bool is_sound = true;
    for (const input *each = chosen->inputs; each; each = each->next) {
        if (each->kind == INPUT_LINK_OPTION)
            words_append(&job.inputs, each->word);
        else if (!is_source(each))
            add_linkable(&job, each->word);
        else
            is_sound &= each->kind == INPUT_OTHER ? take_other(&job, each) : take_upc(&job, each);
    }
    words command =
        job.takes_generated_c
            ? command_for(chosen, &job.code)
            : command_beyond_c(chosen, chosen->link_with ? chosen->link_with : job.linker);
    if (job.code.demands.count == 0)
        words_append(&command, spare_options_are_harmless);
    words_extend(&command, &job.inputs);
    if (chosen->inputs)
        backend_add_libraries(&job.libraries, chosen);
    if (job.is_after_c && !chosen->links_partly && !chosen->links_shared_library)
        WORDS_ADD(&command, "-x", "none");
    words_extend(&command, &job.libraries);
    if (chosen->output)
        WORDS_ADD(&command, "-o", chosen->output);
    return is_sound ? backend_run(&command) : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    signal(SIGCHLD, SIG_DFL); /* or the back end's status could be lost */
    options chosen = options_parse(argc, argv);
    if (chosen.query)
        return puts(query_answer(&chosen)) < 0 || fflush(stdout) != 0;
    if (argc == 1 || (chosen.files == 0 && chosen.last_stage != STAGE_LINK))
        errx(EXIT_FAILURE, "error: no input files; see upcc --help");
    protect_inputs(&chosen,
                   chosen.output || chosen.last_stage != STAGE_LINK ? chosen.output : "a.out");
    if (chosen.last_stage == STAGE_PREPROCESS)
        return list(&chosen);
    return chosen.last_stage == STAGE_LINK ? link_all(&chosen) : compile_each(&chosen);
}
