/* The result of kmers: how many distinct k-mers were seen once, how many twice, and so on. */
#ifndef KMERS_HISTOGRAM_H
#define KMERS_HISTOGRAM_H

#include "kmers_bins.h"

#include <upland/upland.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

typedef struct histogram_row {
    uint64_t count, kmers;
} histogram_row;

/* Rank 0 gathers rows from all. They come in any order, and a count may come many times. */
typedef struct histogram {
    histogram_row *rows;
    size_t length, capacity;
} histogram;

static void receive_rows(void *context, const upl_mail *mail)
{
    histogram *self = context;
    if (self->length + mail->count > self->capacity) {
        self->capacity = 2 * (self->length + mail->count);
        self->rows = resize(self->rows, self->capacity, sizeof *self->rows);
    }
    memcpy(self->rows + self->length, mail->messages, mail->count * sizeof *self->rows);
    self->length += mail->count;
}

/* Collective: counts and empties every rank's bins. The result is on rank 0. */
static histogram histogram_gather(bin_set *bins)
{
    histogram all = {0};
    upl_mailbox_options options = {
        .handler = receive_rows, .context = &all, .size = sizeof(histogram_row)};
    upl_mailbox mailbox;
    upl_check(upl_mailbox_create(upl_team_world(), &options, &mailbox));

    /* Few k-mers can have a large count, so each of those is a row by itself. */
    enum { LARGE = 1 << 16 };
    static uint64_t small[LARGE];
    for (size_t index = 0, distinct; index < BINS; index++) {
        const kmer_count *counts = bins_take(bins, index, &distinct);
        for (size_t i = 0; i < distinct; i++) {
            histogram_row row = {counts[i].count, 1};
            if (row.count < LARGE)
                small[row.count]++;
            else
                upl_mailbox_send(mailbox, 0, &row, sizeof row);
        }
    }
    for (uint64_t count = 1; count < LARGE; count++) {
        histogram_row row = {count, small[count]};
        if (row.kmers > 0)
            upl_mailbox_send(mailbox, 0, &row, sizeof row);
    }
    upl_mailbox_free(mailbox); /* which waits for all the mail */
    return all;
}

static int compare_rows(const void *a, const void *b)
{
    const histogram_row *first = a, *second = b;
    return (first->count > second->count) - (first->count < second->count);
}

/* From 10 on, counts that no k-mer has are left out. */
static void histogram_print(histogram *self)
{
    if (self->length > 0)
        qsort(self->rows, self->length, sizeof *self->rows, compare_rows);
    const histogram_row *rows = self->rows;
    uint64_t total = 0, distinct = 0, unique = 0, max = 0;
    for (size_t i = 0; i < self->length; i++) {
        total += rows[i].count * rows[i].kmers;
        distinct += rows[i].kmers;
        unique += rows[i].count == 1 ? rows[i].kmers : 0;
        max = rows[i].count;
    }
    printf("total %" PRIu64 "\ndistinct %" PRIu64 "\nunique %" PRIu64 "\nmax %" PRIu64 "\n", total,
           distinct, unique, max);

    printf("\n%6s %12s\n", "count", "k-mers");
    for (uint64_t i = 0, count = 0; i < self->length;) {
        count = count < 9 ? count + 1 : rows[i].count;
        uint64_t kmers = 0;
        for (; i < self->length && rows[i].count == count; i++)
            kmers += rows[i].kmers;
        printf("%6" PRIu64 " %12" PRIu64 "\n", count, kmers);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        upl_abort(1, "cannot write the result: %s", strerror(errno));
}

#endif
