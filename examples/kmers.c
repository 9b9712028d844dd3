/* kmers: counts the k-mers of FASTA or FASTQ files, in a hash table that lives in global memory.
 *
 *     cc -O2 kmers.c -o kmers $(pkg-config --cflags --libs upland htslib)
 *     upcrun ./kmers -k 21 genome.fa.gz
 *
 * A k-mer is a run of k bases. It and its reverse complement are the two strands of the same DNA,
 * so they count as one, under the smaller of their codes: the canonical k-mer. RNA's U is T.
 *
 * The work goes in rounds. While rank 0 reads the next round's bases into global memory, the others
 * claim pieces of this round's, and add each k-mer to the table with atomic operations. Between
 * rounds the table grows if it must. Read the four parts in order: table, counting, input, main. */
#define _GNU_SOURCE

#include "sequences.h"

#include <upland/upland.h>

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_K = 31 }; /* two bits a base, in 64 bits */

/* ---- 1. The table: open addressing, spread over all ranks ---- */

typedef struct slot {
    uint64_t key;     /* a k-mer's code plus 1, or 0 while the slot is empty */
    uint64_t repeats; /* its count less 1, so that the first sighting only sets the key */
} slot;

/* Slots are dealt to the ranks in blocks, so a probe's next slot is nearly always close by. */
static const upl_layout slot_layout = {sizeof(slot), 4096};

/* A key on its way into the table. */
typedef struct item {
    slot entry;
    uint64_t probes; /* how many slots it has found taken by others */
} item;

enum { BATCH = 4096 };

typedef struct table {
    upl_ptr slots;
    unsigned bits;          /* there are 2^bits slots */
    upl_domain_u64 atomics; /* every access between two barriers goes through it */
    uint64_t claimed;       /* how many slots this rank was the first to use */
    item waiting[BATCH];
    size_t waiting_count;
} table;

static uint64_t home_of(const table *t, uint64_t key)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = key * odd;
    return (hash ^ hash >> 32) * odd >> (64 - t->bits);
}

static inline upl_ptr slot_for(const table *t, const item *it)
{
    uint64_t index = (home_of(t, it->entry.key) + it->probes) & ((UINT64_C(1) << t->bits) - 1);
    return upl_ptr_add(t->slots, (ptrdiff_t)index, slot_layout);
}

/* Tries one slot for each waiting item. Those that find another key there wait on.
 *
 * A compare-and-swap from 0 to the key either claims a slot or says whose it is. One at a time,
 * each would wait for a cache miss or a message. So start a whole batch without blocking, and wait
 * once. */
static void table_probe(table *t)
{
    static uint64_t found[BATCH];
    size_t count = t->waiting_count, unplaced = 0;
    for (size_t i = 0; i < count; i++) {
        const item *it = &t->waiting[i];
        upl_atomic_cswap_nbi(t->atomics, slot_for(t, it), 0, it->entry.key, &found[i], UPL_RELAXED);
    }
    upl_sync_pending();

    for (size_t i = 0; i < count; i++) {
        const item *it = &t->waiting[i];
        if (found[i] != 0 && found[i] != it->entry.key) {
            t->waiting[unplaced++] = (item){it->entry, it->probes + 1};
            continue;
        }
        t->claimed += found[i] == 0;
        uint64_t repeats = it->entry.repeats + (found[i] != 0);
        if (repeats > 0) {
            upl_ptr tally = upl_ptr_add_bytes(slot_for(t, it), offsetof(slot, repeats));
            upl_atomic_add(t->atomics, tally, repeats, UPL_RELAXED);
        }
    }
    t->waiting_count = unplaced;
}

/* Merges the entry into its key's slot, by the next table_flush. */
static inline void table_add(table *t, slot entry)
{
    t->waiting[t->waiting_count++] = (item){entry, 0};
    while (t->waiting_count == BATCH)
        table_probe(t);
}

static void table_flush(table *t)
{
    while (t->waiting_count > 0)
        table_probe(t);
}

/* This rank's own slots, as a plain C array. */
static const slot *own_slots(const table *t, size_t *count)
{
    *count = t->bits ? upl_layout_count(slot_layout, (size_t)1 << t->bits, upl_rank()) : 0;
    return upl_local(upl_ptr_part(t->slots, upl_rank()));
}

/* Collective: makes sure that `more` new keys would leave the table at most three quarters full.
 * To grow it, every rank moves the keys that it owns into a larger one. */
