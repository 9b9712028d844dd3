/* Libraries that are loaded only when a job needs them. */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include <upland/status.h>

typedef void library_function(void);

typedef struct library_import {
    const char *name;
    library_function **address;
} library_import;

/* For a struct named `imported`, which has a pointer of the right type under each function's name.
 */
#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_IMPORT(function) {#function, (library_function **)&imported.function},

/* Fills in the imports, up to a NULL name. A failure advises installing `package`. */
upl_status library_load(const char *file, const char *package, const library_import *imports);

/* Call first for one that starts threads, which crashes in a program linked with -static. */
upl_status library_check_threads(const char *name);

#endif
