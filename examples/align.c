/* align: the edit distance of two sequences, by a memo table of tiles.
 *
 *     cc -O2 align.c -o align $(pkg-config --cflags --libs upland htslib)
 *     ./align a.fa b.fa.gz                    on this host's cores
 *     upcrun -N 4 ./align a.fa b.fa.gz        on four hosts
 *
 * Entry (i, j) of a matrix is the distance between the first i letters of A and the first j of B.
 * It follows from the entries above, to the left, and diagonally between. A lazy cell for each
 * entry would cost more than the entry, so a cell stands for a tile of them. Its function demands
 * the tiles above and to the left, and keeps only its own edges. Nothing here says who does what.
 */
#define _GNU_SOURCE

#include "sequences.h"

#include <upland/upland.h>

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- 1. Tiles ---- */

enum { TILE = 512 }; /* entries along a side */

typedef struct sequence {
    char *letters;
    uint32_t length;
} sequence;

typedef struct matrix {
    sequence a, b;
    uint32_t rows, columns; /* of tiles */
} matrix;

/* A tile's last row and last column. Each begins with the entry before the tile's first. */
typedef struct edges {
    uint32_t bottom[TILE + 1];
    uint32_t right[TILE + 1];
} edges;

static uint32_t least(uint32_t x, uint32_t y)
{
    return x < y ? x : y;
}

/* Turns one row of entries into the next, which begins with `left` and is for `letter` of A. */
static void advance(uint32_t *row, uint32_t left, char letter, const char *b, uint32_t width)
{
    uint32_t diagonal = row[0];
    row[0] = left;
    for (uint32_t j = 1; j <= width; j++) {
        uint32_t above = row[j];
        row[j] = left = least(left + 1, least(above + 1, diagonal + (letter != b[j - 1])));
        diagonal = above;
    }
}

static upl_status compute_tile(upl_memo *tiles, size_t index, void *result, void *context)
{
    const matrix *m = context;
    uint32_t top = (uint32_t)(index / m->columns) * TILE,
             side = (uint32_t)(index % m->columns) * TILE;

    /* Where there is no neighbour, the distance from an empty sequence is the other's length. */
    edges left, above, *own = result;
    for (uint32_t i = 0; i <= TILE; i++) {
        left.right[i] = top + i;
        above.bottom[i] = side + i;
    }
    upl_status status = side > 0 ? upl_memo_get(tiles, index - 1, &left, sizeof left) : UPL_OK;
    if (status == UPL_OK && top > 0)
        status = upl_memo_get(tiles, index - m->columns, &above, sizeof above);
    if (status != UPL_OK)
        return status;

    uint32_t height = least(TILE, m->a.length - top), width = least(TILE, m->b.length - side);
    memcpy(own->bottom, above.bottom, sizeof own->bottom);
    own->right[0] = own->bottom[width];
    for (uint32_t i = 1; i <= height; i++) {
        advance(own->bottom, left.right[i], m->a.letters[top + i - 1], m->b.letters + side, width);
        own->right[i] = own->bottom[width];
    }
    return UPL_OK;
}

static uint32_t distance(sequence a, sequence b)
{
    if (a.length == 0 || b.length == 0)
        return a.length + b.length;
    matrix m = {a, b, (a.length + TILE - 1) / TILE, (b.length + TILE - 1) / TILE};
    size_t count = (size_t)m.rows * m.columns;
    upl_memo *tiles;
    upl_memo_options options = {.result_size = sizeof(edges), .context = &m, .name = "tiles"};
    if ((upl_ranks() > 1 ? upl_memo_create_all : upl_memo_create)(count, compute_tile, &options,
                                                                  &tiles) != UPL_OK)
        upl_abort(1, "sequences of %" PRIu32 " and %" PRIu32 " letters are too long: %s", a.length,
                  b.length, upl_error_message());

    /* A row's last tile needs the whole row. The pool takes this rank's share of the rows, from the
     * top. So does this thread in a job; alone, it works through the columns, by demanding the last
     * tile. */
    size_t first = (size_t)upl_rank() + 1, step = (size_t)upl_ranks();
    for (size_t row = first; row <= m.rows; row += step)
        upl_memo_spark(tiles, row * m.columns - 1);
    edges last;
    for (size_t row = first; step > 1 && row <= m.rows; row += step)
        upl_check(upl_memo_get(tiles, row * m.columns - 1, &last, sizeof last));
    upl_check(upl_memo_get(tiles, count - 1, &last, sizeof last));
    upl_memo_destroy(tiles);
    return last.bottom[(b.length - 1) % TILE + 1];
}

/* ---- 2. Input, on rank 0 ---- */

/* Takes the record's letters, in upper case and without blanks. RNA's U is T, but in a protein it
 * is an amino acid of its own. */
static sequence take_letters(const sequence_file *in)
{
    kstring_t *text = &in->record->seq;
    sequence taken = {text->s, 0};
    for (size_t i = 0; i < text->l; i++) {
        unsigned char letter = (unsigned char)text->s[i];
        if (is_residue(letter))
            taken.letters[taken.length++] = (char)toupper(letter);
        else if (!isblank(letter))
            sequences_refuse_letter(in, letter);
    }
    taken.letters[taken.length] = '\0';
    ks_initialize(text);

    if (!strpbrk(taken.letters, PROTEIN_LETTERS))
        for (char *at = taken.letters; (at = strchr(at, 'U'));)
            *at = 'T';
    return taken;
}

/* Reads the whole file, since it may be at its end that damage shows. */
static sequence read_sequence(const char *path)
{
    sequence_file in;
    sequences_open(&in, path);
    if (!sequences_read(&in))
        upl_abort(1, "%s is not FASTA or FASTQ: it is empty", path);
    sequence first = take_letters(&in);
    while (sequences_read(&in)) {}
    if (in.records > 1)
        warnx("%s has more than one record; using the first", path);
    sequences_close(&in);
    return first;
}

/* ---- 3. The program ---- */

/* Collective: every rank gets a copy of the file's sequence. */
static sequence load(const char *path)
{
    sequence own = upl_rank() == 0 ? read_sequence(path) : (sequence){0};
    upl_ptr letters;
    upl_broadcast(&own.length, sizeof own.length, 0);
    upl_check(upl_alloc_all(own.length, (upl_layout){1, 0}, &letters));
    if (upl_rank() == 0)
        upl_put(letters, own.letters, own.length);
    else if (!(own.letters = malloc((size_t)own.length + 1)))
        upl_abort(1, "no memory for the sequence of %s", path);
    upl_barrier();
    upl_get(own.letters, letters, own.length);
    upl_free_all(letters);
    return own;
}

int main(int argc, char **argv)
{
    upl_check(upl_init());
    const char *usage = "usage: align A.fa B.fa  (FASTA or FASTQ, plain or gzip; - is stdin)";
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
        return upl_rank() == 0 && puts(usage) < 0;
    if (argc != 3)
        upl_abort(2, "%s", usage);

    sequence a = load(argv[1]), b = load(argv[2]);
    uint32_t found = distance(a, b);
    if (upl_rank() == 0 && (printf("distance %" PRIu32 "\n", found) < 0 || fflush(stdout) != 0))
        upl_abort(1, "cannot write the result: %s", strerror(errno));
    free(a.letters);
    free(b.letters);
    return 0;
}
