#include "observe/symbols.h"

#include "base/cancel.h"
#include "base/numbers.h"
#include "observe/site.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* What compilers align a variable to unasked. */
enum { MOST_ALIGNMENT = 32 };

/* The file. The loader ignores its sections, so nothing in them is trusted. */

typedef ElfW(Shdr) section;

typedef struct elf_file {
    const char *bytes;
    size_t size;
    uintptr_t bias;
    const section *sections;
    size_t section_count, section_names;
} elf_file;

static const void *part_of(const elf_file *file, uint64_t offset, uint64_t size, size_t alignment)
{
    return offset <= file->size && size <= file->size - offset && offset % alignment == 0
               ? file->bytes + offset
               : NULL;
}

/* Empty if there is none. */
static const char *string_of(const elf_file *file, size_t table, size_t at)
{
    if (table >= file->section_count)
        return "";
    const size_t size = file->sections[table].sh_size;
    const char *strings = part_of(file, file->sections[table].sh_offset, size, 1);
    return strings && at < size && strings[size - 1] == '\0' ? strings + at : "";
}

/* The loader lists the executable first. */
static int find_executable(struct dl_phdr_info *info, size_t size, void *found)
{
    (void)size;
    *(struct dl_phdr_info *)found =
        (struct dl_phdr_info){.dlpi_addr = info->dlpi_addr, .dlpi_phdr = info->dlpi_phdr};
    return 1;
}

/* It has no sections if anything fails. */
static elf_file map_executable(void)
{
    DEFER_CANCELLATION();
    struct dl_phdr_info executable;
    dl_iterate_phdr(find_executable, &executable);
    site_path scratch;
    const char *path;
    if (!site_locate(site_at((uintptr_t)executable.dlpi_phdr), &scratch, &path, &(uint64_t){0}))
        return (elf_file){0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (elf_file){0};
    struct stat status = {0};
    fstat(descriptor, &status);
    const char *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return (elf_file){0};

    elf_file file = {bytes, (size_t)status.st_size, .bias = executable.dlpi_addr};
    const ElfW(Ehdr) *header = part_of(&file, 0, sizeof *header, 1);
    if (header && (file.sections = part_of(&file, header->e_shoff,
                                           header->e_shnum * sizeof(section), alignof(section)))) {
        file.section_count = header->e_shnum;
        file.section_names = header->e_shstrndx;
    }
    return file;
}

/* The variables of a section that the program names may be meant as one array. */
static bool is_variable(const elf_file *file, const ElfW(Sym) * symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_size > 0 &&
           symbol->st_shndx < file->section_count &&
           fnmatch(".?(l)@(data|bss|rodata|data.rel.ro)",
                   string_of(file, file->section_names, file->sections[symbol->st_shndx].sh_name),
                   FNM_EXTMATCH) == 0;
}

/* The table */

static int by_start(const void *a, const void *b)
{
    const uintptr_t first = ((const program_variable *)a)->start,
                    second = ((const program_variable *)b)->start;
    return (first > second) - (first < second);
}

/* Those that overlap become one. A gap is padding if it is less than the next one's alignment,
 * unless something nameless may lie there: a literal, or a variable whose symbol was discarded. */
static void arrange(variable_table *table, bool names_all)
{
    qsort(table->list, table->count, sizeof *table->list, by_start);
    program_variable *last = table->list;
    for (const program_variable *next = last + 1; next < table->list + table->count; next++) {
        const uintptr_t end = last->start + last->size;
        if (next->start < end) {
            last->size = larger(end, next->start + next->size) - last->start;
            continue;
        }
        if (names_all && !last->is_constant &&
            next->start - end < smaller(next->start & -next->start, MOST_ALIGNMENT))
            last->padding = next->start - end;
        *++last = *next;
    }
    table->count = (size_t)(last - table->list) + 1;
}

static variable_table read_symbols(const elf_file *file, const section *from)
{
    const ElfW(Sym) *symbols = part_of(file, from->sh_offset, from->sh_size, alignof(ElfW(Sym)));
    const size_t count = from->sh_size / sizeof *symbols;
    variable_table table = {symbols ? calloc(count + 1, sizeof(program_variable)) : NULL, 0};
    bool has_statics = false;
    for (size_t i = 0; table.list && i < count; i++) {
        const ElfW(Sym) *each = &symbols[i];
        if (!is_variable(file, each))
            continue;
        table.list[table.count++] = (program_variable){
            file->bias + each->st_value, each->st_size,
            .symbol = string_of(file, from->sh_link, each->st_name),
            .is_constant = !(file->sections[each->st_shndx].sh_flags & SHF_WRITE)};
        has_statics |= ELF64_ST_BIND(each->st_info) == STB_LOCAL;
    }
    if (table.count > 0)
        arrange(&table, has_statics);
    return table;
}

variable_table variables_read(void)
{
    const elf_file file = map_executable();
    for (size_t i = 0; i < file.section_count; i++)
        if (file.sections[i].sh_type == SHT_SYMTAB)
            return read_symbols(&file, &file.sections[i]);
    return (variable_table){0};
}

static int compare_address(const void *key, const void *element)
{
    const uintptr_t address = *(const uintptr_t *)key;
    const program_variable *each = element;
    return address < each->start ? -1 : address - each->start >= each->size + each->padding;
}

const program_variable *variables_find(const variable_table *table, uintptr_t address)
{
    return table->count > 0
               ? bsearch(&address, table->list, table->count, sizeof *table->list, compare_address)
               : NULL;
}

/* A program in C++ has the demangler. gcc calls a function's static variable such as "count.0". */
phrase variable_name(const program_variable *of)
{
    char *(*demangle)(const char *, char *, size_t *, int *);
    *(void **)&demangle = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    char *plain = demangle && strncmp(of->symbol, "_Z", 2) == 0
                      ? demangle(of->symbol, NULL, NULL, NULL)
                      : NULL;
    phrase name = phrase_of("%s", plain ? plain : of->symbol);
    free(plain);
    char *dot = strrchr(name.text, '.');
    if (dot && isdigit((unsigned char)dot[1]))
        *dot = '\0';
    return name;
}
