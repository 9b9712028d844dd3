/* The trace, in the JSON Trace Event Format that Perfetto reads: a process for each rank, a track
 * for each of its threads, and a slice for each long wait. */
#include "report.h"
#include "text.h"

#include <inttypes.h>

/* Perfetto takes id 0 for the kernel's idle task, and a thread's id to be unique in the trace. */
static int process_id(int rank)
{
    return rank + 1;
}

static unsigned thread_id(const report *of, int rank, unsigned number)
{
    return (unsigned)of->ranks + 1 + (unsigned)rank * PROFILE_THREADS + number;
}

static double microseconds(uint64_t ns)
{
    return (double)ns / 1000;
}

static void write_rank(FILE *to, const report *of, const rank_report *rank)
{
    fprintf(to, "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":",
            process_id(rank->rank));
    text_write_json(to,
                    phrase_of("%s %d on %s", of->terms->rank, rank->rank, rank->host_name).text);
    fputs("}}", to);
}

static void write_thread(FILE *to, const report *of, const thread_report *thread)
{
    fprintf(to, "{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%u,\"args\":{\"name\":",
            process_id(thread->rank), thread_id(of, thread->rank, thread->number));
    text_write_json(to, thread->name);
    fputs("}}", to);
}

static void write_event(FILE *to, const report *of, const event_report *event)
{
    const rank_report *rank = &of->by_rank[event->rank_index];
    const char *kind = report_activity_name(event->wait.kind);
    const char *routine = event->path ? event->path->figures.waits_in.text : "";
    fputs("{\"ph\":\"X\",\"cat\":\"wait\",\"name\":", to);
    text_write_json(to, *routine ? routine : kind);
    fprintf(to, ",\"pid\":%d,\"tid\":%u,\"ts\":%.3f,\"dur\":%.3f,\"args\":{\"line\":",
            process_id(rank->rank), thread_id(of, rank->rank, event->wait.thread),
            microseconds(event->wait.start - rank->origin), microseconds(event->wait.length));
    text_write_json(to, event->path ? event->path->figures.name : "");
    fputs("}}", to);
}

static void write_domains(FILE *to, const report *of)
{
    fputs("\"atomic_domains\":[", to);
    for (size_t i = 0; i < of->domain_count; i++) {
        const domain_names names = report_domain_names(of, of->domains[i]);
        fprintf(to, "%s\n{\"type\":\"%s\",\"operations\":\"%s\",\"mechanism\":\"%s\"}",
                i > 0 ? "," : "", names.type, names.ops.text, names.mechanism);
    }
    fputc(']', to);
}

void trace_write(FILE *to, const report *of)
{
    fprintf(to, TRACE_OPENING "\"dropped_events\":%" PRIu64 ",", of->dropped.events);
    write_domains(to, of);
    fputs("},\n\"traceEvents\":[\n", to);
    for (size_t i = 0; i < of->recorded; i++) {
        fputs(i > 0 ? ",\n" : "", to);
        write_rank(to, of, &of->by_rank[i]);
    }
    for (size_t i = 0; i < of->thread_count; i++) {
        fputs(",\n", to);
        write_thread(to, of, &of->threads[i]);
    }
    for (size_t i = 0; i < of->event_count; i++) {
        fputs(",\n", to);
        write_event(to, of, &of->events[i]);
    }
    fputs("\n]}\n", to);
}
