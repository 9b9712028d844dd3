#include "observe/site.h"

#include "base/cancel.h"
#include "base/face.h"
#include "base/numbers.h"
#include "observe/lines.h"

#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OFFSET_BITS ((UINT64_C(1) << 40) - 1)

/* From src/code.ld. They are null in programs that link the library's parts. */
extern const char library_code_begin[] __attribute__((weak, visibility("hidden")));
extern const char library_code_end[] __attribute__((weak, visibility("hidden")));

/* Modules */

/* A search by either of its first two fields. */
typedef struct module {
    uintptr_t address;
    uint64_t key;
    uintptr_t base;
    const char *name; /* empty for the executable; NULL until found */
    uintptr_t start, end;
} module;

/* A module's program headers are the same wherever it is loaded or installed. */
static uint64_t key_of(const struct dl_phdr_info *info)
{
    uint64_t hash = 0;
    for (int i = 0; i < info->dlpi_phnum; i++)
        hash = (hash + info->dlpi_phdr[i].p_vaddr + (info->dlpi_phdr[i].p_memsz << 32)) *
               HASH_MULTIPLIER;
    return (hash | (OFFSET_BITS + 1)) & ~OFFSET_BITS;
}

static bool holds(const struct dl_phdr_info *info, uintptr_t address)
{
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD && address - info->dlpi_addr - part->p_vaddr < part->p_memsz)
            return true;
    return false;
}

static int match(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    module *sought = context;
    if (sought->key ? key_of(info) != sought->key : !holds(info, sought->address))
        return false;
    *sought =
        (module){sought->address, key_of(info), info->dlpi_addr, info->dlpi_name, UINTPTR_MAX, 0};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD) {
            sought->start = smaller(sought->start, sought->base + part->p_vaddr);
            sought->end = sought->base + part->p_vaddr + part->p_memsz;
        }
    }
    return true;
}

static module find(module sought)
{
    dl_iterate_phdr(match, &sought);
    return sought;
}

site site_at(uintptr_t address)
{
    module found = find((module){.address = address});
    return found.name ? found.key | ((address - found.base) & OFFSET_BITS) : 0;
}

site site_recall_other(site_cache *cache, uintptr_t address)
{
    struct site_span span = cache->recent[1];
    if (address - span.start >= span.size) {
        const module found = find((module){.address = address});
        if (!found.name)
            return 0;
        span = (struct site_span){found.start, found.end - found.start,
                                  found.key | (found.start - found.base)};
    }
    *cache = (site_cache){{span, cache->recent[0]}};
    return span.first + (address - span.start);
}

/* The name of a link in map_files is its range of addresses, as in "7f00-7f80". */
static bool spans(const char *range, uintptr_t address)
{
    char *dash;
    return strtoul(range, &dash, 16) <= address && *dash == '-' &&
           address < strtoul(dash + 1, NULL, 16);
}

/* Finds the file that is mapped at the address, if it is still there. It allocates nothing, for a
 * crash's sake. /proc/self would be empty once the main thread has exited. */
static bool find_mapped_file(uintptr_t address, site_path *path)
{
    int folder = open(phrase_of("/proc/%d/map_files", gettid()).text, O_RDONLY | O_CLOEXEC);
    alignas(struct dirent64) char entries[1024];
    ssize_t length = 0;
    for (ssize_t size; length == 0 && (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        const struct dirent64 *each;
        for (ssize_t at = 0; at < size; at += each->d_reclen) {
            each = (const struct dirent64 *)(entries + at);
            if (spans(each->d_name, address))
                length = readlinkat(folder, each->d_name, path->text, sizeof path->text - 1);
        }
    }
    close(folder);
    path->text[length > 0 ? length : 0] = '\0';
    return access(path->text, R_OK) == 0;
}

/* The loader's name for a module may be relative to a folder that the program has left. It has none
 * for the executable, and /proc/self/exe may be the loader, Valgrind or an emulator. */
static const char *path_of(const module *found, uint64_t offset, site_path *scratch)
{
    DEFER_CANCELLATION();
    if (*found->name == '/')
        return found->name;
    if (find_mapped_file(found->base + offset, scratch))
        return scratch->text;
    snprintf(scratch->text, sizeof scratch->text, "/proc/%d/exe", gettid());
    return *found->name ? found->name : scratch->text;
}

bool site_locate(site where, site_path *scratch, const char **path, uint64_t *offset)
{
    module found = find((module){.key = where & ~OFFSET_BITS});
    if (!found.name)
        return false;
    *offset = where & OFFSET_BITS;
    *path = path_of(&found, *offset, scratch);
    return true;
}

void site_module_span(uintptr_t address, uintptr_t *start, uintptr_t *size)
{
    const module found = find((module){.address = address});
    *start = found.start;
    *size = found.end - found.start;
}

bool site_is_runtimes(uintptr_t address)
{
    if (face_has_code(address))
        return true;
    if (address >= (uintptr_t)library_code_begin && address < (uintptr_t)library_code_end)
        return true;
    const char *name = find((module){.address = address}).name;
    return !name || strstr(name, "/libc.so") || strstr(name, "/ld-linux") ||
           strstr(name, "linux-vdso");
}

/* Trails */

call_trace call_trace_of(const call_stack *stack)
{
    call_trace calls = {{0}};
    for (int i = 0, kept = 0; i < stack->count && kept < CALL_TRACE_LENGTH; i++) {
        uintptr_t address = (uintptr_t)stack->frames[i];
        address -= address != stack->interrupted;
        if (!site_is_runtimes(address))
            calls.sites[kept++] = site_at(address);
    }
    return calls;
}

call_trace call_trace_here(void)
{
    int callers_errno = errno;
    call_stack stack = {.interrupted = 0};
    stack.count = backtrace(stack.frames, CALL_STACK_DEPTH);
    errno = callers_errno;
    return call_trace_of(&stack);
}

uintptr_t site_programs_caller(void)
{
    int callers_errno = errno;
    void *frames[CALL_STACK_DEPTH / 2];
    const int count = backtrace(frames, COUNT_OF(frames));
    errno = callers_errno;
    for (int i = 0; i < count; i++)
        if (!site_is_runtimes((uintptr_t)frames[i] - 1))
            return (uintptr_t)frames[i];
    return 0;
}

typedef struct naming {
    phrase place, function;
    bool is_past_main;
} naming;

static void consider(void *context, size_t index, source_line line)
{
    (void)index;
    naming *best = context;
    if (!*best->place.text && line_is_users(line)) {
        size_t spare = strlen(line.place) - smaller(strlen(line.place), sizeof(phrase) - 1);
        best->place = phrase_of("%s", line.place + spare);
    }
    if (line.function && strcmp(line.function, "_start") == 0)
        best->is_past_main = true;
    else if (!*best->function.text && line.function && !line_is_uplands(line))
        best->function = phrase_of("%s()", line.function);
}

phrase call_trace_phrase(const call_trace *calls)
{
    DEFER_CANCELLATION();
    naming best = {{""}, {""}, false};
    site_path scratch;
    phrase innermost = {""};
    for (int i = 0; i < CALL_TRACE_LENGTH && !*best.place.text && !*best.function.text; i++) {
        const char *path;
        uint64_t offset;
        if (!calls->sites[i] || !site_locate(calls->sites[i], &scratch, &path, &offset))
            continue;
        lines_visit(path, &offset, 1, consider, &best);
        if (!*innermost.text && !best.is_past_main)
            innermost = phrase_of("%s+0x%" PRIx64, basename(path), offset);
    }
    return *best.place.text ? best.place : *best.function.text ? best.function : innermost;
}
