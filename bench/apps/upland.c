/* The examples' own code, as a worker. */
#include "bfs/validate.h"
#include "harness/clock.h"
#include "harness/serve.h"
#include "wordcount/counts.h"
#include "works.h"

#include <err.h>

static uint64_t now_at_barrier(void)
{
    upl_barrier();
    return clock_now();
}

static void agree(const char *name, uint64_t own_digest)
{
    const uint64_t digest = upl_reduce_u64(own_digest, UPL_ADD);
    if (upl_rank() == 0)
        works_agree(name, digest);
}

static uint64_t time_words(void)
{
    counts words;
    counts_create(&words);
    const uint64_t start = now_at_barrier();
    text in = works_open_text(upl_rank(), upl_ranks());
    for (string word; text_next_word(&in, &word);)
        counts_increment(&words, word);
    text_close(&in);
    upl_mailbox_quiet(words.mailbox);
    const uint64_t taken = now_at_barrier() - start;
    agree("words", works_digest_map(&words.own));
    counts_destroy(&words);
    return taken;
}

/* The first search is validated. The digests cover them all. */
static uint64_t time_searches(void)
{
    static edge_list input;
    static graph g;
    static tree t;
    static upl_mailbox mailbox;
    if (!g.starts) {
        input = kronecker_share(SCALE, upl_rank(), upl_ranks());
        g = construct(SCALE, &input);
        t = tree_create(&g);
        mailbox = mailbox_for_searches(&t);
    }
    uint64_t taken = 0, digest = 0;
    for (uint64_t i = 0, roots = 0; roots < ROOTS; i++) {
        const vertex root = candidate_root(i, SCALE);
        if (!upl_reduce_u32(has_neighbours(&g, root), UPL_OR))
            continue;
        roots++;
        const uint64_t start = now_at_barrier();
        search(&g, root, &t, mailbox);
        taken += now_at_barrier() - start;
        digest += works_digest_tree(&g, &t);
        if (input.edges && validate(&g, &input, root, t.labels).faults)
            errx(1, "the search is not valid");
        free(input.edges);
        input.edges = NULL;
    }
    agree("search", digest);
    return taken / ROOTS;
}

static double answer(const char *work, uint64_t repetitions)
{
    uint64_t nanoseconds = 0;
    for (uint64_t i = 0; i < repetitions; i++)
        nanoseconds += strcmp(work, "words") == 0 ? time_words() : time_searches();
    return 1e-9 * (double)nanoseconds;
}

int main(void)
{
    upl_check(upl_init());
    serve_pin(upl_rank());
    serve(upl_rank(), upl_ranks(), answer);
    return 0;
}
