/* Counting the 21-mers of the genome that BENCH_GENOME names, a gzipped FASTA file. Every run is a
 * whole process, and its figures must equal those of jellyfish.
 *
 * `input` is one of the files below, which are made on first use. */
#ifndef BENCH_KMERS_GENOME_H
#define BENCH_KMERS_GENOME_H

#define GENOME_PLAIN "genome.fa"
#define GENOME_GZIP "genome.fa.gz"
#define GENOME_TEN "ten-genomes.fa"

double kmers_seconds(const char *input);
double kmers_profiled_seconds(const char *input); /* with upcrun's writing of the page */
double kmers_peak_bytes(const char *input);
double jellyfish_seconds(const char *input);

/* On the plain file, less the time on an empty one. `launcher` is the words before kmers. */
double kmers_counting_seconds(const char *launcher);

/* 80 bytes for each distinct k-mer, and 100 MB. */
double kmers_allowed_bytes(const char *input);

#endif
