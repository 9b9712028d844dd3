/* kmers: counts the k-mers of FASTA or FASTQ files, by sending each to its owner's mailbox.
 *
 *     cc -O2 kmers.c -o kmers $(pkg-config --cflags --libs upland htslib)
 *     upcrun ./kmers -k 21 genome.fa.gz
 *
 * A k-mer is a run of k bases. It and its reverse complement are the two strands of the same DNA,
 * so they count as one, under the smaller of their codes: the canonical k-mer. RNA's U is T.
 *
 * Each rank reads its share of the input (kmers_shares.h), and cuts it into super-k-mers: runs of
 * k-mers that have the same owner (kmers_split.h). It mails each to that rank, whose handler puts
 * it in a bin (kmers_bins.h). When all mail is in, each rank counts its own bins, and rank 0
 * gathers the histogram (kmers_histogram.h). */
#define _GNU_SOURCE

#include "kmers_bins.h"
#include "kmers_histogram.h"
#include "kmers_shares.h"
#include "kmers_split.h"
#include "sequences.h"

#include <upland/upland.h>

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* ---- 1. Progress: one counter in global memory ---- */

typedef struct progress {
    upl_domain_u64 atomics;
    upl_ptr millions;  /* of bases, read by all ranks */
    size_t unreported; /* bases that this rank has read since it last added to those */
    struct timespec last;
    bool is_shown;
} progress;

static void progress_start(progress *self)
{
    upl_check(upl_domain_create(UPL_ADD | UPL_GET | UPL_SET, UPL_HINT_DEFAULT, &self->atomics));
    upl_check(upl_alloc_all(1, (upl_layout){sizeof(uint64_t), 0}, &self->millions));
    clock_gettime(CLOCK_MONOTONIC, &self->last);
}

/* Rank 0 shows it on a terminal, once a second has passed. */
static void progress_add(progress *self, size_t bases)
{
    const size_t million = 1000000;
    if ((self->unreported += bases) < million)
        return;
    upl_atomic_add(self->atomics, self->millions, self->unreported / million, UPL_RELAXED);
    self->unreported %= million;

    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    bool is_due = now.tv_sec - self->last.tv_sec > (now.tv_nsec < self->last.tv_nsec);
    if (upl_rank() == 0 && is_due && isatty(STDERR_FILENO)) {
        fprintf(stderr, "\rcounted %" PRIu64 " million bases",
                upl_atomic_get(self->atomics, self->millions, UPL_RELAXED));
        self->last = now;
        self->is_shown = true;
    }
}

/* ---- 2. Mail ---- */

typedef struct counter {
    upl_mailbox mailbox;
    splitter unsent;
    bin_set bins;
    progress progress;
} counter;

/* The handler. It runs only inside this rank's calls on the mailbox, so the bins need no lock. It
 * is given many messages at once, so it can look ahead. */
static void receive_super_kmers(void *bins, const upl_mail *mail)
{
    enum { AHEAD = 12 };
    const super_kmer *messages = mail->messages;
    for (size_t i = 0, count = mail->count; i < count; i++) {
        if (i + AHEAD < count)
            bins_prefetch(bins, messages[i + AHEAD].bin);
        bins_add(bins, messages[i].bin,
                 (super_kmer){messages[i].low, messages[i].high, .copies = 1});
    }
}

/* One send for each: the runtime gathers them into batches. */
static void send_super_kmers(counter *self)
{
    static super_kmer found[BLOCK];
    const uint32_t ranks = (uint32_t)upl_ranks();
    for (size_t i = 0, count = splitter_drain(&self->unsent, found); i < count; i++) {
        uint32_t minimiser = found[i].minimiser;
        super_kmer message = {found[i].low, found[i].high, .bin = minimiser / ranks % BINS};
        upl_mailbox_send(self->mailbox, (int)(minimiser % ranks), &message, sizeof message);
    }
}

static void add_letters(counter *self, const char *letters, size_t count)
{
    for (size_t taken; (taken = splitter_append(&self->unsent, letters, count)) < count;) {
        letters += taken;
        count -= taken;
        send_super_kmers(self);
    }
}

/* Collective: afterwards, all that any rank has read is in its owner's bins. */
static void deliver(counter *self)
{
    send_super_kmers(self);
    upl_mailbox_quiet(self->mailbox);
}

/* ---- 3. Input ---- */

/* For a character that is not a base: whether it stands for an unknown one, or is only a blank. */
static bool is_break(const sequence_file *in, unsigned char letter)
{
    if (!is_residue(letter) && !isblank(letter))
        sequences_refuse_letter(in, letter);
    if (strchr(PROTEIN_LETTERS, toupper(letter)))
        source_fail(&in->from,
                    "%s is not FASTA or FASTQ of DNA or RNA: record %" PRIu64
                    " has '%c', as a protein would",
                    in->from.path, in->records, letter);
    return !isblank(letter);
}

