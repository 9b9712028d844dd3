/* The page: page.html, then the profile as a script's constant, then page.js, which draws it. Lists
 * there may end with a comma. */
#include "report.h"
#include "text.h"

#include <inttypes.h>

#define EMBED(label, file)                                                                         \
    __asm__(".pushsection .rodata\n" #label ": .incbin \"" PAGE_FOLDER "/" file "\"\n"             \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char(label)[] __attribute__((visibility("hidden")))

EMBED(page_markup, "page.html");
EMBED(page_script, "page.js");

static void write_text(FILE *to, const char *key, const char *text)
{
    fprintf(to, "%s:", key);
    text_write_json(to, text);
    fputc(',', to);
}

static void write_number(FILE *to, const char *key, uint64_t number)
{
    fprintf(to, "%s:%" PRIu64 ",", key, number);
}

static void write_numbers(FILE *to, const char *key, const uint64_t *numbers, size_t count)
{
    fprintf(to, "%s:[", key);
    for (size_t i = 0; i < count; i++)
        fprintf(to, "%" PRIu64 ",", numbers[i]);
    fputs("],", to);
}

static void write_sums(FILE *to, const profile_sum *sums, size_t count)
{
    fputc('[', to);
    for (size_t i = 0; i < count; i++)
        fprintf(to, "[%" PRIu64 ",%" PRIu64 "],", sums[i].count, sums[i].amount);
    fputs("],", to);
}

static void write_totals(FILE *to, const report *of)
{
    write_text(to, "program", of->program);
    write_text(to, "rankTerm", of->terms->rank);
    write_text(to, "threadsTerm", of->terms->threads);
    write_text(to, "beginning", of->terms->beginning);
    write_text(to, "tripAdvice", of->terms->trip_advice);
    write_number(to, "hasFixedDomains", of->terms->has_fixed_domains);
    write_number(to, "rankCount", (uint64_t)of->ranks);
    write_number(to, "hostCount", (uint64_t)of->hosts);
    write_number(to, "length", of->length);
    write_number(to, "accesses", of->accesses);
    write_number(to, "bytes", of->bytes);
    write_number(to, "roundTrips", of->round_trips.count);
    write_number(to, "roundTripTime", of->round_trips.amount);
    write_number(to, "cardAtomics", of->card_atomics);
    write_number(to, "heldBack", of->held_back);
    write_number(to, "waitKinds", AWAITED_KINDS);
    fputs("\nactivities:[", to);
    for (unsigned i = 0; i < PROFILE_ACTIVITIES; i++)
        fprintf(to, "\"%s\",", report_activity_name(i));
    fputs("],\nnotes:[", to);
    for (size_t i = 0; i < of->note_count; i++) {
        text_write_json(to, of->notes[i].text);
        fputc(',', to);
    }
    fputs("],\n", to);
}

static void write_ranks_and_threads(FILE *to, const report *of)
{
    fputs("ranks:[\n", to);
    for (const rank_report *each = of->by_rank; each < of->by_rank + of->recorded; each++) {
        fprintf(to, "{rank:%d,", each->rank);
        write_text(to, "host", each->host_name);
        write_numbers(to, "waits", each->waits, AWAITED_KINDS);
        fputs("},\n", to);
    }
    fputs("],\nthreads:[\n", to);
    for (size_t i = 0; i < of->thread_count; i++) {
        fprintf(to, "{rank:%d,", of->threads[i].rank);
        write_text(to, "name", of->threads[i].name);
        write_number(to, "waited", of->threads[i].waited);
        write_number(to, "accesses", of->threads[i].accesses);
        fputs("},\n", to);
    }
    fputs("],\n", to);
}

static void write_places(FILE *to, const place_table *places)
{
    fputs("lines:[\n", to);
    for (size_t i = 0; i < places->count; i++) {
        const place *each = &places->list[i];
        fputc('{', to);
        write_text(to, "name", each->name);
        write_text(to, "within", each->function ? each->function : "");
        write_text(to, "source", place_source(each).text);
        write_text(to, "awaited", each->awaited.text);
        write_text(to, "waitsIn", each->waits_in.text);
        write_text(to, "accessesIn", each->accesses_in.text);
        write_number(to, "samples", each->samples);
        write_number(to, "paysRoundTrips", place_pays_round_trips(each));
        fputs("sums:", to);
        write_sums(to, each->sums, PROFILE_ACTIVITIES);
        fputs("},\n", to);
    }
    fputs("],\n", to);
}

static void write_traffic(FILE *to, const report *of)
{
    unsigned shift = profile_group_shift(of->ranks);
    size_t groups = ((size_t)(of->ranks - 1) >> shift) + 1;
    write_number(to, "groupSize", UINT64_C(1) << shift);
    fputs("traffic:[\n", to);
    for (size_t row = 0; row < groups; row++) {
        write_sums(to, of->traffic[row], groups);
        fputc('\n', to);
    }
    fputs("],\n", to);
}

static void write_atomics(FILE *to, const report *of)
{
    fputs("atomics:[\n", to);
    for (unsigned type = 0; type < TYPE_TABLE_SIZE; type++) {
        for (unsigned bit = 0; bit < PROFILE_OPS; bit++) {
            const upl_op op = (upl_op)(1U << bit);
            if (of->atomics[type][bit] > 0 && type_find((upl_type)type) && op_find(op))
                fprintf(to, "{type:\"%s\",op:\"%s\",count:%" PRIu64 "},\n",
                        terms_type(of->terms, (upl_type)type), terms_op(of->terms, op),
                        of->atomics[type][bit]);
        }
    }
    fputs("],\n", to);
}

static void write_domains(FILE *to, const report *of)
{
    fputs("domains:[\n", to);
    for (size_t i = 0; i < of->domain_count; i++) {
        const domain_names names = report_domain_names(of, of->domains[i]);
        fprintf(to, "{type:\"%s\",ops:\"%s\",mechanism:\"%s\"},\n", names.type, names.ops.text,
                names.mechanism);
    }
    fputs("],\n", to);
}

static void write_fullness(FILE *to, const char *key, const profile_fullness *fullness)
{
    fprintf(to, "%s:{", key);
    write_numbers(to, "tenths", fullness->tenths, PROFILE_TENTHS);
    write_number(to, "used", fullness->used);
    write_number(to, "capacity", fullness->capacity);
    fputs("},\n", to);
}

static void write_lazy(FILE *to, const upl_lazy_counters *lazy)
{
    fputs("lazy:{", to);
    write_number(to, "entries", lazy->entries);
    write_number(to, "claims", lazy->claims);
    write_number(to, "lost_claims", lazy->lost_claims);
    write_number(to, "duplicates_dropped", lazy->duplicates_dropped);
    write_number(to, "frames_dropped", lazy->frames_dropped);
    write_number(to, "frames_squeezed", lazy->frames_squeezed);
    write_number(to, "sparks_made", lazy->sparks_made);
    write_number(to, "sparks_run", lazy->sparks_run);
    write_number(to, "sparks_discarded", lazy->sparks_discarded);
    fputs("},\n", to);
}

void page_write(FILE *to, const report *of)
{
    fprintf(to, PAGE_OPENING "%s<script>\n\"use strict\";\nconst profile = {\n", page_markup);
    write_totals(to, of);
    write_ranks_and_threads(to, of);
    write_places(to, &of->places);
    write_traffic(to, of);
    write_atomics(to, of);
    write_domains(to, of);
    write_fullness(to, "queues", &of->queues);
    write_fullness(to, "batches", &of->batches);
    write_lazy(to, &of->lazy);
    fprintf(to, "};\n%s</script>\n", page_script);
}
