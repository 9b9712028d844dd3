#include "report.h"

#include "grow.h"

#include <inttypes.h>
#include <string.h>

/* In all ranks, so that a trace stays small enough to open. */
enum { MOST_EVENTS = 1 << 18 };

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

const char *report_activity_name(unsigned activity)
{
    static const char *const names[PROFILE_ACTIVITIES] = {[AWAITED_BARRIER] = "barrier",
                                                          [AWAITED_COLLECTIVE] = "collective",
                                                          [AWAITED_LOCK] = "lock",
                                                          [AWAITED_SEMAPHORE] = "semaphore",
                                                          [AWAITED_WORD] = "word",
                                                          [AWAITED_MAIL] = "mailbox",
                                                          [AWAITED_MONITOR] = "monitor",
                                                          [AWAITED_CELL] = "lazy cell",
                                                          [AWAITED_JOB_CELL] = "job-wide cell",
                                                          [AWAITED_THREAD] = "thread",
                                                          [AWAITED_NETWORK] = "network",
                                                          [AWAITED_WORK] = "idle",
                                                          [PROFILE_READ] = "read",
                                                          [PROFILE_WRITE] = "write",
                                                          [PROFILE_ATOMIC] = "atomic",
                                                          [PROFILE_ROUND_TRIP] = "round trip"};
    return names[activity];
}

domain_names report_domain_names(const report *of, profile_domain domain)
{
    domain_names names = {terms_type(of->terms, (upl_type)domain.type),
                          upl_mechanism_name((upl_mechanism)domain.mechanism),
                          {""}};
    for (unsigned bit = 0; bit < PROFILE_OPS; bit++) {
        const upl_op op = (upl_op)(domain.ops & 1U << bit);
        if (op_find(op))
            names.ops = phrase_of("%s%s%s", names.ops.text, *names.ops.text ? ", " : "",
                                  terms_op(of->terms, op));
    }
    return names;
}

static const char *fault_of(const report *self, const profile_record *record)
{
    if (memcmp(record->magic, PROFILE_MAGIC, sizeof PROFILE_MAGIC) != 0)
        return "it is not a record of this version of Upland";
    if (record->rank < 0 || record->rank >= record->ranks || record->ranks > PROFILE_MOST_RANKS ||
        record->host < 0 || record->host >= record->hosts || record->hosts > record->ranks ||
        record->latest < record->began || record->thread_count > PROFILE_THREADS ||
        record->event_count > PROFILE_EVENTS)
        return "it is damaged";
    if (self->recorded > 0 && (record->ranks != self->ranks || record->hosts != self->hosts ||
                               record->rank <= self->by_rank[self->recorded - 1].rank))
        return "it is another job's";
    return NULL;
}

static void add_thread(report *self, rank_report *rank, profile_thread *thread, unsigned number)
{
    thread_report made = {.rank = rank->rank, number};
    TERMINATE(thread->name);
    memcpy(made.name, thread->name, sizeof made.name);
    for (int kind = 0; kind < AWAITED_KINDS; kind++) {
        sum_add(&self->waits[kind], thread->waits[kind]);
        rank->waits[kind] += thread->waits[kind].amount;
        made.waited += thread->waits[kind].amount;
    }
    sum_add(&self->round_trips, thread->round_trips);
    profile_sum *row = self->traffic[rank->rank >> profile_group_shift(self->ranks)];
    for (int group = 0; group < PROFILE_GROUPS; group++) {
        sum_add(&row[group], thread->traffic[group]);
        made.accesses += thread->traffic[group].count;
        self->bytes += thread->traffic[group].amount;
    }
    self->accesses += made.accesses;
    for (int type = 0; type < TYPE_TABLE_SIZE; type++) {
        for (int op = 0; op < PROFILE_OPS; op++) {
            self->atomics[type][op] += thread->atomics[type][op];
            self->atomic_count += thread->atomics[type][op];
        }
    }
    self->card_atomics += thread->card_atomics;
    APPEND(self->threads, self->thread_count, made);
}

static void add_lines_and_events(report *self, profile_record *record)
{
    static const call_path *paths[PROFILE_LINES];
    for (int i = 0; i < PROFILE_MODULES; i++) {
        TERMINATE(record->modules[i].path);
        places_add_module(&self->places, &record->modules[i]);
    }
    for (int i = 0; i < PROFILE_LINES; i++) {
        profile_line *line = &record->lines[i];
        TERMINATE(line->routine);
        TERMINATE(line->awaited.text);
        bool is_used = line->samples > 0 && line->activity < PROFILE_ACTIVITIES;
        paths[i] = is_used ? places_add(&self->places, line) : NULL;
    }

    uint64_t kept = smaller(record->event_count, MOST_EVENTS / (uint64_t)self->ranks);
    self->dropped.events += record->event_count - kept;
    for (const profile_event *each = record->events; each < record->events + kept; each++) {
        const call_path *path = each->line < PROFILE_LINES ? paths[each->line] : NULL;
        if (each->kind < AWAITED_KINDS)
            APPEND(self->events, self->event_count, ((event_report){*each, self->recorded, path}));
    }
}

