#include "lower/pieces.h"

#include "lower/target.h"
#include "source/arena.h"
#include "syntax/directive.h"
#include "syntax/unit.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

/* Past this, a line is a macro's expansion, and its columns mean nothing. */
enum { WIDEST_KEPT_COLUMN = 200 };

/* Past this, holding and searching the output costs more than pruning the prelude saves. */
enum { MOST_TOKENS_FOR_PRUNING = 100 * 1000 };

/* Where the back end will believe that it is. */
static struct writer {
    FILE *out;
    const generated *code;
    bool keeps_columns;
    int suppressions; /* that are open */
    prelude prelude;
    int targets; /* written so far */
    const source_file *file;
    uint32_t line;
    size_t column;
    const char *follows; /* the input's byte that comes next, if the input was written last */
} writer;

static void write_bytes(const char *text, size_t length)
{
    fwrite_unlocked(text, 1, length, writer.out);
    writer.column += length;
}

static void write_marker(uint32_t line, const source_file *file, const char *flag)
{
    fprintf(writer.out, "\n# %u %s%s%s\n", line, file->quoted, flag,
            file->is_system || writer.suppressions > 0 ? " 3" : "");
    writer.file = file;
    writer.line = line;
    writer.column = 0;
}

static const source_file *ancestor(const source_file *file, uint32_t depth)
{
    while (file->depth > depth)
        file = file->includer;
    return file;
}

/* Back ends insist that markers leave and enter files in order. */
static void move_to_inclusion(const source_file *to)
{
    while (writer.file->entry != ancestor(to, writer.file->depth)->entry)
        write_marker(writer.file->includer_line, writer.file->includer, " 2");
    while (writer.file->depth < to->depth) {
        const source_file *inner = ancestor(to, writer.file->depth + 1);
        write_marker(inner->includer_line, inner->includer, "");
        write_marker(1, inner, " 1");
    }
}

static void move_to_line(const source_file *file, uint32_t line)
{
    if (file != writer.file)
        move_to_inclusion(file);
    if (file == writer.file && line == writer.line + 1) {
        write_bytes("\n", 1);
        writer.line++;
        writer.column = 0;
    } else if (file != writer.file || line != writer.line) {
        write_marker(line, file, "");
    }
}

static void move_to(const token *place)
{
    if (writer.follows == place->text)
        return;
    move_to_line(place->file, place->line);
    bool is_narrow = place->column <= WIDEST_KEPT_COLUMN;
    if ((writer.column > place->column && writer.keeps_columns && is_narrow) ||
        (writer.column > 0 && place->kind == TOKEN_DIRECTIVE)) {
        fprintf(writer.out, "\n# %u\n", place->line);
        writer.column = 0;
    }
    size_t blanks =
        writer.column > 0 && (place->name || place->text != place[-1].text + place[-1].length);
    if (is_narrow && writer.column < place->column && (writer.keeps_columns || writer.column == 0))
        blanks = place->column - writer.column;
    while (blanks-- > 0)
        write_bytes(" ", 1);
    writer.follows = place->text;
}

/* Copies the input up to `end`, which is at or within `last`. */
static void copy_input(const char *end, const token *last)
{
    write_bytes(writer.follows, (size_t)(end - writer.follows));
    writer.follows = end;
    writer.file = last->file;
    writer.line = last->line;
    writer.column = last->column + (size_t)(end - last->text);
}

/* The input's own marker would end the suppression of warnings. */
static bool needs_own_marker(const token *word)
{
    return writer.suppressions > 0 && word->file != word[-1].file && !word->follows_directive;
}

static void write_gap(const token *after)
{
    const token *before = after - 1;
    if (needs_own_marker(after)) {
        writer.follows = NULL;
        move_to(after);
        return;
    }
    move_to_line(before->file, before->line);
    writer.follows = before->text + before->length;
    copy_input(after->text, after);
}

static void write_pieces(const piece_list *list);