/* A record's letters end with a zero, which breaks it from the next. */
static void add_record(counter *self, const sequence_file *in)
{
    const kstring_t *text = &in->record->seq;
    for (const char *next = text->s, *end = next + text->l; next <= end; next++) {
        size_t bases = strspn(next, BASE_LETTERS);
        add_letters(self, next, bases);
        next += bases;
        if (next == end || is_break(in, (unsigned char)*next))
            add_letters(self, &(char){BREAK}, 1);
        if (*next == 'N' || *next == 'n') /* a gap may have millions */
            next += strspn(next, "Nn") - 1;
    }
    progress_add(&self->progress, text->l);
}

static void read_whole(counter *self, const char *path)
{
    sequence_file in;
    sequences_open(&in, path);
    while (sequences_read(&in))
        add_record(self, &in);
    sequences_close(&in);
}

/* Returns false if the share has a fault, or was cut in the wrong place. */
static bool read_share(counter *self, const input_file *file)
{
    static sequence_file in; /* longjmp may lose changes to a local */
    jmp_buf on_fault;
    sequences_open(&in, file->path);
    in.from.on_fault = &on_fault;
    if (setjmp(on_fault) != 0) {
        sequences_close(&in);
        return false;
    }
    bool must_end_inside = share_select(file, &in, self->unsent.k);
    while (sequences_read(&in))
        add_record(self, &in);
    bool ends_right = !must_end_inside || in.record->qual.l == 0;
    sequences_close(&in);
    return ends_right;
}

/* Collective. If any share fails, all start again with whole files. That gives the right counts, or
 * else a message with the right record's number. Streams come later, as they cannot be read twice.
 */
static bool read_shares(counter *self, const input_file *files, int count)
{
    bool is_good = true;
    for (int i = 0; i < count && is_good; i++)
        is_good = !files[i].is_divided || read_share(self, &files[i]);
    deliver(self);
    if (upl_reduce_u64(is_good, UPL_MIN))
        return true;

    self->unsent.length = 0;
    bins_clear(&self->bins);
    upl_atomic_set(self->progress.atomics, self->progress.millions, 0, UPL_RELAXED);
    upl_barrier();
    return false;
}

/* Collective. */
static void read_files(counter *self, char **paths, int count)
{
    input_file *files = resize(NULL, (size_t)count, sizeof *files);
    for (int i = 0; i < count; i++)
        files[i] = input_assign(paths[i], i);
    bool has_shares = read_shares(self, files, count);
    for (int i = 0; i < count; i++)
        if (!(files[i].is_divided && has_shares) && files[i].reader == upl_rank())
            read_whole(self, files[i].path);
    deliver(self);
    free(files);
}

/* ---- 4. The program ---- */

/* Returns k, or 0 after printing the help. */
static int parse_options(int argc, char **argv)
{
    const char *usage = "usage: kmers [-k 21] FILE...  (FASTA or FASTQ, plain or gzip; - is stdin)";
    long k = 21;
    char *end;
    if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
        return puts(usage), 0;
    for (int option; (option = getopt(argc, argv, ":k:")) != -1;) {
        if (option != 'k')
            upl_abort(2, "%s", usage);
        k = strtol(optarg, &end, 10);
        if (*end || k < 1 || k > MAX_K)
            upl_abort(2, "-k is \"%s\"; it must be a number from 1 to %d", optarg, MAX_K);
    }
    if (optind == argc)
        upl_abort(2, "%s", usage);
    for (int i = optind; i < argc && upl_rank() == 0; i++) /* now, not after hours on the others */
        if (strcmp(argv[i], "-") != 0 && access(argv[i], R_OK) != 0)
            upl_abort(1, "%s: %s", argv[i], strerror(errno));
    return (int)k;
}

int main(int argc, char **argv)
{
    upl_check(upl_init());

    /* Rank 0 goes first, so that only it complains or helps. */
    int k = upl_rank() == 0 ? parse_options(argc, argv) : 0;
    upl_broadcast(&k, sizeof k, 0);
    if (k == 0)
        return 0;
    if (upl_rank() != 0)
        parse_options(argc, argv);

    static counter self;
    self.unsent.k = self.bins.k = (size_t)k;
    progress_start(&self.progress);
    upl_mailbox_options options = {
        .handler = receive_super_kmers, .context = &self.bins, .size = sizeof(super_kmer)};
    upl_check(upl_mailbox_create(upl_team_world(), &options, &self.mailbox));
    read_files(&self, argv + optind, argc - optind);
    upl_mailbox_free(self.mailbox);

    histogram result = histogram_gather(&self.bins);
    if (self.progress.is_shown)
        fputs("\r\033[K", stderr);
    if (upl_rank() == 0)
        histogram_print(&result);
    free(result.rows);
    return 0;
}
