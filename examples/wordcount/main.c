/* wordcount: counts the words of text files, in a string map that is spread over the ranks.
 *
 *     cc -O2 main.c -o wordcount $(pkg-config --cflags --libs upland libutf8proc)
 *     upcrun ./wordcount -n 5 -w whale moby-dick.txt
 *
 * It prints the totals, the 5 most frequent words, and the count of "whale". Each rank reads a
 * share of each file, and sends every word to its owner, one at a time; Upland does the batching.
 *
 * Read counts.h next: it is the distributed map. The other headers are sequential C. */
#define _GNU_SOURCE

#include "counts.h"
#include "text.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* Collective. Rank 0 reads all of a pipe, or of a file that the others do not see as it does. */
static void count_file(counts *words, const char *path)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    struct stat status;
    const bool is_regular = !is_stdin && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    const int64_t size = is_regular ? status.st_size : 0;
    const int64_t least = upl_reduce_i64(size, UPL_MIN), most = upl_reduce_i64(size, UPL_MAX);
    const bool is_divided = least == most && least > 0;

    if (is_divided || upl_rank() == 0) {
        text in = is_stdin ? text_open(fdopen(dup(STDIN_FILENO), "r"), "standard input")
                           : text_open(fopen(path, "r"), path);
        if (is_divided)
            text_keep_share(&in, size, upl_rank(), upl_ranks());
        for (string word; text_next_word(&in, &word);)
            counts_increment(words, word);
        text_close(&in);
    }
    upl_mailbox_quiet(words->mailbox);
}

static void print_count(uint64_t count, string word)
{
    printf("%10" PRIu64 " ", count);
    fwrite(word.bytes, 1, word.size, stdout);
    putchar('\n');
}

/* Collective. */
static void print_totals(const map *own)
{
    uint64_t total = 0;
    for (size_t i = 0; i < own->capacity; i++)
        total += own->slots[i].count;
    total = upl_reduce_u64(total, UPL_ADD);
    const uint64_t distinct = upl_reduce_u64(own->used, UPL_ADD);
    if (upl_rank() == 0)
        printf("%" PRIu64 " words, %" PRIu64 " distinct\n", total, distinct);
}

typedef struct entry {
    uint64_t count;
    string word;
} entry;

/* The more frequent first, and equally frequent ones in the order of their bytes. */
static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    const size_t common = a->word.size < b->word.size ? a->word.size : b->word.size;
    const int order = memcmp(a->word.bytes, b->word.bytes, common);
    return order ? order : (a->word.size > common) - (b->word.size > common);
}

/* Collective. Returns every rank's bytes, one after another, on rank 0; elsewhere, none. */
static buffer gather(const void *bytes, size_t size)
{
    size_t *sizes = must_have(calloc((size_t)upl_ranks(), sizeof *sizes)), total = 0;
    upl_team_gather(upl_team_world(), sizes, &size, sizeof size, 0);
    for (int rank = 0; rank < upl_ranks(); rank++)
        total += sizes[rank];
    buffer all = {0};
    upl_team_gatherv(upl_team_world(), buffer_extend(&all, total), sizes, NULL, bytes, size, 0);
    free(sizes);
    return all;
}

/* Collective. The most frequent words of all are among those of each rank. */
static void print_most_frequent(const map *own, size_t wanted)
{
    entry *entries = must_have(calloc(own->used + 1, sizeof *entries));
    size_t count = 0;
    for (const slot *s = own->slots; s < own->slots + own->capacity; s++)
        if (s->count > 0)
            entries[count++] = (entry){s->count, slot_key(s)};
    qsort(entries, count, sizeof *entries, compare_entries);
    count = count < wanted ? count : wanted;
    buffer words = {0};
    for (size_t i = 0; i < count; i++)
        buffer_append(&words, entries[i].word);
    const buffer all_entries = gather(entries, count * sizeof *entries);
    const buffer all_words = gather(words.bytes, words.size);
    free(entries);
    free(words.bytes);

    entries = (entry *)all_entries.bytes;
    count = all_entries.size / sizeof *entries;
    for (size_t i = 0, offset = 0; i < count; offset += entries[i++].word.size)
        entries[i].word.bytes = all_words.bytes + offset;
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count && i < wanted; i++)
        print_count(entries[i].count, entries[i].word);
    free(all_entries.bytes);
    free(all_words.bytes);
}

/* Collective. The queries are read as the files were, so "Whale" finds "whale". */
static void print_queried(counts *words, buffer queries)
{
    if (upl_rank() == 0 && queries.size > 0) {
        puts("looked up:");
        text in = text_open(fmemopen(queries.bytes, queries.size, "r"), "the argument of -w");
        for (string word; text_next_word(&in, &word);)
            print_count(counts_look_up(words, word), word);
        text_close(&in);
    }
    upl_mailbox_quiet(words->mailbox);
}

int main(int argc, char **argv)
{
    upl_check(upl_init());
    const char *usage = "usage: wordcount [-n 10] [-w WORD]... FILE...  (UTF-8 text; - is stdin)";
    long wanted = 10;
    buffer queries = {0};
    for (int option; (option = getopt(argc, argv, ":n:w:")) != -1;) {
        if (option == 'w') {
            buffer_append(&queries, (string){optarg, strlen(optarg)});
            buffer_append(&queries, (string){" ", 1});
        } else if (option == 'n') {
            char *end;
            wanted = strtol(optarg, &end, 10);
            if (end == optarg || *end || wanted < 0)
                upl_abort(2, "-n is \"%s\"; it must be a number, 0 or more", optarg);
        } else {
            upl_abort(2, "%s", usage);
        }
    }
    if (optind == argc)
        upl_abort(2, "%s", usage);

    counts words;
    counts_create(&words);
    for (int i = optind; i < argc; i++)
        count_file(&words, argv[i]);
    print_totals(&words.own);
    print_most_frequent(&words.own, (size_t)wanted);
    print_queried(&words, queries);
    if (fflush(stdout) != 0 || ferror(stdout))
        upl_abort(1, "cannot write the result: %s", strerror(errno));
    counts_destroy(&words);
    free(queries.bytes);
    return 0;
}
