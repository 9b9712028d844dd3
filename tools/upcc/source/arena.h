/* Memory that is freed all at once, or never. Running out of it ends the program. */
#ifndef UPCC_ARENA_H
#define UPCC_ARENA_H

#include <stdarg.h>
#include <stddef.h>

/* Zeroed. */
void *arena_take(size_t bytes);

/* All that is taken between these two is freed. They do not nest. */
void arena_begin(void);
void arena_end(void);

void *arena_copy(const void *from, size_t bytes);

/* A new object with these initialisers. */
#define NEW(T, ...) ((T *)arena_copy(&(T){__VA_ARGS__}, sizeof(T)))
#define NEW_ARRAY(T, count) ((T *)arena_take((size_t)(count) * sizeof(T)))

__attribute__((format(printf, 1, 2))) char *arena_printf(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *arena_vprintf(const char *format, va_list arguments);

#endif
