/* Strings and choices for one random case. To keep a seed's meaning the same under every compiler,
 * no two operands or arguments of one expression make choices. */
#ifndef TESTS_SUPPORT_TEXT_H
#define TESTS_SUPPORT_TEXT_H

#include "support/test.h"

#include <stdbool.h>

/* Starts the choices again, and frees every string. */
void text_restart(unsigned seed);

__attribute__((format(printf, 1, 2))) const char *text(const char *format, ...);
__attribute__((format(printf, 1, 0))) const char *text_from_list(const char *format,
                                                                 va_list arguments);

/* Extends `*whole`, for which null means empty. */
__attribute__((format(printf, 2, 3))) void append(const char **whole, const char *format, ...);

/* "sum + 3", "sum - 3" or "sum". */
const char *plus(const char *sum, int constant);

/* "3 * factor" or "factor". */
const char *times(int constant, const char *factor);

/* In parentheses, unless it is one word. */
const char *grouped(const char *expression);

int below(int bound);
int between(int least, int most);
bool chance(int percent);

#define ANY_OF(choices) (choices)[below((int)COUNT_OF(choices))]

#endif
