/* Writing names that came from users, which may hold any bytes. What is not UTF-8 becomes U+FFFD.
 */
#ifndef UPCRUN_PROFILE_TEXT_H
#define UPCRUN_PROFILE_TEXT_H

#include <stdio.h>

/* As a JSON string with its quotes, which is also safe inside a page's script element. */
void text_write_json(FILE *to, const char *text);

/* With U+FFFD for each character that a terminal might obey. */
void text_write_plain(FILE *to, const char *text);

#endif
