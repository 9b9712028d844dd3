/* Attributes, in GNU's form and C23's. Most mean nothing to the translator. */
#include "parse/parser.h"

#include <string.h>

static bool is_called(const token *word, const char *plain)
{
    const char *text = word->name ? word->name->text + strspn(word->name->text, "_") : "";
    size_t length = strlen(plain);
    return strncmp(text, plain, length) == 0 && text[length + strspn(text + length, "_")] == '\0';
}

static bool parse_attribute(void)
{
    mark start = begin();
    const token *word = advance();
    if (is_called(word, "aligned") && accept('(')) {
        parse_conditional();
        expect(')');
    } else if (peek('(')) {
        skip_brackets();
    }
    unit.optimising.aliases_freely |= is_called(word, "may_alias") && !word->file->is_system;
    if (is_called(word, "cleanup"))
        finish(node_make(NODE_OTHER, word), start)->traits |= HAS_CALL;
    return is_called(word, "mode") || is_called(word, "vector_size") ||
           is_called(word, "ext_vector_type") || is_called(word, "neon_vector_type");
}

bool starts_attribute(void)
{
    return peek(KEYWORD_ATTRIBUTE) || (peek('[') && parser.at[1].kind == '[');
}

bool parse_attributes(void)
{
    bool alters_type = false;
    while (starts_attribute()) {
        bool is_gnu = accept(KEYWORD_ATTRIBUTE);
        token_kind open = is_gnu ? '(' : '[', close = is_gnu ? ')' : ']';
        expect(open);
        expect(open);
        while (!accept(close))
            alters_type |= parse_attribute();
        expect(close);
    }
    return alters_type;
}
