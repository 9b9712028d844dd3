/* Messages about the user's source, in gcc's format. */
#ifndef UPCC_DIAGNOSE_H
#define UPCC_DIAGNOSE_H

#include "source/token.h"

#include <stdio.h>

typedef enum warning_policy { WARNINGS_SHOWN, WARNINGS_HIDDEN, WARNINGS_FATAL } warning_policy;

void diagnose_start(FILE *stream, warning_policy policy);
void diagnose_set_policy(warning_policy policy);
bool diagnose_has_errors(void);

__attribute__((format(printf, 2, 3))) void error_at(const token *place, const char *format, ...);

/* Silent in system headers. */
__attribute__((format(printf, 2, 3))) void warning_at(const token *place, const char *format, ...);

__attribute__((format(printf, 2, 3))) void note_at(const token *place, const char *format, ...);

#endif
