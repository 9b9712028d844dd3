#include "reads.h"

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { READ_LENGTH = 150, BASES_PER_ERROR = 100 };

/* A base is an index into this. Its complement is 3 minus that. */
static const char letters[] = {'A', 'C', 'G', 'T'};

/* SplitMix64. */
static uint64_t random_below(uint64_t *state, uint64_t limit)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (bits ^ bits >> 31) % limit;
}

static char *load_bases(const char *path, size_t *length)
{
    char *bases;
    FILE *from = fopen(path, "r"), *to = open_memstream(&bases, length);
    if (!from || !to)
        err(1, "cannot read %s", path);
    bool in_header = false;
    for (int letter; (letter = getc(from)) != EOF;) {
        in_header = letter == '>' || (in_header && letter != '\n');
        const char *base = memchr(letters, letter, sizeof letters);
        if (base && !in_header)
            putc((int)(base - letters), to);
    }
    fclose(from);
    if (fclose(to) != 0 || *length < READ_LENGTH)
        errx(1, "%s has too few bases, or memory is full", path);
    return bases;
}

void reads_simulate(const char *genome_path, int coverage, const char *reads_path)
{
    size_t length;
    char *genome = load_bases(genome_path, &length);
    FILE *file = fopen(reads_path, "w");
    if (!file)
        err(1, "cannot write %s", reads_path);

    uint64_t seed = 1;
    char read[READ_LENGTH + 1] = "", qualities[READ_LENGTH + 1] = "";
    memset(qualities, '5', READ_LENGTH); /* Phred 20 */
    for (size_t number = 0; number < length * (size_t)coverage / READ_LENGTH; number++) {
        const char *start = genome + random_below(&seed, length - READ_LENGTH + 1);
        bool is_reverse = random_below(&seed, 2);
        for (int i = 0; i < READ_LENGTH; i++) {
            uint64_t base = (uint64_t)(is_reverse ? 3 - start[READ_LENGTH - 1 - i] : start[i]);
            if (random_below(&seed, BASES_PER_ERROR) == 0)
                base += 1 + random_below(&seed, 3);
            read[i] = letters[base % 4];
        }
        fprintf(file, "@read%zu\n%s\n+\n%s\n", number, read, qualities);
    }
    if (ferror(file) || fclose(file) != 0)
        err(1, "cannot write %s", reads_path);
    free(genome);
}
