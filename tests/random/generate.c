/* From a seed to steps. It adds only the synchronisation that docs/ordering.md asks for. */
#include "random/stream.h"
#include "support/fixtures.h"

#include <stdlib.h>

/* Mail */

static mail_plan plan_mail(program *self)
{
    mail_plan plan = {.teams = (int)PICK(self, 0, 1, 1, 2, 3)};
    plan.slow_rank = one_in(self, 2) ? any_rank(self) : UPL_NO_RANK;
    plan.options.size = PICK(self, 1, 4, 8, 12, 50, LARGEST_MESSAGE);
    plan.options.is_varying = one_in(self, 2);
    plan.options.alignment = plan.options.is_varying ? PICK(self, 0, 1, 2, 4) : 0;
    plan.options.reply_size = sizeof(uint64_t);
    plan.options.buffer_size = PICK(self, 0, 64, 64, 1024);
    return plan;
}

static void write_mail(stream *self, size_t count)
{
    program *p = self->program;
    const mail_plan *plan = &self->phase->mail;
    step mail = {.kind = one_in(p, 3) ? STEP_ASK : STEP_SEND, .pitch = plan->options.size};
    if (mail.kind == STEP_ASK && !one_in(p, 4))
        mail.completion = UPL_BY_SYNC_PENDING;
    count = at_most(limit_waits(&mail, mail.kind == STEP_ASK, count),
                    at_most(500, 2 * (size_t)LARGEST_MESSAGE / mail.pitch));
    const size_t least = mail.kind == STEP_ASK; /* an empty message has no digest to answer with */
    const size_t members = (size_t)mail_members(plan, self->rank);
    const size_t spread = one_in(p, 3) ? 1 : members, first = below(p, members);
    size_t *sizes = zeroed(count, sizeof *sizes);
    mail.list = (upl_index_list){.indices = sizes, .count = count};
    mail.members = zeroed(count, sizeof *mail.members);
    mail.a = random_bytes(p, count * mail.pitch);
    for (size_t i = 0; i < count; i++) {
        sizes[i] = plan->options.is_varying ? least + below(p, mail.pitch + 1 - least) : mail.pitch;
        mail.members[i] = (int)((first + below(p, spread)) % members);
        char *flags = &mail.a[i * mail.pitch];
        *flags = (char)((*flags & ~(MAIL_THREAD | MAIL_SENT_ON | MAIL_HOPS)) | self->thread |
                        (one_in(p, 8) ? *flags & MAIL_HOPS : 0));
    }
    mail.result_bytes = mail.kind == STEP_ASK ? count * sizeof(uint64_t) : 0;
    emit(self, mail);
}

/* Rounds */

static void write_step(stream *self, size_t count)
{
    program *p = self->program;
    const size_t choice = below(p, 40);
    if (choice < 16) {
        write_atomics(self, count);
    } else if (choice < 26) {
        write_elements(self, count);
    } else if (choice < 32) {
        const upl_op op = one_in(p, 3) ? UPL_GET : UPL_SET;
        write_transfer(self, any_rank(p), op, count > 100, (step_signal){0});
    } else if (choice == 32 && !self->only_blocks) {
        complete_all(self);
    } else if (choice == 33) {
        emit(self, (step){.kind = one_in(p, 2) ? STEP_SYNC_HANDLES : STEP_SYNC_MAIL});
    } else if (self->phase->mail.teams > 0) {
        write_mail(self, count);
    }
}

/* Long stretches of one call, and short ones in alternation. */
static void write_bursts(stream *self)
{
    program *p = self->program;
    for (int burst = 0; burst < BURSTS; burst++) {
        if (one_in(p, 2))
            write_step(self, 1 + below(p, PICK(p, 100, 1200, 5000)));
        else
            for (size_t left = below(p, 24); left > 0; left--)
                write_step(self, 1 + below(p, 3));
    }
}

static step_signal any_signal(program *self, upl_ptr word)
{
    const upl_op op = one_in(self, 2) ? UPL_SET : UPL_ADD;
    return (step_signal){word, op, random_next(&self->random)};
}

static void write_signal(stream *self, int reader, int round)
{
    program *p = self->program;
    const step_signal signal = any_signal(p, signal_word(self, reader, round, false));
    if (one_in(p, 2))
        write_transfer(self, reader, UPL_SET, one_in(p, 2), (step_signal){0});
    else
        write_atomics(self, 100);
    if (one_in(p, 3))
        emit(self, (step){.kind = STEP_SIGNAL, .signal = signal});
    else
        write_transfer(self, reader, UPL_SET, one_in(p, 3), signal);
}

