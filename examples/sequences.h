/* The input of kmers and align: FASTA or FASTQ records, from a plain, gzip or bgzip file. htslib
 * does the reading. A file that is anything else, or is cut or damaged, ends the job with a
 * message.
 */
#ifndef SEQUENCES_H
#define SEQUENCES_H

#include <upland/upland.h>

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <htslib/bgzf.h>
#include <htslib/hfile.h>
#include <htslib/hts.h>
#include <htslib/kseq.h>

/* The commonest amino acids whose letters stand for no nucleotide. */
#define PROTEIN_LETTERS "EFLPQ"

/* A place in the text: `skip` bytes into the block at that offset of the file, and those after it.
 * A plain file's blocks have BGZF_MAX_BLOCK_SIZE bytes. */
typedef struct file_position {
    int64_t block, skip;
} file_position;

#define NO_BLOCK INT64_MAX

typedef struct source {
    const char *path;
    BGZF *file;
    htsFormat format;  /* only for messages */
    file_position end; /* reading stops there, unless its block is NO_BLOCK */
    jmp_buf *on_fault; /* if set, a fault jumps there, with no message */
} source;

__attribute__((format(printf, 2, 3))) static _Noreturn void source_fail(const source *from,
                                                                        const char *format, ...)
{
    if (from->on_fault)
        longjmp(*from->on_fault, 1);
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    upl_abort(1, "%s", message);
}

/* How many of `size` bytes to read next, so as to stop at the end. */
static int source_allow(source *from, int size)
{
    BGZF *file = from->file;
    if (from->end.block == NO_BLOCK)
        return size;
    if (bgzf_peek(file) < -1 || file->is_gzip) /* it loads the next block */
        source_fail(from, "%s is damaged, or not all in blocks", from->path);
    if (htell(file->fp) <= from->end.block) {
        int rest = file->block_length - file->block_offset;
        return size < rest ? size : rest;
    }
    size = size < from->end.skip ? size : (int)from->end.skip;
    from->end.skip -= size;
    return size;
}

