#include "observe/backtrace.h"

#include "base/numbers.h"
#include "observe/lines.h"
#include "observe/site.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

enum { ENTRY_SIZE = 64 /* more than _start's */ };

typedef struct call {
    uintptr_t address; /* within its instruction */
    int repeats;
    const char *module; /* NULL if it is in none */
    uint64_t offset;
    site_path scratch;
} call;

typedef struct listing {
    char *at, *end;
    const call *next; /* the first that has no line yet */
    const call *run;  /* the first that addr2line was asked about */
    bool has_users_line, lacks_addr2line;
} listing;

UPL_IMPL_PRINTF(2) static void add(listing *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(self->at, (size_t)(self->end - self->at), format, arguments);
    va_end(arguments);
    self->at += smaller((size_t)length, (size_t)(self->end - self->at - 1));
}

static void add_line(listing *self, const call *each, source_line line)
{
    add(self, "    %.200s%s", line.function ? line.function : "", line.function ? " at " : "");
    if (line.place)
        add(self, "%s", line.place);
    else if (each->module)
        add(self, "%s+0x%" PRIx64, basename(each->module), each->offset);
    else
        add(self, "0x%" PRIxPTR, each->address);
    add(self, "%s\n", each->repeats ? phrase_of(" (%d times)", each->repeats + 1).text : "");
    self->has_users_line |= line_is_users(line) && !site_is_runtimes(each->address);
    self->next = each + 1;
}

static void visit(void *context, size_t index, source_line line)
{
    listing *self = context;
    add_line(self, self->run + index, line);
}

static bool is_outer_plumbing(uintptr_t address)
{
    return address - getauxval(AT_ENTRY) < ENTRY_SIZE || site_is_runtimes(address);
}

/* Leaves out the handler, a recursion's repeats, and what called main or the thread's function. */
static size_t gather(const backtrace_frames *frames, call *calls)
{
    size_t count = 0;
    for (int i = 0; i < BACKTRACE_DEPTH && frames->addresses[i]; i++) {
        uintptr_t address = (uintptr_t)frames->addresses[i];
        if (address == frames->interrupted && (count == 0 || calls->address != address))
            count = 0;
        address -= address != frames->interrupted;
        if (count > 0 && calls[count - 1].address == address)
            calls[count - 1].repeats++;
        else
            calls[count++] = (call){.address = address};
    }
    size_t kept = count;
    while (kept > 0 && is_outer_plumbing(calls[kept - 1].address))
        kept--;
    return kept > 0 ? kept : count;
}

/* Lists the calls from the next on that are in one module. */
static void add_run(listing *self, const call *end, bool names)
{
    const call *first = self->run = self->next;
    uint64_t offsets[BACKTRACE_DEPTH] = {first->offset};
    size_t count = 1;
    for (; first + count < end && first->module && first[count].module &&
           strcmp(first[count].module, first->module) == 0;
         count++)
        offsets[count] = first[count].offset;
    if (names && first->module && strchr(first->module, '/')) /* the vDSO has no file */
        self->lacks_addr2line |= !lines_visit(first->module, offsets, count, visit, self);
    while (self->next < first + count)
        add_line(self, self->next, (source_line){0});
}

void backtrace_describe(const backtrace_frames *frames, bool names, char *text, size_t size)
{
    static call calls[BACKTRACE_DEPTH]; /* too large for a signal's stack */
    call *end = calls + gather(frames, calls);
    for (call *each = calls; each < end; each++)
        site_locate(site_at(each->address), &each->scratch, &each->module, &each->offset);

    *text = '\0';
    listing self = {.at = text, .end = text + size, .next = calls};
    while (self.next < end)
        add_run(&self, end, names);
    if (frames->addresses[BACKTRACE_DEPTH - 1])
        add(&self, "    and more\n");
    if (names && end > calls && !self.has_users_line)
        add(&self, "    for source lines, %s\n",
            self.lacks_addr2line ? "install addr2line (Debian's binutils), or see ulimit -n and -u"
                                 : "compile with -g");
}