static void add_domains(report *self, const profile_record *record)
{
    self->dropped.domains += record->dropped.domains;
    for (const profile_domain *each = record->domains; each < record->domains + PROFILE_DOMAINS;
         each++)
        if (each->ops != 0 && type_find((upl_type)each->type) &&
            upl_mechanism_name((upl_mechanism)each->mechanism))
            self->dropped.domains += !profile_list_domain(self->domains, *each);
    while (self->domain_count < PROFILE_DOMAINS && self->domains[self->domain_count].ops != 0)
        self->domain_count++;
}

static void add_fullness(profile_fullness *total, const profile_fullness *part)
{
    for (int i = 0; i < PROFILE_TENTHS; i++)
        total->tenths[i] += part->tenths[i];
    total->used += part->used;
    total->capacity = larger(total->capacity, part->capacity);
}

static void add_lazy(upl_lazy_counters *total, const upl_lazy_counters *part)
{
    total->entries += part->entries;
    total->claims += part->claims;
    total->lost_claims += part->lost_claims;
    total->duplicates_dropped += part->duplicates_dropped;
    total->frames_dropped += part->frames_dropped;
    total->frames_squeezed += part->frames_squeezed;
    total->sparks_made += part->sparks_made;
    total->sparks_run += part->sparks_run;
    total->sparks_discarded += part->sparks_discarded;
}

const char *report_add(report *self, profile_record *record)
{
    const char *fault = fault_of(self, record);
    if (fault)
        return fault;
    TERMINATE(record->program);
    TERMINATE(record->host_name);
    TERMINATE(record->face);
    if (self->recorded == 0) {
        memcpy(self->program, record->program, sizeof self->program);
        self->terms = terms_of(record->face);
    }
    self->ranks = record->ranks;
    self->hosts = record->hosts;
    self->finished += record->has_finished != 0;

    rank_report rank = {record->rank, record->host, .began = record->began, record->latest};
    memcpy(rank.host_name, record->host_name, sizeof rank.host_name);
    for (unsigned i = 0; i < record->thread_count; i++)
        add_thread(self, &rank, &record->threads[i], i);
    add_lines_and_events(self, record);
    add_domains(self, record);
    add_fullness(&self->queues, &record->queues);
    add_fullness(&self->batches, &record->batches);
    add_lazy(&self->lazy, &record->lazy);
    self->held_back += record->held_back;
    self->dropped.operations += record->dropped.operations;
    self->dropped.samples += record->dropped.samples;
    self->dropped.events += record->dropped.events;
    APPEND(self->by_rank, self->recorded, rank);
    return NULL;
}

/* Hosts have different clocks, but their ranks leave upl_init together. */
static void align_clocks(report *self)
{
    uint64_t *origins = must_have(malloc((size_t)self->hosts * sizeof *origins));
    memset(origins, 0xff, (size_t)self->hosts * sizeof *origins);
    rank_report *end = self->by_rank + self->recorded;
    for (const rank_report *each = self->by_rank; each < end; each++)
        origins[each->host] = smaller(origins[each->host], each->began);
    for (rank_report *each = self->by_rank; each < end; each++) {
        each->origin = origins[each->host];
        self->length = larger(self->length, each->latest - each->origin);
    }
    free(origins);
}

static void note_if(report *self, bool applies, phrase note)
{
    if (applies)
        self->notes[self->note_count++] = note;
}

static void take_notes(report *self)
{
    const profile_dropped *dropped = &self->dropped;
    note_if(self, self->recorded < (size_t)self->ranks,
            phrase_of("Only %zu of %d %ss left a record here. If hosts do not share this folder, "
                      "copy their records into it and run upcrun --profile on it.",
                      self->recorded, self->ranks, self->terms->rank));
    note_if(self, self->finished < self->recorded,
            phrase_of("The job did not run to its end. Waits that were under way then are missing, "
                      "and it may have run for longer."));
    note_if(self, self->places.lacks_addr2line,
            phrase_of("Source lines need addr2line; install binutils."));
    note_if(self, self->places.lacks_lines && !self->places.lacks_addr2line,
            phrase_of("Some code has no source lines; compile it with -g."));
    note_if(self, dropped->operations > 0,
            phrase_of("Dropped %" PRIu64 " operations and waits: a %s had over %d %s at once.",
                      dropped->operations, self->terms->rank, PROFILE_THREADS,
                      self->terms->threads));
    note_if(self, dropped->samples > 0,
            phrase_of("Dropped %" PRIu64 " samples from the lists of lines: a %s's table was "
                      "full. Totals are whole.",
                      dropped->samples, self->terms->rank));
    note_if(self, dropped->events > 0,
            phrase_of("Dropped %" PRIu64 " later waits from the trace, which was full. Totals and "
                      "lines include them.",
                      dropped->events));
    note_if(self, dropped->domains > 0,
            phrase_of("Only the first %d kinds of atomic domain are listed.", PROFILE_DOMAINS));
}

static void drop_unused_ops(report *self)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->domain_count; i++) {
        profile_domain domain = self->domains[i];
        for (unsigned bit = 0; bit < PROFILE_OPS; bit++)
            if (self->atomics[domain.type][bit] == 0)
                domain.ops &= (uint16_t) ~(1U << bit);
        if (domain.ops != 0)
            self->domains[kept++] = domain;
    }
    self->domain_count = kept;
}

void report_conclude(report *self)
{
    if (self->terms->has_fixed_domains)
        drop_unused_ops(self);
    align_clocks(self);
    places_name(&self->places);
    take_notes(self);
}
