/* The few lines that upcrun prints after the job. */
#include "report.h"

#include "text.h"
#include <errno.h>

enum { LINES_SHOWN = 3, TRIP_LINES_SHOWN = 10, DOMAINS_SHOWN = 6 };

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

static uint64_t time_in_round_trips(const place *at)
{
    return place_pays_round_trips(at) ? at->sums[PROFILE_ROUND_TRIP].amount : 0;
}

typedef uint64_t place_cost(const place *at);

/* The costliest of the places that come after `previous`, in order of falling cost and then of
 * position. NULL is before the first, and after the last that has a cost. */
static const place *next_costliest(const place_table *places, place_cost *cost,
                                   const place *previous)
{
    const place *best = NULL;
    for (size_t i = 0; i < places->count; i++) {
        const place *each = &places->list[i];
        bool is_later = !previous || cost(each) < cost(previous) ||
                        (cost(each) == cost(previous) && each > previous);
        if (is_later && cost(each) > (best ? cost(best) : 0))
            best = each;
    }
    return best;
}

static void write_routines(FILE *to, const phrase *routines)
{
    if (*routines->text) {
        fputs(", in ", to);
        text_write_plain(to, routines->text);
    }
}

/* With each one's share of them all. */
static void write_costliest(FILE *to, const place_table *places, place_cost *cost)
{
    uint64_t total = 0;
    for (size_t i = 0; i < places->count; i++)
        total += cost(&places->list[i]);
    const place *at = NULL;
    for (int i = 0; i < LINES_SHOWN && (at = next_costliest(places, cost, at)); i++) {
        fprintf(to, "    %3.0f%%  ", percent(cost(at), total));
        text_write_plain(to, at->name);
        if (cost == time_waited && *at->awaited.text) {
            fputs(", ", to);
            text_write_plain(to, at->awaited.text);
        } else {
            write_routines(to, cost == time_waited ? &at->waits_in : &at->accesses_in);
        }
        fputc('\n', to);
    }
}

static void write_round_trips(FILE *to, const report *of)
{
    const place *at = next_costliest(&of->places, time_in_round_trips, NULL);
    if (!at)
        return;
    fprintf(to, "  Round trips between hosts, each for one element: %s, taking %s in all\n",
            count_phrase(of->round_trips.count).text, time_phrase(of->round_trips.amount).text);
    for (int i = 0; at && i < TRIP_LINES_SHOWN; i++) {
        const profile_sum trips = at->sums[PROFILE_ROUND_TRIP];
        fprintf(to, "    %6s trips  %7s  ", count_phrase(trips.count).text,
                time_phrase(trips.amount).text);
        text_write_plain(to, at->name);
        write_routines(to, &at->accesses_in);
        fputc('\n', to);
        at = next_costliest(&of->places, time_in_round_trips, at);
    }
    if (at)
        fputs("    The page has more lines.\n", to);
    fprintf(to, "    %s\n", of->terms->trip_advice);
}

static void write_atomics(FILE *to, const report *of)
{
    if (of->atomic_count == 0)
        return;
    fprintf(to, "  Atomics: %s", count_phrase(of->atomic_count).text);
    if (of->card_atomics > 0)
        fprintf(to, ", %s of them by the card", count_phrase(of->card_atomics).text);
    fputc('\n', to);
    for (size_t i = 0; i < smaller(of->domain_count, DOMAINS_SHOWN); i++) {
        const domain_names names = report_domain_names(of, of->domains[i]);
        fprintf(to, "    by the %s: %s with %s\n", names.mechanism, names.type, names.ops.text);
    }
    if (of->domain_count > DOMAINS_SHOWN)
        fputs("    The page has more domains.\n", to);
}

void summary_write(FILE *to, const report *of)
{
    fprintf(to, "%s: profile of ", program_invocation_short_name);
    text_write_plain(to, of->program);
    fprintf(to, ": %d %s%s on %d host%s, %s\n", of->ranks, of->terms->rank,
            of->ranks == 1 ? "" : "s", of->hosts, of->hosts == 1 ? "" : "s",
            time_phrase(of->length).text);
    write_round_trips(to, of);

    uint64_t waited = 0;
    unsigned most = 0;
    for (unsigned kind = 0; kind < AWAITED_KINDS; kind++) {
        waited += of->waits[kind].amount;
        most = of->waits[kind].amount > of->waits[most].amount ? kind : most;
    }
    fprintf(to, "  Waiting: %s a %s, ", time_phrase(waited / of->recorded).text, of->terms->rank);
    if (waited / of->recorded > of->length)
        fprintf(to, "summed over its %s", of->terms->threads);
    else
        fprintf(to, "%.0f%% of the run", percent(waited / of->recorded, of->length));
    if (waited > 0)
        fprintf(to, "; most of all: %s", report_activity_name(most));
    fputc('\n', to);
    write_costliest(to, &of->places, time_waited);

    fprintf(to, "  Remote accesses: %s, moving %s\n", count_phrase(of->accesses).text,
            bytes_phrase(of->bytes).text);
    write_costliest(to, &of->places, accesses_made);
    write_atomics(to, of);
    for (size_t i = 0; i < of->note_count; i++)
        fprintf(to, "  %s\n", of->notes[i].text);
}
