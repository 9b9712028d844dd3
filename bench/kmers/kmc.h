/* KMC 3, counting every 21-mer of a FASTQ file, with no cap on the counts. */
#ifndef BENCH_KMERS_KMC_H
#define BENCH_KMERS_KMC_H

#include "figures.h"

/* Returns KMC's result as kmers should print it, for the caller to free. */
char *kmc_report(const char *path);

/* These write no database, so only the total and the distinct k-mers can be checked. */
double kmc_run_seconds(const char *path, kmer_figures wanted);
double kmc_run_peak_bytes(const char *path, kmer_figures wanted);

#endif
