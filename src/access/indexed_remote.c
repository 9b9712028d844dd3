/*                     arguments                                                  result
 *     RECORD_GATHER   a size, a count; so many positions                         the elements
 *     RECORD_SCATTER  a size, a count; so many positions; the elements, padded
 *
 * The positions are in the zone of the record's target, which is the first element. */
#include "access/indexed_remote.h"

#include "base/numbers.h"
#include "base/status.h"
#include "memory/window.h"
#include "net/source.h"

enum {
    HEADER_WORDS = 2,
    MOST_BYTES = 16 * 1024, /* of a record's positions and elements together */
    AHEAD = 16              /* elements between a prefetch and its use */
};

static size_t most_elements(size_t size)
{
    return MOST_BYTES / (size + sizeof(uint64_t));
}

/* After the head. */
static size_t words_of(record_kind kind, size_t size, size_t count)
{
    const size_t payload = kind == RECORD_SCATTER ? round_up(size * count, sizeof(uint64_t)) : 0;
    return HEADER_WORDS + count + payload / sizeof(uint64_t);
}

static net_ticket push(network *net, record_kind kind, const remote_list *list)
{
    const size_t size = list->size, most = most_elements(size);
    net_ticket ticket = 0;
    for (size_t done = 0; done < list->count; done += most) {
        const size_t count = smaller(list->count - done, most), last = words_of(kind, size, count);
        const net_results results = {list->here + done, kind == RECORD_GATHER ? count : 0, size};
        uint64_t *words = net_push(net, (int)list->rank, 1 + last, results);
        words[last] = 0;
        *words++ = record_head(kind, pointer_to(list->rank, list->zone, list->positions[done]));
        *words++ = size;
        *words++ = count;
        char *payload = mempcpy(words, list->positions + done, count * sizeof *words);
        for (size_t i = 0; kind == RECORD_SCATTER && i < count; i++)
            payload = mempcpy(payload, list->here[done + i], size);
        ticket = net_commit(net, (int)list->rank, NET_BUFFER);
    }
    return ticket;
}

net_ticket remote_list_get(network *net, const remote_list *list)
{
    return push(net, RECORD_GATHER, list);
}

net_ticket remote_list_put(network *net, const remote_list *list)
{
    return push(net, RECORD_SCATTER, list);
}

static record_kind kind_of(const net_record *request)
{
    return (record_kind)(request->head >> RECORD_KIND_AT);
}

static upl_status measure(net_record *request)
{
    const uint64_t size = request->arguments[0], count = request->arguments[1];
    if (size - 1 >= REMOTE_LIST_LARGEST || count - 1 >= most_elements(size))
        return record_refuse(request, "is empty or too long");
    request->shape.words = (uint32_t)words_of(kind_of(request), size, count);
    if (kind_of(request) == RECORD_GATHER)
        request->shape.result_bytes = (uint32_t)(size * count);
    return UPL_OK;
}

/* A heap has no gaps, so all the elements are in it if the highest is. */
static upl_status handle(void *unused, const net_record *request)
{
    (void)unused;
    const uint64_t size = request->arguments[0], count = request->arguments[1];
    const uint64_t *positions = request->arguments + HEADER_WORDS;
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = larger(highest, positions[i]);
    if (highest >= this_job.memory->zone_size)
        return record_refuse(request, "lists a place outside the heap");
    void *located = NULL;
    TRY(window_locate("its transfer", pointer_to(request->at.rank, zone_of(request->at), highest),
                      size, 1, &located));

    char *const zone = (char *)located - highest;
    const char *payload = (const char *)(positions + count);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(zone + positions[smaller(i + AHEAD, count - 1)]);
        if (kind_of(request) == RECORD_GATHER)
            memcpy((char *)request->result + i * size, zone + positions[i], size);
        else
            memcpy(zone + positions[i], payload + i * size, size);
    }
    return UPL_OK;
}

void remote_lists_start(network *net)
{
    const record_handler handler = {handle, .shape.words = HEADER_WORDS, .measure = measure};
    net_register_record(net, RECORD_GATHER, handler);
    net_register_record(net, RECORD_SCATTER, handler);
}
