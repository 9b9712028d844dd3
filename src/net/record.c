#include "net/record.h"

#include "base/numbers.h"
#include "base/status.h"
#include "net/network.h"

#include <inttypes.h>

/* Records are decoded this far ahead, so that their cache misses overlap. */
enum { READ_AHEAD = 128 };

/* Sending */

net_ticket net_ask(network *net, const net_request *request, net_urgency urgency)
{
    int rank = (int)request->at.rank;
    uint64_t *words =
        net_append(net, rank, 1 + request->count, request->result, request->result_bytes);
    words[0] = record_head(request->kind, request->at);
    memcpy(words + 1, request->arguments, request->count * sizeof *words);
    return net_commit(net, rank, urgency);
}

uint64_t net_call(network *net, record_kind kind, upl_ptr at, size_t count, uint64_t first,
                  uint64_t second)
{
    uint64_t answer = 0;
    net_ask(net, &(net_request){kind, at, count, {first, second}, &answer, sizeof answer},
            NET_AWAIT);
    return answer;
}

/* Receiving */

upl_status record_refuse(const net_record *request, const char *fault)
{
    status_fail(UPL_ERR_ARGUMENT, "the malformed record 0x%016" PRIx64 " %s", request->head, fault);
    return UPL_ERR_ARGUMENT;
}

typedef struct decoder {
    const record_handler *handlers;
    const job_map *map;
    const uint64_t *next, *end;
    size_t count; /* of those decoded and not yet handled */
    net_record records[READ_AHEAD];
    uintptr_t targets[READ_AHEAD];
} decoder;

static uint64_t low_bits(uint64_t word, unsigned count)
{
    return word & ((UINT64_C(1) << count) - 1);
}

/* Finds the shape of a record whose words must end by `end`. */
ALWAYS_INLINE upl_status measure(const record_handler *handlers, net_record *request,
                                 const uint64_t *end)
{
    uint64_t kind = request->head >> RECORD_KIND_AT;
    if (kind >= RECORD_KINDS || !handlers[kind].handle)
        return record_refuse(request, "has an unknown kind; do all ranks run one program?");
    request->shape = handlers[kind].shape;
    return handlers[kind].measure && request->shape.words <= end - request->arguments
               ? handlers[kind].measure(request)
               : UPL_OK;
}

/* Position 0 of the zone that a record is for. */
typedef struct zone_start {
    upl_ptr pointer;
    uintptr_t address;
} zone_start;

static upl_status find_zone(const job_map *map, const net_record *request, zone_start *found)
{
    const uint64_t local = low_bits(request->head, RECORD_ZONE_AT) >> record_rank_at(map);
    if (local >= (uint64_t)map->local_size)
        return record_refuse(request, "is for no rank of this host");
    const uint64_t zone = request->head >> RECORD_ZONE_AT & 1;
    const uint32_t rank = (uint32_t)map_job_rank(map, (int)local);
    const upl_ptr start = {UPL_IMPL_ORIGIN + (zone << 63), rank, 0};
    *found = (zone_start){start, upl_impl_windows->bias[2 * rank + zone] + start.offset};
    return UPL_OK;
}

/* A record whose head is the last one's but for its position has that one's zone. It has its shape
 * too, unless that was measured from its words. So a run of like accesses is examined once. */
__attribute__((noinline)) static upl_status decode(decoder *self)
{
    enum { NO_HEAD = 1 }; /* it has a position */
    const uint64_t position_mask = low_bits(UINT64_MAX, record_rank_at(self->map));
    const uint64_t *next = self->next;
    uint64_t examined = NO_HEAD; /* the one that has `zone` and `shape`, less its position */
    zone_start zone = {0};
    record_shape shape = {0};
    bool shape_varies = false;
    size_t count = 0;
    for (; count < READ_AHEAD && next < self->end; count++) {
        net_record *request = &self->records[count];
        const uint64_t head = request->head = *next++, position = head & position_mask;
        request->arguments = next;
        const bool is_new = head - position != examined;
        if (UPL_IMPL_UNLIKELY(is_new)) {
            TRY(find_zone(self->map, request, &zone));
            examined = head - position;
        }
        if (is_new || shape_varies) {
            TRY(measure(self->handlers, request, self->end));
            shape = request->shape;
            shape_varies = self->handlers[head >> RECORD_KIND_AT].shape.words != 0;
        }
        request->shape = shape;
        request->at = (upl_ptr){zone.pointer.offset + position, zone.pointer.rank, 0};
        self->targets[count] = zone.address + position;
        if (shape.words > self->end - next)
            return record_refuse(request, "is cut short");
        next += shape.words;
    }
    self->next = next;
    self->count = count;
    return UPL_OK;
}

upl_status records_handle(const network *net, int source, const uint64_t *words, size_t count,
                          char *results, size_t result_bytes)
{
    decoder batch; /* its arrays are too large to clear */
    batch.handlers = net->handlers.records;
    batch.map = &net->job->map;
    batch.next = words;
    batch.count = 0;
    batch.end = words + count;
    while (batch.next < batch.end) {
        TRY(decode(&batch));
        /* In one burst, which overlaps the most misses. They are harmless wherever they point. */
        for (size_t i = 0; i < batch.count; i++)
            __builtin_prefetch((const void *)batch.targets[i]);
        for (net_record *each = batch.records, *end = each + batch.count; each < end; each++) {
            if (__builtin_sub_overflow(result_bytes, each->shape.result_bytes, &result_bytes))
                return status_fail(UPL_ERR_ARGUMENT,
                                   "its malformed batch has too little room for its results");
            each->source = source;
            each->result = results;
            results += each->shape.result_bytes;
            const record_handler *handler = &net->handlers.records[each->head >> RECORD_KIND_AT];
            upl_status status = handler->handle(handler->context, each);
            if (UPL_IMPL_UNLIKELY(status != UPL_OK))
                return route_explain(status, (int)each->at.rank);
        }
    }
    return result_bytes == 0
               ? UPL_OK
               : status_fail(UPL_ERR_ARGUMENT, "its malformed batch expects more results");
}

size_t record_handle_in_place(const network *net, int source, const char *batch, size_t size)
{
    uint64_t words[1 + RECORD_WORDS_AT_HAND];
    if (size < sizeof words)
        return 0;
    memcpy(words, batch, sizeof words);
    const uint64_t kind = words[0] >> RECORD_KIND_AT;
    if (kind >= RECORD_KINDS || !net->handlers.records[kind].handle_in_place)
        return 0;
    const job_map *map = &net->job->map;
    net_record request = {words[0], .arguments = words + 1, .source = source};
    zone_start zone = {0};
    if (measure(net->handlers.records, &request, words + COUNT_OF(words)) != UPL_OK ||
        find_zone(map, &request, &zone) != UPL_OK || request.shape.words >= size / sizeof *words)
        return 0;
    request.at = zone.pointer;
    request.at.offset += low_bits(request.head, record_rank_at(map));
    const record_handler *handler = &net->handlers.records[kind];
    return handler->handle_in_place(handler->context, &request, batch + sizeof *words) == UPL_OK
               ? (1 + (size_t)request.shape.words) * sizeof *words
               : 0;
}
