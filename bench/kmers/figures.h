/* What every counter of k-mers says of an input, in one form or another. */
#ifndef BENCH_KMERS_FIGURES_H
#define BENCH_KMERS_FIGURES_H

#include <err.h>
#include <stdlib.h>
#include <string.h>

typedef struct kmer_figures {
    long total, distinct, unique, max;
} kmer_figures;

/* Reads the number after a name, as in kmers' "total 12" or jellyfish's "Total: 12". */
static inline long figure_named(const char *text, const char *name)
{
    const char *line = strcasestr(text, name);
    const char *digits = line ? strpbrk(line, "0123456789") : NULL;
    if (!digits)
        errx(1, "no '%s' in:\n%s", name, text);
    return strtol(digits, NULL, 10);
}

#endif
