#include "observe/thread_dump.h"

#include "base/face.h"
#include "base/numbers.h"
#include "observe/sample.h"
#include "observe/stall.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Naming a place starts a program, so only so many are named. */
enum { MOST_GROUPS = 32, MOST_NAMED = 64, MOST_RANGES = 12, MOST_SAMPLED = 16 };

/* Taking one */

typedef struct taking {
    thread_dump *own;
    task sampled[MOST_SAMPLED];
    size_t sampled_count;
} taking;

static void add(thread_dump *own, const char *name, phrase doing, call_trace where)
{
    thread_dump_entry *entry = own->entries, *end = entry + THREAD_DUMP_ENTRIES;
    while (entry < end && entry->threads > 0 &&
           (strcmp(entry->doing.text, doing.text) != 0 ||
            memcmp(&entry->where, &where, sizeof where) != 0))
        entry++;
    own->threads++;
    if (entry < end && entry->threads++ == 0) {
        *entry = (thread_dump_entry){where, doing, .threads = 1};
        memcpy(entry->name, name, strnlen(name, sizeof entry->name - 1));
    }
}

static phrase holder_phrase(const stall *stalls, uintptr_t holder)
{
    while (stalls && stalls->identity != holder)
        stalls = stalls->next;
    return stalls ? phrase_of(", held by thread \"%s\"", stalls->name)
                  : phrase_of(", held by a thread that is not waiting, or has exited");
}

static phrase state_phrase(const task *other)
{
    return phrase_of("%s", other->state == 'R' ? "runs" : "is in a system call or a short wait");
}

static bool add_other(void *context, const task *each)
{
    taking *self = context;
    if (each->is_service || each->state == 'Z')
        return true;
    if (self->sampled_count < MOST_SAMPLED &&
        (each->state == 'R' || task_is_parked(each->id, &(parking){0})))
        self->sampled[self->sampled_count++] = *each;
    else
        add(self->own, each->name, state_phrase(each), (call_trace){{0}});
    return true;
}

static void add_all(void *context, const stall *first, const pid_t *threads, size_t count)
{
    taking *self = context;
    for (const stall *each = first; each; each = each->next) {
        if (each->kind == AWAITED_WORK)
            continue;
        bool is_timed = each->may_end && each->kind != AWAITED_NETWORK;
        add(self->own, each->name,
            phrase_of("waits%s %s%s", is_timed ? ", with a timeout," : "",
                      each->description.what.text,
                      each->description.holder ? holder_phrase(first, each->description.holder).text
                                               : ""),
            each->where);
    }
    tasks_visit(threads, count, add_other, self);
}

static void add_sampled(const taking *self, bool samples)
{
    uint64_t deadline = clock_now() + NS_PER_SECOND;
    for (size_t i = 0; i < self->sampled_count; i++) {
        const task *each = &self->sampled[i];
        bool is_asked = samples && !each->blocks_sigurg;
        uint64_t now = smaller(clock_now(), deadline);
        uint64_t share = (deadline - now) / (self->sampled_count - i);
        add(self->own, each->name,
            each->state == 'R' ? state_phrase(each) : phrase_of("is blocked"),
            is_asked ? sample_thread(each->id, now + share) : (call_trace){{0}});
    }
}

/* An order that does not depend on when the threads came, with empty entries last. */
static int compare_entries(const void *a, const void *b)
{
    return memcmp(b, a, sizeof(thread_dump_entry));
}

void thread_dump_take(thread_dump *own, bool samples)
{
    *own = (thread_dump){0};
    taking self = {.own = own};
    stalls_use(add_all, &self);
    add_sampled(&self, samples);
    qsort(own->entries, THREAD_DUMP_ENTRIES, sizeof *own->entries, compare_entries);
}

/* Printing */

typedef struct printer {
    FILE *out;
    size_t named_count;
    struct {
        call_trace where;
        phrase name;
    } named[MOST_NAMED];
} printer;

static const char *name_of(printer *self, const call_trace *where)
{
    size_t i = 0;
    while (i < self->named_count && memcmp(&self->named[i].where, where, sizeof *where) != 0)
        i++;
    if (i == MOST_NAMED)
        return "";
    if (i == self->named_count) {
        self->named[self->named_count++].where = *where;
        self->named[i].name = call_trace_phrase(where);
    }
    return self->named[i].name.text;
}

