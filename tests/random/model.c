/* The sequential model: what each step does, and what it must return. */
#include "random/program.h"

#include <string.h>

char *model_at(const program *self, upl_ptr at)
{
    return self->model + at.rank * self->part_size + (at.offset - self->memory.offset);
}

static element element_at(const char *array, size_t offset, size_t size)
{
    element value = {0};
    if (array)
        memcpy(&value, array + offset, size);
    return value;
}

static void model_access(program *self, step *access)
{
    const upl_index_list list = access->list;
    const size_t size = access->size;
    for (size_t i = 0; i < list.count; i++) {
        char *target =
            model_at(self, upl_ptr_add(list.array, (ptrdiff_t)list.indices[i], list.layout));
        const size_t operand = access->is_uniform ? 0 : i * access->pitch;
        if (access->expected)
            memcpy(access->expected + i * access->pitch, target, size);
        if (access->is_atomic) {
            const element stored = model_apply(
                access->type, access->op, element_at(target, 0, size),
                element_at(access->a, operand, size), element_at(access->b, operand, size));
            memcpy(target, &stored, size);
        } else if (access->op == UPL_SET) {
            memcpy(target, access->a + operand, size);
        }
    }
}

static void model_signal(program *self, step_signal signal)
{
    uint64_t *word = (uint64_t *)model_at(self, signal.word);
    *word = signal.value + (signal.op == UPL_ADD ? *word : 0);
}

static uint64_t deliver(phase *current, int source, int member, const char *message, size_t size)
{
    const int owner = mail_rank_of(&current->mail, source, member);
    const mail_outcome outcome = mail_receive(
        &current->expected_mail[owner], mail_members(&current->mail, owner), source, message, size);
    for (size_t i = 0; i < outcome.onward_count; i++) {
        char onward[LARGEST_MESSAGE];
        memcpy(onward, message, size);
        *onward = outcome.onward_first_byte;
        deliver(current, owner, outcome.onward_members[i], onward, size);
    }
    return outcome.reply;
}

static void model_mail(phase *current, int rank, step *mail)
{
    for (size_t i = 0; i < mail->list.count; i++) {
        const uint64_t reply = deliver(current, rank, mail->members[i], mail->a + i * mail->pitch,
                                       mail->list.indices[i]);
        if (mail->expected)
            ((uint64_t *)mail->expected)[i] = reply;
    }
}

void model_step(program *self, phase *current, int rank, step *next)
{
    if (next->kind <= STEP_STRIDED)
        model_access(self, next);
    else if (next->kind == STEP_SEND || next->kind == STEP_ASK)
        model_mail(current, rank, next);

    if (next->kind == STEP_WAIT)
        next->signal.value = *(const uint64_t *)model_at(self, next->signal.word);
    else if (!upl_ptr_is_null(next->signal.word))
        model_signal(self, next->signal);
}
