#include "with_mpi.h"

#include "source/arena.h"

#include <stdio.h>
#include <unistd.h>

/* Open MPI's wrappers and MPICH's both take -show. */
static words command_of(const char *wrapper)
{
    words command = {0};
    char line[4096];
    /* NOLINTNEXTLINE(cert-env33-c) */
    FILE *answer = popen(arena_printf("%s -show 2>/dev/null </dev/null", wrapper), "r");
    const bool has_line = answer && fgets(line, sizeof line, answer);
    if (answer && pclose(answer) == 0 && has_line)
        words_unquote(&command, line);
    return command;
}

/* By its path, since with -L the MPI's folder would answer for the program's other libraries. */
static const char *library_for(const char *option, const words *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        const char *path = arena_printf("%s/lib%s.so", folders->items[i], word_after(option, "-l"));
        if (access(path, R_OK) == 0)
            return path;
    }
    return option;
}

mpi_options mpi_options_of(const char *wrapper)
{
    const words command = command_of(wrapper);
    mpi_options options = {0};
    words folders = {0};
    bool has_header = false, needs_run_path = false;
    words_append(&options.link, "-Wl,--push-state,--as-needed");
    for (size_t i = 1; i < command.count; i++) {
        const char *word = command.items[i], *folder;
        needs_run_path |= word_is_among(word, "-Wl,*rpath*");
        if ((folder = word_after(word, "-I"))) {
            WORDS_ADD(&options.compile, "-idirafter", folder);
            has_header |= access(arena_printf("%s/mpi.h", folder), R_OK) == 0;
        } else if ((folder = word_after(word, "-L"))) {
            words_append(&folders, folder);
        } else if (word_after(word, "-l")) {
            WORDS_ADD(&options.link, "-Xlinker", library_for(word, &folders));
        }
    }
    words_append(&options.link, "-Wl,--pop-state");
    if (needs_run_path)
        options.link = (words){0};
    return has_header ? options : (mpi_options){0};
}
