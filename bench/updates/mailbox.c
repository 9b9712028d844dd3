/* Random adds by mailbox, with default options. The table is as in mpi.c.
 */
#include "harness/pages.h"
#include "table.h"

#include <upland/upland.h>

enum { AHEAD = 64 }; /* places between a prefetch and its use */

static upl_mailbox adds;

static void add_at_places(void *part, const upl_mail *mail)
{
    uint64_t *table = part;
    const uint32_t *places = mail->messages;
    const size_t count = mail->count;
    size_t i = 0;
    for (; i + AHEAD < count; i++) {
        __builtin_prefetch(&table[places[i + AHEAD]], 0, 0);
        table[places[i]]++;
    }
    for (; i < count; i++)
        table[places[i]]++;
}

static void add(uint64_t n, uint64_t seed)
{
    const upl_mailbox box = adds;
    for (uint64_t i = 0; i < n; i++) {
        const size_t index = next_index(&seed);
        const uint32_t place = (uint32_t)(index / PAIR);
        upl_mailbox_send(box, (int)(index % PAIR), &place, sizeof place);
    }
    upl_mailbox_quiet(box);
}

static uint64_t sum_over_ranks(uint64_t x)
{
    return upl_reduce_u64(x, UPL_ADD);
}

int main(void)
{
    static const table_work works[] = {{"add", .add = add}, {0}};
    upl_check(upl_init());
    uint64_t *part = huge_pages_allocate(PART_SIZE * sizeof *part);
    const upl_mailbox_options options = {add_at_places, part, .size = sizeof(uint32_t)};
    upl_check(upl_mailbox_create(upl_team_world(), &options, &adds));
    table_serve(&(table_runtime){upl_rank(), part, sum_over_ranks, upl_barrier, works});
    upl_mailbox_free(adds);
    return 0;
}
