#include "random/stream.h"

#include <stdlib.h>
#include <string.h>

void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        upl_abort(1, "no memory for a random program");
    return memory;
}

char *random_bytes(program *self, size_t bytes)
{
    uint64_t *words = zeroed(bytes / sizeof *words + 1, sizeof *words);
    for (size_t i = 0; i <= bytes / sizeof *words; i++)
        words[i] = random_next(&self->random);
    return (char *)words;
}

/* Places */

int common_lane(void)
{
    return upl_ranks() * MOST_THREADS;
}

static upl_ptr place(const program *self, int rank, size_t offset)
{
    return upl_ptr_add_bytes(upl_ptr_part(self->memory, rank), (ptrdiff_t)offset);
}

upl_ptr lane_start(const program *self, int rank, int lane, upl_type type)
{
    return place(self, rank,
                 SIGNALS_SIZE + (size_t)lane * (ARRAYS_SIZE + self->plain_size) +
                     (type ? (size_t)(type - 1) * ARRAY_SIZE : ARRAYS_SIZE));
}

upl_ptr signal_word(const stream *self, int rank, int round, bool is_answer)
{
    const int index = (round * MOST_THREADS + self->thread) * 2 + is_answer;
    return place(self->program, rank, (size_t)index * sizeof(uint64_t));
}

/* Steps */

void free_step(step *self)
{
    free((void *)(uintptr_t)self->list.indices);
    free(self->members);
    free(self->a);
    free(self->b);
    free(self->results);
    free(self->expected);
    free(self->handles);
    free(self);
}

void emit(stream *self, step draft)
{
    step *made = zeroed(1, sizeof *made);
    *made = draft;
    made->variant = (unsigned)random_next(&self->program->random);
    if (self->end && made->result_bytes > 0) {
        made->results = memset(zeroed(made->result_bytes, 1), 0x5a, made->result_bytes);
        made->expected = memset(zeroed(made->result_bytes, 1), 0x5a, made->result_bytes);
    }
    model_step(self->program, self->phase, self->rank, made);
    if (!self->end) {
        free_step(made);
        return;
    }
    if (made->completion == UPL_BY_HANDLE)
        made->handles = zeroed(made->list.count, sizeof *made->handles);
    *self->end = made;
    self->end = &made->next;
}

upl_completion any_completion(stream *self)
{
    return self->only_blocks ? UPL_BLOCKING
                             : (upl_completion)PICK(self->program, UPL_BLOCKING, UPL_BY_HANDLE,
                                                    UPL_BY_SYNC_PENDING);
}

void complete_all(stream *self)
{
    emit(self, (step){.kind = STEP_COMPLETE_ALL});
    self->may_be_overtaken = false;
}

size_t limit_waits(const step *access, bool fetches, size_t count)
{
    const bool waits =
        access->order == UPL_STRICT || (fetches && access->completion == UPL_BLOCKING);
    return waits && access->kind != STEP_LIST ? at_most(count, 3) : count;
}
