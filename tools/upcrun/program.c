#include "program.h"

#include "base/numbers.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As src/upc/prelude/base.h writes it, once for each file. */
typedef struct threads_note {
    Elf64_Nhdr header;
    char name[8];
    uint32_t threads;
} threads_note;

/* Finds the file that execvp would run for a name with no slash. */
static bool search_path(const char *name, char path[PATH_MAX])
{
    for (const char *folder = getenv("PATH"); folder && *folder; folder += *folder == ':') {
        int length = (int)strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return true;
        folder += length;
    }
    return false;
}

bool program_is_in_path(const char *name)
{
    return search_path(name, (char[PATH_MAX]){""});
}

static int open_program(const char *name)
{
    char path[PATH_MAX];
    if (!strchr(name, '/') && !search_path(name, path))
        return -1;
    return open(strchr(name, '/') ? name : path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static bool read_at(int file, void *to, size_t bytes, uint64_t offset)
{
    return pread(file, to, bytes, (off_t)offset) == (ssize_t)bytes;
}

static uint32_t search_notes(int file, const Elf64_Phdr *segment)
{
    threads_note note;
    uint64_t unit = segment->p_align == 8 ? 8 : 4;
    for (uint64_t at = 0; at + sizeof note <= segment->p_filesz &&
                          read_at(file, &note, sizeof note, segment->p_offset + at);) {
        if (note.header.n_namesz == sizeof "Upland" &&
            memcmp(note.name, "Upland", sizeof "Upland") == 0 && note.header.n_type == 1 &&
            note.threads != 0)
            return note.threads;
        at += round_up(
            round_up(sizeof note.header + note.header.n_namesz, unit) + note.header.n_descsz, unit);
    }
    return 0;
}

int program_static_threads(const char *name)
{
    int file = open_program(name);
    if (file < 0)
        return 0;
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    uint32_t threads = 0;
    bool is_elf = read_at(file, &header, sizeof header, 0) &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_ident[EI_CLASS] == ELFCLASS64;
    for (size_t i = 0; is_elf && i < header.e_phnum && threads == 0; i++) {
        if (read_at(file, &segment, sizeof segment, header.e_phoff + i * sizeof segment) &&
            segment.p_type == PT_NOTE)
            threads = search_notes(file, &segment);
    }
    close(file);
    return (int)smaller(threads, INT_MAX);
}
