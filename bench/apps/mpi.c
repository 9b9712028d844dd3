/* The examples by hand: only the communication differs from theirs. A work's name ends in the size
 * of the buffers, in KiB, as in "words/32". */
#include "exchange.h"
#include "harness/clock.h"
#include "harness/serve.h"
#include "works.h"

#include <err.h>

static int rank, ranks;
static size_t buffer_size;

static uint64_t sum_over_ranks(uint64_t x)
{
    MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return x;
}

static uint64_t now_at_barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return clock_now();
}

static void agree(const char *name, uint64_t own_digest)
{
    const uint64_t digest = sum_over_ranks(own_digest);
    if (rank == 0)
        works_agree(name, digest);
}

/* ---- Word counts ---- */

/* Records are packed, and a word of the text fits. */
typedef struct __attribute__((packed)) record {
    uint32_t hash;
    uint8_t size;
    char bytes[];
} record;

static const record *record_after(const record *r)
{
    return (const record *)(r->bytes + r->size);
}

static void count_records(void *own, const char *records, size_t size)
{
    enum { AHEAD = 16 };
    const record *const end = (const record *)(records + size);
    const record *ahead = (const record *)records;
    for (int i = 0; i < AHEAD && ahead < end; i++, ahead = record_after(ahead))
        map_prefetch(own, ahead->hash);
    for (const record *r = (const record *)records; r < end; r = record_after(r)) {
        if (ahead < end) {
            map_prefetch(own, ahead->hash);
            ahead = record_after(ahead);
        }
        map_increment(own, r->hash, (string){r->bytes, r->size});
    }
}

static void send_words(exchange *x)
{
    text in = works_open_text(rank, ranks);
    for (string word; text_next_word(&in, &word);) {
        if (word.size > UINT8_MAX)
            errx(1, "the text has a word of %zu bytes, too long for this peer", word.size);
        const uint64_t hash = hash_of(word);
        outgoing *out = exchange_room(x, owner_of_hash(hash, ranks), sizeof(record) + word.size);
        record *r = (record *)out->next;
        out->next += sizeof(record) + word.size;
        *r = (record){(uint32_t)hash, (uint8_t)word.size};
        memcpy(r->bytes, word.bytes, word.size);
    }
    text_close(&in);
    exchange_finish(x);
}

static uint64_t time_words(void)
{
    map own = map_create(MAP_FIRST_CAPACITY);
    exchange x = exchange_create(buffer_size, count_records, &own);
    const uint64_t start = now_at_barrier();
    send_words(&x);
    const uint64_t taken = now_at_barrier() - start;
    exchange_destroy(&x);
    agree("words", works_digest_map(&own));
    map_destroy(&own);
    return taken;
}

/* ---- Breadth-first search ---- */

static inline void send_edge(exchange *x, int owner, edge e)
{
    outgoing *out = exchange_room(x, owner, sizeof e);
    *(edge *)out->next = e;
    out->next += sizeof e;
}

static void keep_edges(void *list, const char *records, size_t size)
{
    edge_list_append(list, (const edge *)records, size / sizeof(edge));
}

static graph construct(void)
{
    graph g = graph_part(SCALE, rank, ranks);
    edge_list input = kronecker_share(SCALE, rank, ranks), own = {0};
    exchange x = exchange_create(buffer_size, keep_edges, &own);
    for (const edge *e = input.edges; e < input.edges + input.count; e++) {
        if (e->from == e->to)
            continue;
        send_edge(&x, owner_of(&g, e->from), *e);
        send_edge(&x, owner_of(&g, e->to), (edge){e->to, e->from});
    }
    exchange_finish(&x);
    MPI_Barrier(MPI_COMM_WORLD);
    exchange_destroy(&x);
    graph_set_neighbours(&g, &own);
    free(input.edges);
    free(own.edges);
    return g;
}

static void visit(void *t, const char *records, size_t size)
{
    tree_visit(t, (const edge *)records, size / sizeof(edge));
}

static inline void send_to_any(exchange *x, graph g, vertex from, vertex_range neighbours)
{
    for (const vertex *to = neighbours.begin; to < neighbours.end; to++) {
        prefetch_neighbours(to);
        send_edge(x, owner_of(&g, *to), (edge){from, *to});
    }
}

/* For two ranks only, which is faster: both cursors stay in registers if each edge
 * is written to both buffers. Room is checked once for many. */
static inline void send_to_pair(exchange *x, vertex from, vertex_range neighbours)
{
    enum { MOST = 128 };
    for (const vertex *to = neighbours.begin; to < neighbours.end;) {
        const size_t count = neighbours.end - to < MOST ? (size_t)(neighbours.end - to) : MOST;
        outgoing *low = exchange_room(x, 0, count * sizeof(edge));
        outgoing *high = exchange_room(x, 1, count * sizeof(edge));
        edge *first = (edge *)low->next, *second = (edge *)high->next;
        for (const vertex *end = to + count; to < end; to++) {
            prefetch_neighbours(to);
            const size_t owner = *to >> (SCALE - 1);
            *first = *second = (edge){from, *to};
            first += 1 - owner;
            second += owner;
        }
        low->next = (char *)first;
        high->next = (char *)second;
    }
}

static void search(const graph *g, vertex root, tree *t, exchange *x, bool is_for_pair)
{
    tree_start(t, g, root);
    while (sum_over_ranks(tree_next_level(t)) > 0) {
        for (size_t i = 0; i < t->frontier_size; i++) {
            const vertex from = t->frontier[i];
            if (is_for_pair)
                send_to_pair(x, from, neighbours_of(g, from));
            else
                send_to_any(x, *g, from, neighbours_of(g, from));
        }
        exchange_finish(x);
    }
}

static uint64_t time_searches(bool is_for_pair)
{
    static graph g;
    static tree t;
    if (!g.starts) {
        g = construct();
        t = tree_create(&g);
    }
    exchange x = exchange_create(buffer_size, visit, &t);
    uint64_t taken = 0, digest = 0;
    for (uint64_t i = 0, roots = 0; roots < ROOTS; i++) {
        const vertex root = candidate_root(i, SCALE);
        if (!sum_over_ranks(has_neighbours(&g, root)))
            continue;
        roots++;
        const uint64_t start = now_at_barrier();
        search(&g, root, &t, &x, is_for_pair);
        taken += now_at_barrier() - start;
        digest += works_digest_tree(&g, &t);
    }
    exchange_destroy(&x);
    agree("search", digest);
    return taken / ROOTS;
}

static double answer(const char *work, uint64_t repetitions)
{
    const char *slash = strchr(work, '/');
    if (!slash || (buffer_size = 1024 * strtoul(slash + 1, NULL, 10)) == 0)
        errx(1, "'%s' gives no size for the buffers", work);
    uint64_t nanoseconds = 0;
    for (uint64_t i = 0; i < repetitions; i++)
        nanoseconds +=
            strncmp(work, "words/", 6) == 0 ? time_words() : time_searches(strstr(work, "-pair/"));
    return 1e-9 * (double)nanoseconds;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != 2)
        errx(2, "this peer is tuned for 2 ranks");
    serve_pin(rank);
    serve(rank, ranks, answer);
    return MPI_Finalize();
}
