#include "access/lane_drain.h"

#include "access/completion.h"
#include "access/run.h"

#include <assert.h>

enum { PREFETCH_DISTANCE = 32, FEWEST_TO_SEPARATE = 32 };

static_assert(RUN_LONGEST * sizeof(lane_entry) <= NET_LARGEST_RECORD,
              "a lane's lone records fit in the room for one");

static uint64_t position_in_zone(const lane_entry *entry)
{
    return entry->index * update_size(entry->code);
}

/* Entries that make no run go one by one. */

static void perform_each(char *zone, const lane_entry *entries, size_t count)
{
    for (size_t i = 0, ahead = 0; i < count; i++) {
        for (; ahead < smaller(i + PREFETCH_DISTANCE, count); ahead++)
            upl_impl_prefetch_to_write(zone + position_in_zone(&entries[ahead]));
        const update_code code = entries[i].code;
        const type_facts *type = &type_table[update_type(code)];
        const upl_op op = update_op(code);
        const uint64_t operand = entries[i].operand;
        void *word = zone + position_in_zone(&entries[i]);
        if (code & UPDATE_IS_PLAIN)
            kernel_update_plainly(type->kind, type->size, op, word, operand);
        else
            upl_impl_on_number(type->kind, type->size, op, false, word, operand, 0);
    }
}

static net_ticket push_each(upl_ptr zone, const lane_entry *entries, size_t count)
{
    size_t length = count;
    for (size_t i = 0; i < count; i++)
        length += operand_count(update_op(entries[i].code));
    const uint64_t zone_head = record_head(RECORD_ACCESS, zone);
    uint64_t *words = net_push(this_job.net, (int)zone.rank, length, (net_results){0});
    for (const lane_entry *each = entries; each < entries + count; each++) {
        const upl_op op = update_op(each->code);
        *words++ =
            (zone_head | run_flags(update_type(each->code), op, false)) + position_in_zone(each);
        if (operand_count(op) > 0)
            *words++ = each->operand;
    }
    return net_commit(this_job.net, (int)zone.rank, NET_BUFFER);
}

/* Runs */

/* The bits in which they are not all the same. */
static lane_entry differing_bits(const lane_entry *entries, size_t count)
{
    typedef uint64_t pair __attribute__((vector_size(sizeof(lane_entry)), aligned(8), may_alias));
    const pair *pairs = (const pair *)entries;
    pair differing = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        differing |= pairs[i] ^ pairs[0];
    return (lane_entry){(uint32_t)differing[0], (update_code)(differing[0] >> 32), differing[1]};
}

static void drain_in_order(upl_ptr zone, const lane_entry *entries, size_t count,
                           lane_entry differing)
{
    const run operations = {update_type(entries->code),
                            update_op(entries->code),
                            count,
                            (const char *)&entries->operand,
                            .stride = differing.operand ? sizeof *entries : 0,
                            .is_plain = entries->code & UPDATE_IS_PLAIN};
    const run_indices indices = {(const char *)&entries->index, sizeof *entries};
    if (map_is_remote(&this_job.map, zone.rank)) {
        const net_ticket ticket = differing.code
                                      ? push_each(zone, entries, count)
                                      : run_push_strided(this_job.net, &operations, zone, indices);
        completion_defer_implicit(this_job.access, ticket);
        return;
    }
    char *here = window_base(this_job.memory, zone.rank, zone_of(zone));
    if (differing.code)
        perform_each(here, entries, count);
    else
        kernel_execute_indexed(&operations, here, indices, NULL);
}

/* Sorting by code, with no branch on it. A nest's sites mostly update different arrays. */

/* Whether the entries with the first one's code span a range in which no other has its target.
 * Targets are aligned, so two that overlap lie in one 8-byte word. */
static bool first_code_is_apart(const lane_entry *entries, size_t count)
{
    const update_code code = entries->code;
    uint32_t lowest = UINT32_MAX, highest = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t other = -(uint32_t)(entries[i].code != code);
        lowest = (uint32_t)smaller(lowest, entries[i].index | other);
        highest = (uint32_t)larger(highest, entries[i].index & ~other);
    }
    const uint64_t first = lowest * update_size(code) / sizeof(uint64_t);
    const uint64_t span = highest * update_size(code) / sizeof(uint64_t) - first;
    bool overlaps = false;
    for (size_t i = 0; i < count; i++)
        overlaps |= (entries[i].code != code) &
                    (position_in_zone(&entries[i]) / sizeof(uint64_t) - first <= span);
    return !overlaps;
}

/* Moves those to `to`, and closes up the rest. Returns how many it moved. */
static size_t extract_first_code(lane_entry *to, lane_entry *entries, size_t count)
{
    const update_code code = entries->code;
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        const lane_entry entry = entries[i];
        to[moved] = entries[i - moved] = entry;
        moved += entry.code == code;
    }
    return moved;
}

void lane_drain(upl_ptr zone, lane_entry *entries, size_t count, lane_entry *scratch)
{
    lane_entry differing = differing_bits(entries, count);
    while (differing.code && count >= FEWEST_TO_SEPARATE && first_code_is_apart(entries, count)) {
        const size_t moved = extract_first_code(scratch, entries, count);
        drain_in_order(zone, scratch, moved, differing_bits(scratch, moved));
        count -= moved;
        differing = differing_bits(entries, count);
    }
    drain_in_order(zone, entries, count, differing);
}