static void table_reserve(table *t, uint64_t more)
{
    uint64_t needed = upl_reduce_u64(t->claimed, UPL_ADD) + more; /* also a barrier */
    unsigned bits = t->bits;
    while ((UINT64_C(1) << bits) / 4 * 3 < needed)
        bits++;
    if (bits == t->bits)
        return;

    size_t count;
    const slot *mine = own_slots(t, &count);
    upl_ptr old = t->slots;
    upl_check(upl_alloc_all((size_t)1 << bits, slot_layout, &t->slots));
    t->bits = bits;
    t->claimed = 0;
    for (size_t i = 0; i < count; i++)
        if (mine[i].key != 0)
            table_add(t, mine[i]);
    table_flush(t);
    upl_free_all(old);
}

/* Collective: each rank sums up its own slots, and reductions combine the sums. */
static void table_report(const table *t)
{
    enum { ROWS = 10 }; /* the last is for that count and more */
    uint64_t histogram[ROWS + 1] = {0}, total = 0, distinct = 0, max = 0;
    size_t count;
    const slot *mine = own_slots(t, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t seen = (mine[i].key != 0) + mine[i].repeats;
        histogram[seen < ROWS ? seen : ROWS]++;
        total += seen;
        max = seen > max ? seen : max;
    }

    total = upl_reduce_u64(total, UPL_ADD);
    max = upl_reduce_u64(max, UPL_MAX);
    for (int row = 1; row <= ROWS; row++) {
        histogram[row] = upl_reduce_u64(histogram[row], UPL_ADD);
        distinct += histogram[row];
    }
    if (upl_rank() != 0)
        return;

    printf("total %" PRIu64 "\ndistinct %" PRIu64 "\nunique %" PRIu64 "\nmax %" PRIu64 "\n", total,
           distinct, histogram[1], max);
    printf("\n%6s %12s\n", "count", "k-mers");
    for (int row = 1; row <= ROWS && (uint64_t)row <= max; row++)
        printf("%*d%s %12" PRIu64 "\n", row < ROWS ? 6 : 5, row, row < ROWS ? "" : "+",
               histogram[row]);
    if (fflush(stdout) != 0 || ferror(stdout))
        upl_abort(1, "cannot write the result: %s", strerror(errno));
}

/* ---- 2. Counting ---- */

/* A base's complement is T minus the base. No k-mer spans a BREAK. */
enum { A, C, G, T, BREAK };

/* A round's bases are cut into pieces. Each piece begins with the last k - 1 bases of the one
 * before it, so that every k-mer ends in exactly one piece. */
enum { PIECES = 256 };

typedef struct piece {
    uint32_t length;
    uint8_t bases[BATCH];
} piece;

static const upl_layout piece_layout = {sizeof(piece), 1};

static void count_piece(table *t, const piece *p, int k)
{
    uint64_t forward = 0, reverse = 0, mask = (UINT64_C(1) << 2 * k) - 1;
    int run = 0;
    for (size_t i = 0; i < p->length; i++) {
        uint64_t base = p->bases[i] & T;
        forward = (forward << 2 | base) & mask;
        reverse = reverse >> 2 | (T - base) << 2 * (k - 1);
        run = p->bases[i] == BREAK ? 0 : run + 1;
        if (run >= k)
            table_add(t, (slot){(forward < reverse ? forward : reverse) + 1, 0});
    }
}

/* One round's input. */
typedef struct feed {
    upl_ptr pieces;
    upl_ptr taken;  /* a counter that hands them out, so a rank that is late or slow takes fewer */
    uint64_t count; /* how many were filled */
} feed;

static void count_round(table *t, const feed *r, int k)
{
    static piece copy;
    for (uint64_t i; (i = upl_atomic_fetch_inc(t->atomics, r->taken, UPL_RELAXED)) < r->count;) {
        upl_get(&copy, upl_ptr_add(r->pieces, (ptrdiff_t)i, piece_layout), sizeof copy);
        count_piece(t, &copy, k);
    }
    table_flush(t);
}

/* ---- 3. Input: plain C, on rank 0 ---- */

typedef struct reader {
    char **paths; /* those not yet opened, up to a NULL */
    sequence_file in;
    size_t used; /* of the record's letters; the terminator is the last */
    piece previous;
} reader;

/* Returns false at the end of the last file. */
static bool next_record(reader *r)
{
    while (!r->in.record || !sequences_read(&r->in)) {
        if (r->in.record)
            sequences_close(&r->in);
        if (!*r->paths)
            return false;
        sequences_open(&r->in, *r->paths++);
    }
    r->used = 0;
    return true;
}

