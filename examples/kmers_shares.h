/* Divides the input files among the ranks.
 *
 * A large plain or bgzip file is cut into a share for each rank. Any other file goes whole to one
 * rank: to rank 0, unless all ranks can see it.
 *
 * From the middle of a file, a record's start can only be guessed. But if a share starts right and
 * reads without a fault, it ends where a record ends, so the next share starts right too. */
#ifndef KMERS_SHARES_H
#define KMERS_SHARES_H

#include "sequences.h"

#include <upland/upland.h>

#include <sys/stat.h>

typedef struct input_file {
    const char *path;
    int64_t size;
    bool is_bgzip;
    bool is_divided;
    int reader; /* the rank that reads it, unless it is divided */
} input_file;

/* Enough to tell that two ranks mean the same file by a path. */
typedef struct fingerprint {
    int64_t size, seconds, nanoseconds;
    unsigned char head[1024];
} fingerprint;

/* Its size is 0 unless the path is a regular file that can be read. */
static fingerprint fingerprint_of(const char *path)
{
    fingerprint found = {0};
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return found;
    int file = open(path, O_RDONLY);
    if (file < 0)
        return found;
    if (pread(file, found.head, sizeof found.head, 0) > 0) {
        found.size = status.st_size;
        found.seconds = status.st_mtim.tv_sec;
        found.nanoseconds = status.st_mtim.tv_nsec;
    }
    close(file);
    return found;
}

enum { BGZIP_HEADER = 16 };

/* A gzip header whose only extra field, BC, gives the block's length. */
static bool is_bgzip_header(const unsigned char *bytes)
{
    return memcmp(bytes, "\x1f\x8b\x08\x04", 4) == 0 && memcmp(bytes + 10, "\6\0BC\2\0", 6) == 0;
}

/* Collective. `number` is the file's place among the inputs. */
static input_file input_assign(const char *path, int number)
{
    fingerprint own = fingerprint_of(path), first = own;
    upl_broadcast(&first, sizeof first, 0);
    bool is_same = own.size > 0 && memcmp(&own, &first, sizeof own) == 0;
    input_file file = {.path = path, .size = own.size, .is_bgzip = is_bgzip_header(own.head)};
    if (upl_reduce_u64(is_same, UPL_MIN)) {
        bool can_seek = file.is_bgzip || memcmp(own.head, "\x1f\x8b", 2) != 0;
        file.is_divided =
            can_seek && upl_ranks() > 1 && file.size / upl_ranks() >= BGZF_MAX_BLOCK_SIZE;
        file.reader = number % upl_ranks();
    }
    return file;
}

/* The offset of a block near the start of a rank's share, or of the file's end. */
static int64_t find_block(const input_file *file, const sequence_file *in, int rank)
{
    int64_t offset = file->size / upl_ranks() * rank;
    if (!file->is_bgzip)
        return offset - offset % BGZF_MAX_BLOCK_SIZE;
    hFILE *stream = in->from.file->fp;
    if (hseek(stream, offset, SEEK_SET) < 0)
        source_fail(&in->from, "%s: %s", file->path, strerror(errno));
    for (unsigned char bytes[BGZIP_HEADER];
         hpeek(stream, bytes, sizeof bytes) == sizeof bytes && !is_bgzip_header(bytes); offset++)
        hgetc(stream);
    return offset + BGZIP_HEADER > file->size ? file->size : offset;
}

/* Where one share ends and the next starts: always at the start of a line. Inside a FASTA record,
 * the first share also takes that line's first k - 1 letters, so each k-mer is in just one. */
typedef struct cut {
    file_position line;
    bool is_inside;
} cut;

static const cut no_cut = {.line.block = NO_BLOCK};

static bool starts_with_letters(const kstring_t *line, size_t count)
{
    size_t letters = 0;
    while (letters < count && isalpha((unsigned char)line->s[letters]))
        letters++;
    return letters == count;
}

/* Reads lines from the block's second on, until one suits. */
static cut cut_after(sequence_file *in, int64_t block, bool is_fastq, size_t k)
{
    /* In FASTQ, qualities may start with @ too, but then no + comes two lines later. */
    struct {
        char mark;
        int64_t skip;
    } previous = {0}, before = {0};
    sequences_seek(in, (file_position){block, 0});
    kstring_t *line = &in->record->seq;
    for (int64_t skip = 0; ks_getuntil(in->record->f, '\n', line, NULL) >= 0;
         skip += (int64_t)line->l + 1) {
        if (skip == 0 || line->l == 0)
            continue;
        char mark = line->s[0];
        if (is_fastq && before.mark == '@' && previous.mark != '@' && mark == '+')
            return (cut){{block, before.skip}, false};
        if (!is_fastq && (mark == '>' || starts_with_letters(line, k)))
            return (cut){{block, skip}, mark != '>'};
        before = previous;
        previous.mark = mark;
        previous.skip = skip;
    }
    return no_cut;
}

static cut cut_before(const input_file *file, sequence_file *in, int rank, bool is_fastq, size_t k)
{
    if (rank == 0)
        return (cut){0};
    int64_t block = rank < upl_ranks() ? find_block(file, in, rank) : file->size;
    return block < file->size ? cut_after(in, block, is_fastq, k) : no_cut;
}

/* Confines a file that was just opened to this rank's share. Returns whether the share must end
 * inside a FASTA record. */
static bool share_select(const input_file *file, sequence_file *in, size_t k)
{
    bool is_fastq = ks_getc(in->record->f) == '@';
    cut start = cut_before(file, in, upl_rank(), is_fastq, k);
    if (start.line.block == NO_BLOCK) {
        in->from.end = (file_position){0};
        sequences_seek(in, in->from.end);
        return false;
    }
    cut end = cut_before(file, in, upl_rank() + 1, is_fastq, k);
    in->from.end = end.line;
    in->from.end.skip += end.is_inside ? (int64_t)k - 1 : 0;

    /* The newline before the letters ends a header with no name. */
    start.line.skip -= start.is_inside;
    sequences_seek(in, start.line);
    in->record->last_char = start.is_inside ? '>' : 0;
    return end.is_inside;
}

#endif
