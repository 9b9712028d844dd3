/* The works through Upland's public API, with default settings and hints. Each loop copies its
 * pointer and domain into locals, as a function that was passed them would have them. */
#include "table.h"

#include <upland/upland.h>

static const upl_layout cyclic = {sizeof(uint64_t), 1};

static struct {
    upl_ptr table;
    upl_domain_u64 domain;
} job;

static void add_blocking(uint64_t n, uint64_t seed)
{
    const upl_ptr table = job.table;
    const upl_domain_u64 domain = job.domain;
    for (uint64_t i = 0; i < n; i++) {
        upl_ptr element = upl_ptr_add(table, (ptrdiff_t)next_index(&seed), cyclic);
        upl_atomic_add(domain, element, 1, UPL_RELAXED);
    }
}

static void add_nbi(uint64_t n, uint64_t seed)
{
    const upl_ptr table = job.table;
    const upl_domain_u64 domain = job.domain;
    for (uint64_t i = 0; i < n; i++) {
        upl_ptr element = upl_ptr_add(table, (ptrdiff_t)next_index(&seed), cyclic);
        upl_atomic_add_nbi(domain, element, 1, NULL, UPL_RELAXED);
    }
}

/* A list is short enough to stay in the cache. */
enum { LIST = 32768 };

static upl_index_list next_list(uint64_t count, uint64_t *seed)
{
    static size_t indices[LIST];
    uint64_t state = *seed;
    for (uint64_t i = 0; i < count; i++)
        indices[i] = next_index(&state);
    *seed = state;
    return (upl_index_list){job.table, cyclic, TABLE_SIZE, indices, count};
}

static const uint64_t one = 1;

static void add_indexed(uint64_t n, uint64_t seed)
{
    for (uint64_t step; n > 0; n -= step) {
        step = n < LIST ? n : LIST;
        upl_atomic_indexed_uniform(job.domain, UPL_ADD, next_list(step, &seed), &one, NULL, NULL);
    }
}

/* Each list is started before the last one's values are used, as by hand. */
static digest read_lists(uint64_t n, uint64_t seed, bool adds)
{
    static uint64_t values[2][LIST];
    digest read = {0};
    upl_handle last = {0};
    for (uint64_t turn = 0, last_step = 0; n > 0 || last_step > 0; turn ^= 1) {
        const upl_index_list list = next_list(n < LIST ? n : LIST, &seed);
        const upl_handle started = adds ? upl_atomic_indexed_uniform_nb(job.domain, UPL_ADD, list,
                                                                        &one, NULL, values[turn])
                                        : upl_get_indexed_nb(values[turn], list);
        upl_sync(last);
        read = digest_add(read, values[!turn], last_step);
        last = started;
        n -= last_step = list.count;
    }
    return read;
}

static digest gather_indexed(uint64_t n, uint64_t seed)
{
    return read_lists(n, seed, false);
}

static digest fetch_add_indexed(uint64_t n, uint64_t seed)
{
    return read_lists(n, seed, true);
}

static uint64_t sum_over_ranks(uint64_t x)
{
    return upl_reduce_u64(x, UPL_ADD);
}

int main(void)
{
    static const table_work works[] = {
        {"add-blocking", .add = add_blocking},
        {"add-nbi", .add = add_nbi},
        {"add-indexed", .add = add_indexed},
        {"gather-indexed", .gather = gather_indexed},
        {"fetch-add-indexed", .fetch_add = fetch_add_indexed},
        {0},
    };
    upl_check(upl_init());
    upl_check(upl_domain_create(UPL_ADD, UPL_HINT_DEFAULT, &job.domain));
    upl_check(upl_alloc_all(TABLE_SIZE, cyclic, &job.table));
    uint64_t *part = upl_local(upl_ptr_part(job.table, upl_rank()));
    table_serve(&(table_runtime){upl_rank(), part, sum_over_ranks, upl_barrier, works});
    return 0;
}
