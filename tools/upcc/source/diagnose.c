#include "source/diagnose.h"

#include "source/arena.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_MESSAGES = 50, LONGEST_QUOTED_LINE = 400, TAB_STOP = 8 };

static struct diagnostics {
    FILE *stream;
    warning_policy policy;
    int errors, warnings;
} diagnostics;

void diagnose_start(FILE *stream, warning_policy policy)
{
    diagnostics = (struct diagnostics){stream, policy, 0, 0};
}

void diagnose_set_policy(warning_policy policy)
{
    diagnostics.policy = policy;
}

bool diagnose_has_errors(void)
{
    return diagnostics.errors > 0;
}

/* Undoes a line marker's escapes. */
static const char *path_of(const source_file *file)
{
    char *path = arena_take(strlen(file->quoted)), *to = path;
    for (const char *at = file->quoted + 1; *at && *at != '"'; at++) {
        if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
            *to++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        } else if (*at == '\\' && at[1]) {
            at++;
            *to++ = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
        } else {
            *to++ = *at;
        }
    }
    return path;
}

/* NULL unless the file is a regular one that has the line. */
static const char *read_line(const char *path, uint32_t number)
{
    struct stat facts;
    FILE *file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "r") : NULL;
    if (!file)
        return NULL;
    char *line = NULL;
    size_t capacity = 0;
    uint32_t count = 0;
    while (count < number && getline(&line, &capacity, file) >= 0)
        count++;
    const char *text = NULL;
    if (line && count == number) {
        const char *start = line + (strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
        text = arena_printf("%.*s", (int)strcspn(start, "\r\n"), start);
    }
    free(line);
    fclose(file);
    return text;
}

static bool share_line(const token *a, const token *b)
{
    return a->kind != TOKEN_END && a->line == b->line && a->file->entry == b->file->entry;
}

static const char *past_space(const char *at)
{
    for (at += strspn(at, " \t"); strncmp(at, "/*", 2) == 0 && strstr(at + 2, "*/");) {
        at = strstr(at + 2, "*/") + 2;
        at += strspn(at, " \t");
    }
    return at;
}

/* gcc's preprocessor spells each letter outside ASCII as \U and eight digits. Back to UTF-8. */
static const char *readable(const char *text)
{
    char *plain = arena_take(strlen(text) + 1), *to = plain;
    while (*text) {
        bool is_escape =
            strncmp(text, "\\U00", 4) == 0 && strspn(text + 2, "0123456789abcdef") >= 8;
        unsigned long code = is_escape ? strtoul(arena_printf("%.8s", text + 2), NULL, 16) : 0;
        if (code < 0x80) {
            *to++ = *text++;
            continue;
        }
        int more = 1 + (code >= 0x800) + (code >= 0x10000);
        *to++ = (char)(0xFF80UL >> more | code >> 6 * more);
        while (more-- > 0)
            *to++ = (char)(0x80 | (code >> 6 * more & 0x3F));
        text += strlen("\\U00000000");
    }
    return plain;
}

static const char *spelling_of(const token *word)
{
    const char *text = arena_printf("%.*s", SPELLING(word));
    return word->name ? readable(text) : text;
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c > 127;
}

static bool stands_at(const char *spelling, const char *at)
{
    size_t length = strlen(spelling);
    return length > 0 && strncmp(at, spelling, length) == 0 &&
           !(is_in_word(at[length - 1]) && is_in_word(at[length]));
}

/* Past a word, a quotation, or one other character. */
static const char *past_item(const char *at)
{
    char first = *at++;
    if (first == '"' || first == '\'') {
        for (; *at && *at != first; at++)
            at += *at == '\\' && at[1];
        return at + (*at != '\0');
    }
    while (is_in_word(first) && is_in_word(*at))
        at++;
    return at;
}

/* The first at or after `at` that is not within a comment, a quotation or a word; or NULL. */
static const char *find_duplicate(const char *spelling, const char *at)
{
    for (at = past_space(at); *at; at = past_space(past_item(at))) {
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*'))
            return NULL;
        if (stands_at(spelling, at))
            return at;
    }
    return NULL;
}

static int count_duplicates(const char *spelling, const char *at)
{
    int count = 0;
    for (; (at = find_duplicate(spelling, at)); at = past_item(at))
        count++;
    return count;
}

/* The preprocessor keeps lines but not columns. Tokens are matched from the line's start up to the
 * first macro. Past that, the token is found by counting its twins from the line's end. */
static const char *find_in_line(const token *place, const char *line)
{
    const token *word = place;
    while (share_line(word - 1, place))
        word--;
    const char *at = past_space(line);
    for (; word < place && stands_at(spelling_of(word), at); word++)
        at = past_space(at + strlen(spelling_of(word)));
    if (word == place)
        return at;

    const char *spelling = spelling_of(place);
    int earlier = count_duplicates(spelling, at);
    for (word = place; share_line(word, place); word++)
        earlier -= count_duplicates(spelling, spelling_of(word));
    const char *twin = earlier < 0 ? NULL : find_duplicate(spelling, at);
    while (twin && earlier-- > 0)
        twin = find_duplicate(spelling, past_item(twin));
    return twin ? twin : at;
}

/* As a terminal shows it, from 0. */
static int column_after(const char *text, const char *end)
{
    int column = 0;
    for (; text < end; text++)
        column += *text == '\t' ? TAB_STOP - column % TAB_STOP : (*text & 0xC0) != 0x80;
    return column;
}

static void print_includers(const source_file *file)
{
    for (const source_file *inner = file; inner->includer; inner = inner->includer)
        fprintf(diagnostics.stream, "%s from %s:%u%c\n",
                inner == file ? "In file included" : "                ", path_of(inner->includer),
                inner->includer_line, inner->includer->includer ? ',' : ':');
}

__attribute__((format(printf, 3, 0))) static void print(const token *place, const char *severity,
                                                        const char *format, va_list arguments)
{
    if (place->kind == TOKEN_END && place->length == 0 && place[-1].kind != TOKEN_END)
        place--;
    const char *path = path_of(place->file), *line = read_line(path, place->line);
    int column = line ? column_after(line, find_in_line(place, line)) : (int)place->column;
    print_includers(place->file);
    fprintf(diagnostics.stream, "%s:%u:%d: %s: %s\n", path, place->line, column + 1, severity,
            readable(arena_vprintf(format, arguments)));
    if (line && strlen(line) <= LONGEST_QUOTED_LINE)
        fprintf(diagnostics.stream, "%5u | %s\n      | %*s^\n", place->line, line, column, "");
}

void error_at(const token *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (diagnostics.errors++ < MOST_MESSAGES)
        print(place, "error", format, arguments);
    va_end(arguments);
}

void warning_at(const token *place, const char *format, ...)
{
    if (diagnostics.policy == WARNINGS_HIDDEN || place->file->is_system)
        return;
    bool is_fatal = diagnostics.policy == WARNINGS_FATAL;
    va_list arguments;
    va_start(arguments, format);
    if ((is_fatal ? diagnostics.errors++ : diagnostics.warnings++) < MOST_MESSAGES)
        print(place, is_fatal ? "error" : "warning", format, arguments);
    va_end(arguments);
}

void note_at(const token *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (diagnostics.errors <= MOST_MESSAGES)
        print(place, "note", format, arguments);
    va_end(arguments);
}