/* Ranks that run the same line are seldom at the same instruction. */
static bool are_alike(printer *self, const thread_dump *a, const thread_dump *b)
{
    if (a == b)
        return true;
    if (a->threads != b->threads)
        return false;
    for (const thread_dump_entry *x = a->entries, *y = b->entries;
         x < a->entries + THREAD_DUMP_ENTRIES; x++, y++) {
        if (x->threads != y->threads || memcmp(&x->doing, &y->doing, sizeof x->doing) != 0 ||
            memcmp(x->name, y->name, sizeof x->name) != 0 ||
            strcmp(name_of(self, &x->where), name_of(self, &y->where)) != 0)
            return false;
    }
    return true;
}

/* A name may hold characters that a terminal would obey. */
static void print_text(FILE *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size && text[i]; i++)
        fputc((unsigned char)text[i] < ' ' || text[i] == '\x7f' ? '?' : text[i], out);
}

static void print_entry(printer *self, const thread_dump_entry *entry, bool is_alone)
{
    if (!is_alone) {
        fputs("\n    thread \"", self->out);
        print_text(self->out, entry->name, sizeof entry->name);
        fputc('"', self->out);
    }
    if (entry->threads > 1)
        fprintf(self->out, " (and %zu more)", (size_t)entry->threads - 1);
    fputc(' ', self->out);
    print_text(self->out, entry->doing.text, sizeof entry->doing);
    const char *place = name_of(self, &entry->where);
    if (*place) {
        fputs(", at ", self->out);
        print_text(self->out, place, sizeof(phrase));
    }
}

static void print_account(printer *self, const thread_dump *one)
{
    uint64_t left = one->threads;
    if (left == 0)
        fputs(" does not answer: it is stopped, starting or ending", self->out);
    for (size_t i = 0; i < THREAD_DUMP_ENTRIES && one->entries[i].threads > 0; i++) {
        print_entry(self, &one->entries[i], one->threads == 1);
        left -= smaller(left, one->entries[i].threads);
    }
    if (left > 0)
        fprintf(self->out, "\n    and %zu more threads", (size_t)left);
    fputc('\n', self->out);
}

/* Such as "ranks 0-2, 5". */
static void print_members(FILE *out, const uint8_t *groups, size_t count, uint8_t group)
{
    size_t members = 0, ranges = 0;
    for (size_t rank = 0; rank < count; rank++)
        members += groups[rank] == group;
    fprintf(out, "%s ", face_term(members == 1 ? "rank" : "ranks"));
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && groups[end] == groups[first];)
            end++;
        if (groups[first] != group || ranges++ >= MOST_RANGES)
            continue;
        fprintf(out, "%s%zu", ranges > 1 ? ", " : "", first);
        if (end - first > 1)
            fprintf(out, "-%zu", end - 1);
    }
    if (ranges > MOST_RANGES)
        fprintf(out, ", ... (%zu in all)", members);
    fputc(':', out);
}

static const thread_dump *or_silence(const thread_dump *given)
{
    static const thread_dump silence;
    return given ? given : &silence;
}

void thread_dumps_print(FILE *out, const thread_dump *const *ranks, size_t count)
{
    printer *self = calloc(1, sizeof *self);
    uint8_t *groups = calloc(count, 1); /* by rank, from 1 */
    uint8_t group = 0;
    size_t left = count;
    for (size_t first = 0; self && groups && first < count && group < MOST_GROUPS; first++) {
        if (groups[first] != 0)
            continue;
        self->out = out;
        group++;
        for (size_t rank = first; rank < count; rank++) {
            if (groups[rank] == 0 &&
                are_alike(self, or_silence(ranks[first]), or_silence(ranks[rank]))) {
                groups[rank] = group;
                left--;
            }
        }
        print_members(out, groups, count, group);
        print_account(self, or_silence(ranks[first]));
    }
    if (left > 0)
        fprintf(out, "and %zu more %s\n", left, face_term("ranks"));
    free(groups);
    free(self);
}
