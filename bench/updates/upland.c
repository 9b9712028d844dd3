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

enum { LIST = 16384 }; /* short enough to stay in the cache */

static size_t indices[LIST];
static const uint64_t one = 1;

static upl_index_list list_for(uint64_t remaining)
{
    return (upl_index_list){job.table, cyclic, TABLE_SIZE, indices,
                            remaining < LIST ? remaining : LIST};
}

static void add_indexed(uint64_t n, uint64_t seed)
{
    for (upl_index_list list; (list = list_for(n)).count > 0; n -= list.count) {
        for (size_t i = 0; i < list.count; i++)
            indices[i] = next_index(&seed);
        upl_atomic_indexed_uniform(job.domain, UPL_ADD, list, &one, NULL, NULL);
    }
}

/* As by hand, two lists are under way while an earlier one's values are used, and one loop uses
 * those and chooses the next indices. */
static digest read_lists(uint64_t n, uint64_t seed, bool adds)
{
    enum { STAGES = 3 };
    static uint64_t values[STAGES][LIST];
    upl_handle handles[STAGES] = {{0}};
    size_t counts[STAGES] = {0};
    digest read = {0};
    for (uint64_t stage = 0, unread = n; unread > 0; stage = (stage + 1) % STAGES) {
        const upl_index_list list = list_for(n);
        const size_t arrived = counts[stage], both = arrived < list.count ? arrived : list.count;
        uint64_t *const old = values[stage];
        upl_sync(handles[stage]);
        for (size_t i = 0; i < both; i++) {
            indices[i] = next_index(&seed);
            read = digest_add(read, &old[i], 1);
        }
        for (size_t i = both; i < list.count; i++)
            indices[i] = next_index(&seed);
        read = digest_add(read, old + both, arrived - both);
        unread -= arrived;

        handles[stage] =
            adds ? upl_atomic_indexed_uniform_nb(job.domain, UPL_ADD, list, &one, NULL, old)
                 : upl_get_indexed_nb(old, list);
        n -= counts[stage] = list.count;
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
