#include "observe/site.h"

#include "base/cancel.h"
#include "base/numbers.h"
#include "observe/lines.h"

#include <errno.h>
#include <execinfo.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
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
} module;

/* A module's program headers are the same wherever it is loaded or installed. */
static uint64_t key_of(const struct dl_phdr_info *info)
{
    uint64_t hash = 0;
    for (int i = 0; i < info->dlpi_phnum; i++)
        hash = (hash + info->dlpi_phdr[i].p_vaddr + (info->dlpi_phdr[i].p_memsz << 32)) *
               UINT64_C(0x9e3779b97f4a7c15);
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
    *sought = (module){sought->address, key_of(info), info->dlpi_addr, info->dlpi_name};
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

/* /proc/self/exe would be the wrong program under Valgrind or an emulator; its link is not. It is
 * gone once the main thread is. */
static const char *executable(site_path *path)
{
    ssize_t length = readlink("/proc/self/exe", path->text, sizeof path->text - 1);
    path->text[length > 0 ? length : 0] = '\0';
    if (access(path->text, R_OK) != 0)
        snprintf(path->text, sizeof path->text, "/proc/%d/exe", gettid());
    return path->text;
}

bool site_locate(site where, site_path *scratch, const char **path, uint64_t *offset)
{
    module found = find((module){.key = where & ~OFFSET_BITS});
    if (!found.name)
        return false;
    *path = *found.name ? found.name : executable(scratch);
    *offset = where & OFFSET_BITS;
    return true;
}

bool site_is_runtimes(uintptr_t address)
{
    if (address >= (uintptr_t)library_code_begin && address < (uintptr_t)library_code_end)
        return true;
    const char *name = find((module){.address = address}).name;
    return !name || strstr(name, "/libc.so") || strstr(name, "linux-vdso");
}

/* Trails */

trail trail_of(const call_stack *stack)
{
    trail calls = {{0}};
    for (int i = 0, kept = 0; i < stack->count && kept < TRAIL_LENGTH; i++) {
        uintptr_t address = (uintptr_t)stack->frames[i];
        address -= address != stack->interrupted;
        if (!site_is_runtimes(address))
            calls.sites[kept++] = site_at(address);
    }
    return calls;
}

trail trail_here(void)
{
    int callers_errno = errno;
    call_stack stack = {.interrupted = 0};
    stack.count = backtrace(stack.frames, CALL_STACK_DEPTH);
    errno = callers_errno;
    return trail_of(&stack);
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
    else if (!*best->function.text && line.function &&
             line_is_users((source_line){line.function, ""}))
        best->function = phrase_of("%s()", line.function);
}

phrase trail_phrase(const trail *calls)
{
    DEFER_CANCELLATION();
    naming best = {{""}, {""}, false};
    site_path scratch;
    phrase innermost = {""};
    for (int i = 0; i < TRAIL_LENGTH && !*best.place.text && !*best.function.text; i++) {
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
