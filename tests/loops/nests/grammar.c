/* Patterns of text, and the choice among them. */
#include "loops/nests/nest.h"

#include <err.h>
#include <string.h>

static const char *replacement(char letter, const char *names[2])
{
    switch (letter) {
    case 'i': return any_input();
    case 'n': return small_number();
    case 'v': return any_value();
    case 'o': return any_output();
    case 't': return irregular_output();
    case 'T': return nest.type->name;
    case 'c': return any_condition();
    case 'r': return rare_condition();
    case 's': return any_statement();
    case '0':
    case '1':
        if (!names[letter - '0'])
            names[letter - '0'] = local_name("t");
        return names[letter - '0'];
    default: errx(2, "a pattern has $%c", letter);
    }
}

const char *expand(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *rest = text_from_list(format, arguments), *made = "", *names[2] = {NULL};
    va_end(arguments);
    for (const char *mark; (mark = strchr(rest, '$')); rest = mark + 2)
        append(&made, "%.*s%s", (int)(mark - rest), rest, replacement(mark[1], names));
    return text("%s%s", made, rest);
}

/* The first choice needs nothing, and is the only one for a case that has grown too deep. */
const char *produce(const production *choices, size_t count)
{
    bool is_full = nest.scope.depth > 5 || nest.array_count > MOST_ARRAYS / 2;
    const production *chosen = choices;
    int total = 0;
    for (const production *each = choices; each < choices + count && !is_full; each++) {
        if (has(each->needs) && below(total += each->weight) < each->weight)
            chosen = each;
    }
    scope outer = nest.scope;
    nest.scope.depth++;
    const char *made = chosen->make ? chosen->make() : expand("%s", chosen->pattern);
    nest.scope = outer;
    return made;
}

/* By the braces that end and begin its lines. */
const char *indented(const char *code)
{
    const char *made = "";
    int depth = 0;
    for (const char *end; (end = strchr(code, '\n')); code = end + 1) {
        if (end == code)
            continue;
        depth -= *code == '}';
        append(&made, "%*s%.*s\n", 4 * depth, "", (int)(end - code), code);
        depth += end[-1] == '{';
    }
    return made;
}
