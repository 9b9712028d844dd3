/*     RECORD_WORDS   a count, a stride, a type; answers with that many values */
#include "sync/words.h"

#include "memory/window.h"
#include "net/net.h"

size_t words_span(word_range range)
{
    size_t bytes;
    return __builtin_mul_overflow(range.count - 1, range.stride, &bytes) ||
                   __builtin_add_overflow(bytes, type_table[range.type].size, &bytes)
               ? SIZE_MAX
               : bytes;
}

upl_status words_locate(const char *call, word_range range, void **first)
{
    const size_t size = type_table[range.type].size;
    if (range.stride % size != 0)
        return status_fail(UPL_ERR_ARGUMENT,
                           "%s: the stride, %zu, is not a multiple of the words' %zu bytes", call,
                           range.stride, size);
    return window_locate(call, range.first, words_span(range), size, first);
}

void words_fetch(const job_state *job, word_range range, uint64_t *values)
{
    net_ask(job->net,
            &(net_request){RECORD_WORDS,
                           range.first,
                           3,
                           {range.count, range.stride, range.type},
                           values,
                           range.count * sizeof *values},
            NET_AWAIT);
}

static upl_status measure_words(net_record *request)
{
    if (request->arguments[0] - 1 >= WORDS_PER_FETCH)
        return record_refuse(request, "is empty or too long");
    request->shape.result_bytes = (uint32_t)(request->arguments[0] * sizeof(uint64_t));
    return UPL_OK;
}

static upl_status handle_words(void *unused, const net_record *request)
{
    (void)unused;
    if (!word_is_integer(request->arguments[2]))
        return record_refuse(request, "is not for integers");
    const word_range range = {request->at, request->arguments[0], request->arguments[1],
                              (upl_type)request->arguments[2]};
    void *first = NULL;
    TRY(words_locate("its wait", range, &first));
    for (size_t i = 0; i < range.count; i++) {
        const uint64_t value = word_load(range.type, (const char *)first + i * range.stride);
        memcpy((char *)request->result + i * sizeof value, &value, sizeof value);
    }
    return UPL_OK;
}

void words_start(job_state *job)
{
    net_register_record(job->net, RECORD_WORDS,
                        (record_handler){handle_words, .shape.words = 3, .measure = measure_words});
}
