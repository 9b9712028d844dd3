/* The executable's variables and constants, by its symbol table. */
#ifndef OBSERVE_SYMBOLS_H
#define OBSERVE_SYMBOLS_H

#include "base/phrase.h"

typedef struct program_variable {
    uintptr_t start;
    size_t size;
    size_t padding;     /* the bytes after it that only align the next */
    const char *symbol; /* see variable_name */
    bool is_constant;
} program_variable;

/* Zeroed, it is empty. */
typedef struct variable_table {
    program_variable *list; /* by address; none overlap */
    size_t count;
} variable_table;

/* It lasts as long as the process. It is empty if the file is stripped or cannot be read. */
variable_table variables_read(void);

/* The one that has this address within it or its padding, or NULL. */
const program_variable *variables_find(const variable_table *table, uintptr_t address);

/* As the source has it. */
phrase variable_name(const program_variable *of);

#endif