/* Carriage returns become empty lines, which kseq skips. */
static int read_bytes(source *from, unsigned char *bytes, int size)
{
    BGZF *file = from->file;
    ssize_t count = bgzf_read(file, bytes, (size_t)source_allow(from, size));
    if (count < 0 && herrno(file->fp))
        source_fail(from, "%s: %s", from->path, strerror(herrno(file->fp)));
    if (file->errcode & BGZF_ERR_IO || file->no_eof_block) /* htslib only warns of the second */
        source_fail(from, "%s is truncated: its compressed data stops short", from->path);
    if (count < 0)
        source_fail(from, "%s is damaged or truncated, or has other data after its gzip stream",
                    from->path);
    for (unsigned char *at = bytes; (at = memchr(at, '\r', (size_t)(bytes + count - at)));)
        *at = '\n';
    return (int)count;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
KSEQ_INIT(source *, read_bytes)
#pragma GCC diagnostic pop

/* It must not move while it is open. */
typedef struct sequence_file {
    source from;
    kseq_t *record;   /* the latest, whose letters are `record->seq`; NULL if the file is closed */
    uint64_t records; /* how many have been read */
} sequence_file;

/* The path "-" is standard input. Given a path, htslib would take some for URLs. */
static void sequences_open(sequence_file *self, const char *path)
{
    hts_set_log_level(HTS_LOG_OFF); /* its lines do not name the file */
    *self = (sequence_file){.from = {.path = path, .end.block = NO_BLOCK}};
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    hFILE *stream = descriptor < 0 ? NULL : hdopen(descriptor, "r");
    if (!stream || hts_detect_format(stream, &self->from.format) < 0 ||
        !(self->from.file = bgzf_hopen(stream, "r")))
        upl_abort(1, "%s: %s", path, strerror(errno));
    self->record = kseq_init(&self->from);
}

static void sequences_close(sequence_file *self)
{
    kseq_destroy(self->record);
    self->record = NULL;
    if (bgzf_close(self->from.file) < 0 && !self->from.on_fault)
        upl_abort(1, "%s: %s", self->from.path, strerror(errno));
}

/* For a plain or bgzip file. It replaces `record`. */
static inline void sequences_seek(sequence_file *self, file_position to)
{
    if (bgzf_seek(self->from.file, to.block << 16, SEEK_SET) < 0)
        source_fail(&self->from, "%s: %s", self->from.path, strerror(errno));
    kseq_destroy(self->record);
    self->record = kseq_init(&self->from);
    for (int64_t i = 0; i < to.skip; i++)
        ks_getc(self->record->f);
}

/* For a fault in the latest record. One in the first may show that the file is something else. */
static _Noreturn void sequences_refuse(const sequence_file *self, const char *fault)
{
    const char *path = self->from.path;
    const htsFormat *format = &self->from.format;
    bool is_unpacked = format->compression == no_compression || self->from.file->is_compressed;
    bool may_be_ours = format->format == fasta_format || format->format == fastq_format ||
                       format->format == text_format || format->format == unknown_format;
    if (!is_unpacked && format->compression == gzip)
        source_fail(&self->from, "%s is truncated: its compressed data stops short", path);
    if (self->records == 1 && !(is_unpacked && may_be_ours))
        source_fail(&self->from, "%s is not FASTA or FASTQ, plain or gzip: it is %s; %s", path,
                    hts_format_description(format),
                    format->format == sam || format->format == bam || format->format == cram
                        ? "convert it with samtools fastq"
                        : "unpack or convert it first");
    source_fail(&self->from, "%s is truncated, or not FASTA or FASTQ: record %" PRIu64 " %s", path,
                self->records, fault);
}

/* Of the latest record, for a character that is no letter of a sequence. */
static _Noreturn void sequences_refuse_letter(const sequence_file *self, unsigned char letter)
{
    char fault[80];
    snprintf(fault, sizeof fault, "has '%c' (0x%02x) among its bases",
             isprint(letter) ? letter : '?', letter);
    sequences_refuse(self, fault);
}

/* Whether it is a letter, a gap or a stop. Blanks may stand among these. */
static bool is_residue(unsigned char letter)
{
    return isalpha(letter) || (letter && strchr("-.*", letter));
}

/* htslib has no name for it. It shows by its byte order mark, or a zero byte beside the > or @. */
static _Noreturn void refuse_utf16(const sequence_file *self)
{
    source_fail(&self->from, "%s is UTF-16 or UTF-32 text; convert it to UTF-8 with iconv",
                self->from.path);
}

/* Returns false at the end of the file. kseq would skip whatever is not a record, and take a FASTQ
 * record that lost its qualities for FASTA, so check the header's first character here. */
static bool sequences_read(sequence_file *self)
{
    kseq_t *record = self->record;
    int mark = record->last_char; /* not 0 if kseq has read it already */
    while (!record->last_char && (mark = ks_getc(record->f)) > 0 &&
           strchr(" \t\n\xef\xbb\xbf", mark)) {} /* blanks, and UTF-8's byte order mark */
    if (mark == -1)
        return false;
    self->records++;
    if (mark != '>' && mark != '@') {
        int next = ks_getc(record->f);
        if (mark + next == 0xfe + 0xff || (mark == 0 && (next == '>' || next == '@')))
            refuse_utf16(self);
        sequences_refuse(self, "does not start with > or @");
    }

    record->last_char = mark;
    int length = kseq_read(record);
    bool has_qualities = record->last_char == 0;
    if (record->seq.l > INT32_MAX)
        source_fail(&self->from, "%s: record %" PRIu64 " has over 2^31 bases; split it",
                    self->from.path, self->records);
    if (record->name.l > 0 && record->name.s[0] == '\0')
        refuse_utf16(self);
    if (length < 0 || has_qualities != (mark == '@'))
        sequences_refuse(self, mark == '@' ? "lacks one quality for each base" : "is malformed");
    if (!has_qualities && ks_eof(record->f))
        record->last_char = 0;
    return true;
}

#endif
