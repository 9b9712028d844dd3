/* The few lines that upcrun prints after the job. */
#include "report.h"
#include "text.h"

enum { LINES_SHOWN = 3 };

/* Three digits, in the unit that suits; each unit is a thousand of the one before. */
static phrase scaled(double value, const char *const *units)
{
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    return value < 999.5 ? phrase_of("%.3g%s", value, *units) : phrase_of("%.0f%s", value, *units);
}

static phrase time_phrase(uint64_t ns)
{
    return scaled((double)ns, (const char *[]){" ns", " us", " ms", " s", NULL});
}

static phrase count_phrase(uint64_t count)
{
    return scaled((double)count, (const char *[]){"", " k", " M", " G", " T", NULL});
}

static phrase bytes_phrase(uint64_t bytes)
{
    return scaled((double)bytes, (const char *[]){" B", " kB", " MB", " GB", " TB", NULL});
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static uint64_t time_waited(const place *at)
{
    return place_waits(at).amount;
}

static uint64_t accesses_made(const place *at)
{
    return place_accesses(at).count;
}

/* With each one's share of them all. */
static void write_costliest(FILE *to, const place_table *places, uint64_t (*cost)(const place *))
{
    const place *best[LINES_SHOWN] = {0};
    uint64_t total = 0;
    for (size_t i = 0; i < places->count; i++) {
        const place *rising = &places->list[i];
        total += cost(rising);
        for (int position = 0; position < LINES_SHOWN && rising; position++) {
            const place *holder = best[position];
            if (cost(rising) > (holder ? cost(holder) : 0)) {
                best[position] = rising;
                rising = holder;
            }
        }
    }
    for (int i = 0; i < LINES_SHOWN && best[i]; i++) {
        fprintf(to, "    %3.0f%%  ", percent(cost(best[i]), total));
        text_write_plain(to, best[i]->name);
        if (cost == time_waited && *best[i]->awaited.text) {
            fputs(", ", to);
            text_write_plain(to, best[i]->awaited.text);
        }
        fputc('\n', to);
    }
}

void summary_write(FILE *to, const report *of)
{
    fputs("upcrun: profile of ", to);
    text_write_plain(to, of->program);
    fprintf(to, ": %d rank%s on %d host%s, %s\n", of->ranks, of->ranks == 1 ? "" : "s", of->hosts,
            of->hosts == 1 ? "" : "s", time_phrase(of->length).text);

    uint64_t waited = 0;
    unsigned most = 0;
    for (unsigned kind = 0; kind < AWAITED_KINDS; kind++) {
        waited += of->waits[kind].amount;
        most = of->waits[kind].amount > of->waits[most].amount ? kind : most;
    }
    fprintf(to, "  Waiting: %s a rank, ", time_phrase(waited / of->recorded).text);
    if (waited / of->recorded > of->length)
        fputs("summed over its threads", to);
    else
        fprintf(to, "%.0f%% of the run", percent(waited / of->recorded, of->length));
    if (waited > 0)
        fprintf(to, "; most of all: %s", report_activity_name(most));
    fputc('\n', to);
    write_costliest(to, &of->places, time_waited);

    fprintf(to, "  Remote accesses: %s, moving %s\n", count_phrase(of->accesses).text,
            bytes_phrase(of->bytes).text);
    write_costliest(to, &of->places, accesses_made);
    if (of->atomic_count > 0)
        fprintf(to, "  Atomics: %s\n", count_phrase(of->atomic_count).text);
    for (size_t i = 0; i < of->note_count; i++)
        fprintf(to, "  %s\n", of->notes[i].text);
}
