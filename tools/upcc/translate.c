#include "translate.h"

#include "base/numbers.h"
#include "check/check.h"
#include "lower/lower.h"
#include "lower/nesting.h"
#include "optimise/analyse/function.h"
#include "optimise/inline/inline.h"
#include "optimise/optimise.h"
#include "parse/parse.h"
#include "source/arena.h"
#include "source/embed.h"
#include "syntax/directive.h"

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* Enough for MOST_NESTING levels in a sanitised build. Only what is used is backed. */
#define STACK_SIZE (256 * MIB)

translation_unit unit;

typedef struct task {
    const translation *settings;
    char *text;
    size_t length;
    FILE *out;
} task;

/* Returns whether there is any UPC. */
static bool parse_and_check(void)
{
    trait_set traits = 0;
    parse_start();
    for (node **last = &unit.declarations; (*last = parse_next()); last = &(*last)->next) {
        check(*last);
        if (!unit.optimising.is_off)
            drop_loop_hints(*last);
        traits |= (*last)->traits;
    }
    return traits & HAS_UPC;
}

/* Returns whether there is any UPC. The lexer changes the text. */
static bool read_text(const translation *settings, char *text, size_t length)
{
    names_start(settings->language);
    unit = (translation_unit){settings->threads, settings->optimising, settings->language,
                              settings->openmp, .tokens = lex(text, length)};
    bool has_upc = (unit.tokens.has_upc || unit.threads) && parse_and_check();
    if (has_upc && !diagnose_has_errors())
        analysis_start();
    return has_upc;
}

/* Reads the file again with its helpers inlined, if it has such. Its messages have been given. */
static void read_inlined(const translation *settings, const char *source, size_t length)
{
    size_t new_length = length;
    char *inlined = inline_helpers(source, &new_length);
    if (!inlined)
        return;
    diagnose_set_policy(WARNINGS_HIDDEN);
    read_text(settings, arena_copy(inlined, new_length + 1), new_length);
    diagnose_set_policy(settings->warnings);
    free(inlined);
}

static void *run_passes(void *context)
{
    const task *work = context;
    const translation *settings = work->settings;
    size_t length = work->length;
    char *text = embed_expand(work->text, &length);
    const char *source = settings->optimising.is_off ? NULL : arena_copy(text, length + 1);
    bool has_upc = read_text(settings, text, length);
    if (has_upc && source && !diagnose_has_errors())
        read_inlined(settings, source, length);
    if (diagnose_has_errors())
        return NULL;
    bool is_plain_c = !has_upc && !(unit.threads && unit.defines_main);
    if (is_plain_c && !calls_setjmp()) {
        fwrite(work->text, 1, work->length, work->out);
        return NULL;
    }
    generated code = is_plain_c ? lower_plain_c() : lower(has_upc ? optimise() : (additions){0});
    if (!diagnose_has_errors())
        write_output(work->out, &code, settings->keeps_columns);
    return NULL;
}

void translate_on_deep_stack(void *(*passes)(void *), void *context)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    if ((errno = pthread_create(&thread, &attributes, passes, context)) != 0)
        err(EXIT_FAILURE, "cannot make the translator's stack");
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

bool translate(const translation *settings, char *text, size_t length, FILE *out)
{
    task work = {.settings = settings, .length = length, .out = out};
    work.text = text;
    diagnose_start(settings->messages, settings->warnings);
    arena_begin();
    translate_on_deep_stack(run_passes, &work);
    lex_finish();
    arena_end();
    return !diagnose_has_errors();
}
