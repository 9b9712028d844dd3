#include "text.h"

#include <stdbool.h>
#include <stdint.h>

#define REPLACEMENT "\xef\xbf\xbd"

typedef struct character {
    uint32_t code;
    int length; /* 0 if it is not UTF-8 */
} character;

static character decode(const char *text)
{
    static const uint32_t least_by_length[] = {[2] = 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (*bytes < 0x80)
        return (character){*bytes, 1};
    int length = __builtin_clz(~((unsigned)*bytes << 24));
    if (length < 2 || length > 4)
        return (character){0};
    uint32_t code = *bytes & 0x7fU >> length;
    for (int i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2)
            return (character){0};
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    bool is_valid = code >= least_by_length[length] && code <= 0x10ffff && !is_surrogate;
    return (character){code, is_valid ? length : 0};
}

static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0);
}

static void write_escaped(FILE *to, const char *text, bool is_json)
{
    for (character next; *text; text += next.length ? next.length : 1) {
        next = decode(text);
        bool is_syntax = next.code == '"' || next.code == '\\' || next.code == '<';
        if (next.length == 0 || (!is_json && is_control(next.code)))
            fputs(REPLACEMENT, to);
        else if (is_json && (is_syntax || is_control(next.code)))
            fprintf(to, "\\u%04x", (unsigned)next.code);
        else
            fwrite(text, 1, (size_t)next.length, to);
    }
}

void text_write_json(FILE *to, const char *text)
{
    fputc('"', to);
    write_escaped(to, text, true);
    fputc('"', to);
}

void text_write_plain(FILE *to, const char *text)
{
    write_escaped(to, text, false);
}