/* Reads all that the signal has published, and says so by `answer`. */
static void write_reading(stream *self, int lane, int round, upl_ptr answer)
{
    program *p = self->program;
    emit(self,
         (step){.kind = STEP_WAIT, .signal.word = signal_word(self, self->rank, round, false)});
    for (upl_type type = UPL_I8; type <= UPL_DOUBLE; type++) {
        const size_t size = model_types[type].size, count = ARRAY_SIZE / size;
        size_t *indices = zeroed(count, sizeof *indices);
        for (size_t i = 0; i < count; i++)
            indices[i] = i;
        emit(self,
             (step){
                 .kind = STEP_LIST,
                 .list = {lane_start(p, self->rank, lane, type), {size, 0}, count, indices, count},
                 .size = size,
                 .type = type,
                 .op = UPL_GET,
                 .is_atomic = true,
                 .pitch = size,
                 .result_bytes = ARRAY_SIZE});
    }
    emit(self, (step){.kind = STEP_BULK,
                      .list = one_range(lane_start(p, self->rank, lane, 0), 0),
                      .size = p->plain_size,
                      .op = UPL_GET,
                      .result_bytes = p->plain_size});
    emit(self, (step){.kind = STEP_SIGNAL, .signal = any_signal(p, answer)});
}

/* The two threads of a rank trade lanes again and again, while their puts are still queued. */
static void write_trades(stream pair[2], size_t count)
{
    for (; count > 0; count--) {
        for (stream *each = pair; each < pair + 2; each++) {
            emit(each, (step){.kind = STEP_TRADE});
            each->lane ^= 1;
            each->may_be_overtaken = false;
            each->only_blocks = true;
        }
        for (stream *each = pair; each < pair + 2; each++)
            write_elements(each, 40);
    }
}

/* The streams are in the order of their ranks. */
static void write_round(program *self, stream streams[], int threads, int round)
{
    const int count = upl_ranks() * threads, distance = any_rank(self) * threads;
    const bool answers_at_home = one_in(self, 3); /* then the writer waits on another's word */
    const bool only_blocks = one_in(self, 4);
    for (int i = 0; i < count; i++) {
        streams[i].only_blocks = only_blocks;
        write_bursts(&streams[i]);
        write_signal(&streams[i], streams[(i + distance) % count].rank, round);
    }
    for (int i = 0; i < count; i++) {
        stream *writer = &streams[i], *reader = &streams[(i + distance) % count];
        write_reading(reader, writer->lane, round,
                      signal_word(writer, (answers_at_home ? reader : writer)->rank, round, true));
    }
    for (int i = 0; i < count; i++) {
        const int home = streams[answers_at_home ? (i + distance) % count : i].rank;
        emit(&streams[i],
             (step){.kind = STEP_WAIT, .signal.word = signal_word(&streams[i], home, round, true)});
        write_bursts(&streams[i]);
    }
    for (int i = 0; threads == 2 && i < count; i += 2)
        write_trades(&streams[i], below(self, 16));
}

phase phase_generate(program *self, int number)
{
    phase made = {.number = number, .threads = 1 + (int)below(self, MOST_THREADS)};
    made.mail = plan_mail(self);
    made.expected_mail = zeroed((size_t)upl_ranks(), sizeof *made.expected_mail);
    stream streams[MOST_RANKS * MOST_THREADS];
    const int rotation = any_rank(self);
    for (int i = 0; i < upl_ranks() * made.threads; i++) {
        const int rank = i / made.threads, thread = i % made.threads;
        streams[i] = (stream){self,
                              &made,
                              rank,
                              thread,
                              .lane = (rank + rotation) % upl_ranks() * MOST_THREADS + thread,
                              .end = rank == upl_rank() ? &made.steps[thread] : NULL};
    }
    for (int round = 0; round < ROUNDS; round++)
        write_round(self, streams, made.threads, round);
    return made;
}

void phase_free(phase *self)
{
    for (int thread = 0; thread < self->threads; thread++)
        for (step *each; (each = self->steps[thread]); free_step(each))
            self->steps[thread] = each->next;
    free(self->expected_mail);
}

program program_create(uint64_t seed)
{
    const size_t ranks = (size_t)upl_ranks(), lanes = (size_t)common_lane() + 1;
    if (ranks > MOST_RANKS)
        upl_abort(1, "a random program has at most %d ranks", MOST_RANKS);
    program made = {.seed = seed, .random = seed};
    made.plain_size = at_most(MODEL_SIZE / (lanes * ranks) / HOT_SIZE * HOT_SIZE, LARGEST_PLAIN);
    made.part_size = SIGNALS_SIZE + lanes * (ARRAYS_SIZE + made.plain_size);
    made.memory = new_parts(made.part_size);
    made.model = zeroed(ranks, made.part_size);
    for (upl_type type = UPL_I8; type <= UPL_DOUBLE; type++) {
        const size_t hint =
            one_in(&made, 2) ? UPL_HINT_DEFAULT : below(&made, UPL_HINT_THROUGHPUT + 1);
        made.domains[type] = new_domain(type, (upl_hint)hint);
    }
    return made;
}

void program_free(program *self)
{
    for (upl_type type = UPL_I8; type <= UPL_DOUBLE; type++)
        upl_domain_free_any(self->domains[type]);
    upl_free_all(self->memory);
    free(self->model);
}