/* For a character that is not a base: whether it stands for an unknown one, or is only a blank. */
static bool is_break(const sequence_file *in, unsigned char letter)
{
    if (!is_residue(letter) && !isblank(letter))
        sequences_refuse_letter(in, letter);
    if (strchr(PROTEIN_LETTERS, toupper(letter)))
        upl_abort(1,
                  "%s is not FASTA or FASTQ of DNA or RNA: record %" PRIu64
                  " has '%c', as a protein would",
                  in->from.path, in->records, letter);
    return !isblank(letter);
}

/* Appends letters of the current record to the piece, and after its last one a BREAK. */
static void append_bases(reader *r, piece *p)
{
    static const uint8_t bases[256] = {
        ['A'] = A + 1, ['C'] = C + 1,     ['G'] = G + 1, ['T'] = T + 1,
        ['U'] = T + 1, ['N'] = BREAK + 1, ['a'] = A + 1, ['c'] = C + 1,
        ['g'] = G + 1, ['t'] = T + 1,     ['u'] = T + 1, ['n'] = BREAK + 1};
    const kstring_t letters = r->in.record->seq;
    size_t used = r->used;
    uint32_t length = p->length;
    for (; used <= letters.l && length < BATCH; used++) {
        unsigned char letter = (unsigned char)letters.s[used];
        if (bases[letter])
            p->bases[length++] = (uint8_t)(bases[letter] - 1);
        else if (used == letters.l || is_break(&r->in, letter))
            p->bases[length++] = BREAK;
    }
    r->used = used;
    p->length = length;
}

/* Turns the previous piece into the next. Returns false if there are no more bases. */
static bool next_piece(reader *r, piece *p, int k)
{
    uint32_t overlap = p->length < (uint32_t)k ? p->length : (uint32_t)k - 1;
    memmove(p->bases, p->bases + p->length - overlap, overlap);
    p->length = overlap;
    while (p->length < BATCH &&
           ((r->in.record && r->used <= r->in.record->seq.l) || next_record(r)))
        append_bases(r, p);
    return p->length > overlap;
}

static void fill_round(reader *r, feed *next, int k)
{
    upl_put_u64(next->taken, 0, UPL_RELAXED);
    for (next->count = 0; next->count < PIECES && next_piece(r, &r->previous, k); next->count++)
        upl_put(upl_ptr_add(next->pieces, (ptrdiff_t)next->count, piece_layout), &r->previous,
                sizeof(piece));
}

/* ---- 4. The program ---- */

/* On a terminal, once a second has passed. With `pieces` 0, erases what it showed. */
static void show_progress(uint64_t pieces, int k)
{
    static struct timespec last;
    static bool shown;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (last.tv_sec == 0)
        last = now;
    bool due = now.tv_sec - last.tv_sec > (now.tv_nsec < last.tv_nsec);
    if (pieces > 0 && due && isatty(STDERR_FILENO)) {
        fprintf(stderr, "\rcounted %" PRIu64 " million bases",
                pieces * (uint64_t)(BATCH - k + 1) / 1000000);
        last = now;
        shown = true;
    } else if (pieces == 0 && shown) {
        fputs("\r\033[K", stderr);
    }
}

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
    for (int i = optind; i < argc; i++) /* now, not after hours on the others */
        if (strcmp(argv[i], "-") != 0 && access(argv[i], R_OK) != 0)
            upl_abort(1, "%s: %s", argv[i], strerror(errno));
    return (int)k;
}

int main(int argc, char **argv)
{
    upl_check(upl_init());
    bool reads = upl_rank() == 0;
    int k = reads ? parse_options(argc, argv) : 0;
    upl_broadcast(&k, sizeof k, 0);
    if (k == 0)
        return 0;

    /* The hint lets the runtime hold non-blocking operations back while their slots load. */
    static table counts;
    upl_check(
        upl_domain_create(UPL_CSWAP | UPL_ADD | UPL_INC, UPL_HINT_THROUGHPUT, &counts.atomics));
    feed rounds[2] = {0};
    for (int i = 0; i < 2; i++) {
        upl_check(upl_alloc_all(PIECES, piece_layout, &rounds[i].pieces));
        upl_check(upl_alloc_all(1, (upl_layout){sizeof(uint64_t), 0}, &rounds[i].taken));
    }

    static reader files;
    files.paths = argv + optind;
    uint64_t counted = 0;
    for (int i = 0;; i = !i) {
        feed *current = &rounds[i], *next = &rounds[!i];
        if (reads)
            fill_round(&files, next, k);
        count_round(&counts, current, k);
        counted += current->count;

        upl_broadcast(&next->count, sizeof next->count, 0); /* also a barrier */
        if (reads)
            show_progress(next->count > 0 ? counted : 0, k);
        if (next->count == 0)
            break;
        table_reserve(&counts, next->count * BATCH);
    }
    table_report(&counts);
    return 0;
}