static void write_tokens(const token *first, const token *end)
{
    move_to(first);
    for (const token *word = first; word < end; word++) {
        const piece_list *insertion = writer.code->insertions[word - unit.tokens.first];
        bool is_cut = insertion || word + 1 == end || needs_own_marker(word + 1);
        if (is_cut)
            copy_input(word->text + word->length, word);
        if (insertion)
            write_pieces(insertion);
        if (is_cut && word + 1 < end)
            write_gap(word + 1);
    }
}

/* What must come before some text may depend on it, so that text is held back. */
typedef struct held_text {
    FILE *out;
    char *text;
    size_t length;
} held_text;

static void hold(held_text *held)
{
    held->out = writer.out;
    writer.out = open_memstream(&held->text, &held->length);
    if (!writer.out)
        err(EXIT_FAILURE, "error: cannot hold the generated text");
}

static void stop_holding(const held_text *held)
{
    if (fclose(writer.out) != 0)
        err(EXIT_FAILURE, "error: cannot hold the generated text");
    writer.out = held->out;
}

static void write_for_target(const piece_list *function, const function_target *own)
{
    held_text held;
    hold(&held);
    write_marker(writer.line, writer.file, "");
    writer.follows = NULL;
    write_pieces(function);
    stop_holding(&held);
    fputs("\n# 1 \"<upland>\" 3\n", writer.out);
    fputs(write_clones(writer.out, &writer.prelude, held.text, own, ++writer.targets), writer.out);
    free(held.text);
}

static void write_pieces(const piece_list *list)
{
    for (const piece *each = list->first; each; each = each->next) {
        switch (each->kind) {
        case PIECE_TEXT:
            if (writer.follows && writer.follows != unit.tokens.first[-1].text &&
                writer.column > 0 && *each->text == '_')
                write_bytes(" ", writer.follows[-1] > ' ' && !strchr("([", writer.follows[-1]));
            write_bytes(each->text, each->length);
            writer.follows = NULL;
            break;
        case PIECE_TOKENS: write_tokens(each->first, each->end); break;
        case PIECE_GAP: write_gap(each->first); break;
        case PIECE_PLACE: move_to(each->first); break;
        case PIECE_TARGET: write_for_target(each->function, each->target); break;
        case PIECE_SUPPRESS:
        case PIECE_UNSUPPRESS:
            writer.suppressions += each->kind == PIECE_SUPPRESS ? 1 : -1;
            write_marker(writer.line, writer.file, "");
            writer.follows = NULL;
            break;
        }
    }
}

/* The markers that give the debugger the file's name and the working folder must come first. */
static const char *past_opening_markers(const char *text)
{
    if (strncmp(text, "# ", 2) != 0 || !strchr(text, '\n'))
        return text;
    const char *second = strchr(text, '\n') + 1, *end = strchr(second, '\n');
    return end && *second == '#' && end - second > 3 && strncmp(end - 3, "//\"", 3) == 0 ? end + 1
                                                                                         : second;
}

static void write_body(const generated *code)
{
    write_marker(1, unit.tokens.first[-1].file, "");
    copy_input(unit.tokens.first->text, unit.tokens.first);
    write_pieces(&code->body);
    write_bytes("\n", 1);
}

void write_output(FILE *out, const generated *code, bool keeps_columns)
{
    const token *start = unit.tokens.first - 1;
    writer = (struct writer){out, code, keeps_columns, .prelude = prelude_of(code->needs),
                             .follows = start->text};
    write_bytes(start->text, (size_t)(past_opening_markers(start->text) - start->text));
    fprintf(out,
            "# 1 \"<upland>\" 3\nenum { __upc_static_threads = %d, __upc_has_vectors = %d, "
            "__upc_sanitizes_threads = %d };\n",
            unit.threads, !unit.language.lacks_vectors, unit.language.sanitizes_threads);
    if (unit.tokens.end - start > MOST_TOKENS_FOR_PRUNING) {
        prelude_write(out, &writer.prelude, (text_span){0});
        write_body(code);
        return;
    }
    held_text body;
    hold(&body);
    write_body(code);
    stop_holding(&body);
    prelude_write(out, &writer.prelude, (text_span){body.text, body.text + body.length});
    fwrite(body.text, 1, body.length, out);
    free(body.text);
}
