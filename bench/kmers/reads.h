/* Simulated sequencing. The same genome always gives the same reads. */
#ifndef BENCH_KMERS_READS_H
#define BENCH_KMERS_READS_H

/* Writes FASTQ that covers a plain FASTA file's sequence `coverage` times. Each read is 150 bases
 * from a random place on either strand, and each base is wrong with a chance of 1%. */
void reads_simulate(const char *genome_path, int coverage, const char *reads_path);

#endif
