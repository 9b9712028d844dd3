/* The ways to leave a program that run no exit handler, and so hold no final barrier. After
 * shmem_finalize they are legal, and other PEs may go on. So oshcc has the linker send its calls of
 * them here (ld's --wrap), where the PE first leaves the job. */
#include "shmem/leave.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */

/* A program may wrap these for itself. */
#define WRAPPER(type, name, parameters)                                                            \
    type __real_##name parameters;                                                                 \
    __attribute__((weak, visibility("hidden"))) type __wrap_##name parameters;                     \
    type __wrap_##name parameters

/* With another status the job fails anyway, and need not wait. */
#define WRAP_EXIT(name)                                                                            \
    WRAPPER(void, name, (int status))                                                              \
    {                                                                                              \
        if (status == 0)                                                                           \
            upl_impl_shmem_leave();                                                                \
        __real_##name(status);                                                                     \
    }

#define WRAP_EXEC(name, parameters, ...)                                                           \
    WRAPPER(int, name, parameters)                                                                 \
    {                                                                                              \
        upl_impl_shmem_leave();                                                                    \
        return __real_##name(__VA_ARGS__);                                                         \
    }

typedef char *const strings[];

WRAP_EXIT(_exit)
WRAP_EXIT(_Exit)
WRAP_EXIT(quick_exit)
WRAP_EXEC(execv, (const char *path, strings arguments), path, arguments)
WRAP_EXEC(execvp, (const char *path, strings arguments), path, arguments)
WRAP_EXEC(execve, (const char *path, strings arguments, strings variables), path, arguments,
          variables)

typedef enum list_form { LIST_PLAIN, LIST_SEARCHES, LIST_HAS_VARIABLES } list_form;

/* It allocates nothing, since a forked child may call it. */
static int execute_list(list_form form, const char *path, char *first, va_list rest)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *each = first; each; each = va_arg(counted, char *))
        count++;
    va_end(counted);

    char **arguments = __builtin_alloca((count + 1) * sizeof *arguments);
    for (size_t i = 0; i <= count; i++)
        arguments[i] = i == 0 ? first : va_arg(rest, char *);
    return form == LIST_PLAIN      ? __wrap_execv(path, arguments)
           : form == LIST_SEARCHES ? __wrap_execvp(path, arguments)
                                   : __wrap_execve(path, arguments, va_arg(rest, char *const *));
}

#define WRAP_LIST(name, form)                                                                      \
    WRAPPER(int, name, (const char *path, char *first, ...))                                       \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        const int result = execute_list(form, path, first, rest);                                  \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WRAP_LIST(execl, LIST_PLAIN)
WRAP_LIST(execlp, LIST_SEARCHES)
WRAP_LIST(execle, LIST_HAS_VARIABLES)

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */
