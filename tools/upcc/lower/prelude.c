#include "lower/prelude.h"

#include "source/arena.h"

#include <ctype.h>
#include <string.h>

/* The build gives the folder where it has preprocessed the parts. */
#define EMBED(label, file)                                                                         \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #label "\n" #label ": .incbin \"" UPCC_PRELUDE "/" file "\"\n"               \
            ".byte 0\n"                                                                            \
            ".popsection")

extern const char prelude_base[], prelude_checked[], prelude_loops[], prelude_atomics[],
    prelude_updates[];

EMBED(prelude_base, "base.i");
EMBED(prelude_checked, "checked.i");
EMBED(prelude_loops, "loops.i");
EMBED(prelude_atomics, "atomics.i");
EMBED(prelude_updates, "updates.i");
EMBED(prelude_instrumented, "instrumented.i");

static const char *const texts[PRELUDE_PARTS] = {prelude_base, prelude_checked, prelude_loops,
                                                 prelude_atomics, prelude_updates};

/* How INLINE, of src/upc/prelude/inline.h, begins. */
static const char opening[] = "__extension__ extern __inline__";

bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

bool text_equals(text_span a, text_span b)
{
    return a.end - a.first == b.end - b.first &&
           memcmp(a.first, b.first, (size_t)(a.end - a.first)) == 0;
}

static const char *past_body(const char *text)
{
    int depth = 0;
    do {
        text = strpbrk(text, "{}");
        depth += *text++ == '{' ? 1 : -1;
    } while (depth > 0);
    return text;
}

static prelude_function function_at(const char *at)
{
    const char *open = strchr(strstr(at, "))"), '('), *start = open;
    while (is_in_word(start[-1]))
        start--;
    return (prelude_function){.name = {start, open}, .text = {at, past_body(open)}};
}

prelude prelude_of(const bool needs[PRELUDE_PARTS])
{
    size_t length = 0;
    for (prelude_part part = 0; part < PRELUDE_PARTS; part++)
        length += needs[part] ? strlen(texts[part]) : 0;
    char *end = arena_take(length + 1);
    prelude made = {.text = end};
    for (prelude_part part = 0; part < PRELUDE_PARTS; part++)
        end = stpcpy(end, needs[part] ? texts[part] : "");
    for (const char *at = made.text; (at = strstr(at, opening)); at++)
        made.count++;
    made.functions = arena_take(made.count * sizeof *made.functions);
    for (size_t i = 0; i < made.count; i++)
        made.functions[i] =
            function_at(strstr(i == 0 ? made.text : made.functions[i - 1].text.end, opening));
    return made;
}

prelude_function *prelude_find(const prelude *self, text_span word)
{
    for (size_t i = 0; i < self->count; i++) {
        const text_span each = self->functions[i].name;
        if (each.end[-1] == word.end[-1] && text_equals(word, each))
            return &self->functions[i];
    }
    return NULL;
}

static void mark_used(const prelude *self, text_span code)
{
    for (text_span word = {.end = code.first};
         (word.first = memmem(word.end, (size_t)(code.end - word.end), "__upc_", 6));) {
        for (word.end = word.first; word.end < code.end && is_in_word(*word.end);)
            word.end++;
        prelude_function *named = prelude_find(self, word);
        if (named && !named->is_used) {
            named->is_used = true;
            mark_used(self, named->text);
        }
    }
}

/* Preprocessing and pruning leave many blank lines. */
static void write_lines(FILE *out, const char *line, const char *end)
{
    for (const char *stop; line < end; line = stop + 1) {
        stop = memchr(line, '\n', (size_t)(end - line));
        stop = stop ? stop : end;
        if (line + strspn(line, " ") < stop) {
            fwrite_unlocked(line, 1, (size_t)(stop - line), out);
            putc_unlocked('\n', out);
        }
    }
}

void prelude_write(FILE *out, const prelude *self, text_span code)
{
    const char *from = self->text;
    if (code.first)
        mark_used(self, code);
    for (const prelude_function *each = self->functions; each < self->functions + self->count;
         each++) {
        if (code.first && !each->is_used) {
            write_lines(out, from, each->text.first);
            from = each->text.end;
        }
    }
    write_lines(out, from, strchr(from, 0));
}
