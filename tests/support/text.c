#include "support/text.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

static uint64_t state;
static char pool[1 << 24];
static size_t used;

void text_restart(unsigned seed)
{
    state = seed;
    used = 0;
}

const char *text_from_list(const char *format, va_list arguments)
{
    char *start = pool + used;
    used += (size_t)vsnprintf(start, sizeof pool - used, format, arguments) + 1;
    if (used >= sizeof pool)
        errx(2, "a case needs more than %zu bytes of text", sizeof pool);
    return start;
}

const char *text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *made = text_from_list(format, arguments);
    va_end(arguments);
    return made;
}

void append(const char **whole, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *whole = text("%s%s", *whole ? *whole : "", text_from_list(format, arguments));
    va_end(arguments);
}

const char *plus(const char *sum, int constant)
{
    if (constant == 0)
        return sum;
    return constant > 0 ? text("%s + %d", sum, constant) : text("%s - %d", sum, -constant);
}

const char *times(int constant, const char *factor)
{
    return constant == 1 ? factor : text("%d * %s", constant, grouped(factor));
}

const char *grouped(const char *expression)
{
    return strchr(expression, ' ') ? text("(%s)", expression) : expression;
}

int below(int bound)
{
    return (int)random_below(&state, (uint64_t)bound);
}

int between(int least, int most)
{
    return least + below(most - least + 1);
}

bool chance(int percent)
{
    return below(100) < percent;
}
