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

static digest gather_nbi(uint64_t n, uint64_t seed)
{
    enum { WINDOW = 16384 };
    static uint64_t values[WINDOW];
    const upl_ptr table = job.table;
    digest read = {0};
    for (uint64_t step; n > 0; n -= step) {
        step = n < WINDOW ? n : WINDOW;
        for (uint64_t i = 0; i < step; i++)
            upl_get_nbi(&values[i], upl_ptr_add(table, (ptrdiff_t)next_index(&seed), cyclic),
                        sizeof *values);
        upl_sync_pending();
        read = digest_add(read, values, step);
    }
    return read;
}

static digest fetch_add_nbi(uint64_t n, uint64_t seed)
{
    enum { WINDOW = 16384 };
    static uint64_t values[WINDOW];
    const upl_ptr table = job.table;
    const upl_domain_u64 domain = job.domain;
    digest read = {0};
    for (uint64_t step; n > 0; n -= step) {
        step = n < WINDOW ? n : WINDOW;
        for (uint64_t i = 0; i < step; i++)
            upl_atomic_add_nbi(domain, upl_ptr_add(table, (ptrdiff_t)next_index(&seed), cyclic), 1,
                               &values[i], UPL_RELAXED);
        upl_sync_pending();
        read = digest_add(read, values, step);
    }
    return read;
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
        {"gather-nbi", .gather = gather_nbi},
        {"fetch-add-nbi", .fetch_add = fetch_add_nbi},
        {0},
    };
    upl_check(upl_init());
    upl_check(upl_domain_create(UPL_ADD, UPL_HINT_DEFAULT, &job.domain));
    upl_check(upl_alloc_all(TABLE_SIZE, cyclic, &job.table));
    uint64_t *part = upl_local(upl_ptr_part(job.table, upl_rank()));
    table_serve(&(table_runtime){upl_rank(), part, sum_over_ranks, upl_barrier, works});
    return 0;
}
