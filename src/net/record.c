#include "net/record.h"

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
static upl_status measure(const record_handler *handlers, net_record *request, const uint64_t *end)
{
    uint64_t kind = request->head >> RECORD_KIND_AT;
    if (kind >= RECORD_KINDS || !handlers[kind].handle)
        return record_refuse(request, "has an unknown kind; do all ranks run one program?");
    request->shape = handlers[kind].shape;
    return handlers[kind].measure && request->shape.words <= end - request->arguments
               ? handlers[kind].measure(request)
               : UPL_OK;
}

/* A record with the same kind and flags as the last has its shape, unless that was measured from
 * its words. So a run of like accesses is measured once. */
__attribute__((noinline)) static upl_status decode(decoder *self)
{
    const job_map map = *self->map;
    const unsigned rank_at = record_rank_at(&map);
    const uintptr_t *biases = upl_impl_windows->bias;
    const uint64_t *next = self->next;
    uint64_t measured = 0; /* the kind and flags whose shape is `known` */
    const record_shape *known = NULL;
    size_t count = 0;
    for (; count < READ_AHEAD && next < self->end; count++) {
        net_record *request = &self->records[count];
        uint64_t head = request->head = *next++;
        uint64_t zone = head >> RECORD_ZONE_AT & 1;
        uint64_t local = low_bits(head, RECORD_ZONE_AT) >> rank_at;
        if (local >= (uint64_t)map.local_size)
            return record_refuse(request, "is for no rank of this host");
        uint32_t rank = (uint32_t)map_job_rank(&map, (int)local);
        uint64_t offset = UPL_IMPL_ORIGIN + (zone << 63 | low_bits(head, rank_at));
        self->targets[count] = biases[2 * rank + zone] + offset;
        request->at = (upl_ptr){offset, rank, 0};
        request->arguments = next;
        if (known && head >> RECORD_FLAGS_AT == measured) {
            request->shape = *known;
        } else {
            TRY(measure(self->handlers, request, self->end));
            measured = head >> RECORD_FLAGS_AT;
            known =
                self->handlers[head >> RECORD_KIND_AT].shape.words == 0 ? &request->shape : NULL;
        }
        if (request->shape.words > self->end - next)
            return record_refuse(request, "is cut short");
        next += request->shape.words;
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
        /* In one burst, as in access/queue.c. They are harmless wherever they point. */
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
