/* Counting the 21-mers of the genome that BENCH_GENOME names, a gzipped FASTA file, and of reads
 * simulated from it. Every run is a whole process, and its figures must equal jellyfish's, or for
 * the reads KMC's. When the reads are made, the whole histograms are compared too.
 *
 * `input` is one of the files below, which are made on first use. */
#ifndef BENCH_KMERS_GENOME_H
#define BENCH_KMERS_GENOME_H

#define GENOME_PLAIN "genome.fa"
#define GENOME_GZIP "genome.fa.gz"
#define GENOME_TEN "ten-genomes.fa"
#define GENOME_READS "reads.fq" /* 30x */

double kmers_seconds(const char *input);
double kmers_profiled_seconds(const char *input); /* with upcrun's writing of the page */
double kmers_peak_bytes(const char *input);
double jellyfish_seconds(const char *input);
double kmc_seconds(const char *input);
double kmc_peak_bytes(const char *input);

/* Two ranks, less their time on an empty file. */
double kmers_one_host_seconds(const char *input);
double kmers_two_hosts_seconds(const char *input);

/* 80 bytes for each distinct k-mer, and 100 MB. */
double kmers_allowed_bytes(const char *input);

#endif
