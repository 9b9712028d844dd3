/* The words of UTF-8 text, or of one share of a file.
 *
 * A word is a run of letters and digits of any script, with any apostrophes inside it. It is given
 * case-folded and in normal form C, so "Don’t" and "don't" are one word, as are "Maß" and "MASS".
 * Scripts that put no spaces between words are split only at punctuation.
 *
 * The text is cut into shares, and those into blocks, only after a separator: an ASCII character
 * that is in no word. So no word, and no character, is ever in two. */
#ifndef WORDCOUNT_TEXT_H
#define WORDCOUNT_TEXT_H

#include "bytes.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>

#include <utf8proc.h>

enum { TEXT_BLOCK = 1 << 16, TEXT_LONGEST_WORD = 1 << 28 };

/* Bytes still to be split. The one at `end` is a blank. */
typedef struct cursor {
    unsigned char *at, *end;
} cursor;

typedef struct text {
    const char *name;
    FILE *file;
    int64_t position, end; /* in the file; the share ends at the first cut from `end` on */
    buffer block;
    cursor in_block;
    unsigned char *normal; /* the normal form of the latest run that was not ASCII */
    cursor in_normal;
    unsigned char
        folded[256]; /* each byte's lower case; 0 if it is ASCII, but no letter or digit */
} text;

/* Adds the bytes up to the next cut to the block. */
static inline void text_read_to_cut(text *t)
{
    for (int c; (c = getc(t->file)) != EOF;) {
        *buffer_extend(&t->block, 1) = (char)c;
        t->position++;
        if (c < 0x80 && !isalnum(c) && c != '\'')
            break;
        if (t->block.size > TEXT_LONGEST_WORD)
            upl_abort(1, "%s has a word of over 256 MiB", t->name);
    }
    if (ferror(t->file))
        upl_abort(1, "%s: %s", t->name, strerror(errno));
}

/* Takes over `file`, to read all of it. */
static inline text text_open(FILE *file, const char *name)
{
    if (!file)
        upl_abort(1, "%s: %s", name, strerror(errno));
    text t = {.name = name, .file = file, .end = INT64_MAX};
    for (int c = 1; c < 256; c++)
        t.folded[c] = (unsigned char)(c >= 0x80 ? c : isalnum(c) ? tolower(c) : 0);
    t.folded[0] = 0xff; /* which is not UTF-8: zero bytes show a binary file, or UTF-16 */
    return t;
}

/* Limits a newly opened file of `size` bytes to one of `shares` parts. */
static inline void text_keep_share(text *t, int64_t size, int share, int shares)
{
    const int64_t length = size / shares + 1;
    t->end = (share + 1) * length;
    if (share == 0)
        return;
    t->position = share * length - 1;
    if (fseeko(t->file, t->position, SEEK_SET) != 0)
        upl_abort(1, "%s: %s", t->name, strerror(errno));
    text_read_to_cut(t); /* the end of the share before */
}

static inline void text_close(text *t)
{
    fclose(t->file);
    free(t->block.bytes);
    free(t->normal);
}

static inline bool text_read_block(text *t)
{
    const int64_t left = t->end - t->position;
    if (left <= 0 || feof(t->file))
        return false;
    const size_t wanted = left < TEXT_BLOCK ? (size_t)left - 1 : TEXT_BLOCK - 1;
    t->block.size = 0;
    t->block.size = fread(buffer_extend(&t->block, wanted), 1, wanted, t->file);
    t->position += (int64_t)t->block.size;
    text_read_to_cut(t);
    *buffer_extend(&t->block, 1) = ' ';
    unsigned char *bytes = (unsigned char *)t->block.bytes;
    t->in_block = (cursor){bytes, bytes + t->block.size - 1};
    return true;
}

typedef enum run_kind { RUN_NONE, RUN_ASCII, RUN_OTHER } run_kind;

/* Takes the next run that is a word if all beyond ASCII are letters, and lowers its ASCII. */
static inline run_kind text_take_run(const text *t, cursor *from, string *run)
{
    unsigned char *at = from->at, *const end = from->end, seen = 0;
    while (at < end && !t->folded[*at])
        at++;
    if (at == end)
        return RUN_NONE;
    const unsigned char *const start = at;
    for (;; at++) {
        for (unsigned char c; (c = t->folded[*at]); seen |= c)
            *at++ = c;
        if (*at != '\'' || !t->folded[at[1]])
            break;
    }
    from->at = at;
    *run = (string){(const char *)start, (size_t)(at - start)};
    return seen < 0x80 ? RUN_ASCII : RUN_OTHER;
}

/* Keeps letters, marks and numbers. Keeps format characters too, such as the byte order mark and
 * the soft hyphen, for utf8proc to drop. */
static inline int32_t blank_unless_in_word(int32_t c, void *unused)
{
    (void)unused;
    enum { TYPESET_APOSTROPHE = 0x2019, ZERO_WIDTH_SPACE = 0x200b };
    if (c == '\'' || c == TYPESET_APOSTROPHE)
        return '\'';
    const char *category = utf8proc_category_string(c);
    const bool is_format = strcmp(category, "Cf") == 0 && c != ZERO_WIDTH_SPACE;
    return strchr("LMN", category[0]) || is_format ? c : ' ';
}

static inline void text_normalise(text *t, string run)
{
    free(t->normal);
    const utf8proc_ssize_t size = utf8proc_map_custom(
        (const unsigned char *)run.bytes, (utf8proc_ssize_t)run.size, &t->normal,
        UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_IGNORE, blank_unless_in_word, NULL);
    if (size == UTF8PROC_ERROR_INVALIDUTF8)
        upl_abort(1,
                  "%s is not UTF-8 text, or has a zero byte, near byte %jd; unpack it, or "
                  "convert it with iconv",
                  t->name, (intmax_t)t->position - (t->in_block.end - t->in_block.at));
    if (size < 0)
        upl_abort(1, "%s: %s", t->name, utf8proc_errmsg(size));
    t->normal[size] = ' ';
    t->in_normal = (cursor){t->normal, t->normal + size};
}

/* The word lasts until the next call. Returns false after the last. */
static inline bool text_next_word(text *t, string *word)
{
    while (text_take_run(t, &t->in_normal, word) == RUN_NONE) {
        t->in_normal.at = t->in_normal.end;
        const run_kind kind = text_take_run(t, &t->in_block, word);
        if (kind == RUN_ASCII)
            break;
        if (kind == RUN_OTHER)
            text_normalise(t, *word);
        else if (!text_read_block(t))
            return false;
    }
    return true;
}

#endif
