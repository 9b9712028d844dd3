#include "upc/compiler_support/strip/ownership.h"

#include "upc/face.h"

/* Integers. Each quotient by the divisor is a block. */

static uint32_t modulo_threads(uint64_t n)
{
    const uint64_t threads = (uint64_t)upl_impl_job.ranks;
    if (n >> 32 != 0)
        return (uint32_t)(n % threads);
    return (uint32_t)(n - (uint64_t)upl_impl_divide_by_ranks((int64_t)n) * threads);
}

/* The point lasts until the dividend wraps round, or changes its sign: C rounds towards 0, so the
 * blocks on either side are out of step. */
affinity_point integer_point(const loop_call *call, size_t n, size_t count)
{
    const unsigned allows = call->form->allows;
    const loop_stream *stream = &call->streams[call->form->affinity];
    const long divisor = call->loop->divisor;
    if (divisor == 0)
        fatal("upc_forall: the affinity divides by zero");

    const bool is_signed = !(allows & __upc_is_unsigned_affinity);
    const uint64_t value = index_at(stream, n), speed = stride_magnitude(stream->stride);
    const uint64_t room = (stream->stride < 0 ? value : ~value) & (UINT64_MAX >> is_signed);
    const bool is_negative = is_signed && (int64_t)value < 0, is_turned = is_signed && divisor < 0;
    const bool is_below_zero = is_negative != is_turned;

    const uint64_t block = is_turned ? -(uint64_t)divisor : (uint64_t)divisor;
    const uint64_t magnitude =
        (is_negative ? -value : value) +
        (is_below_zero && (allows & __upc_is_floored_affinity) ? block - 1 : 0);
    const uint64_t quotient = block == 1 ? magnitude : magnitude / block;
    const uint64_t remainder = magnitude - quotient * block;
    const uint32_t rank = modulo_threads(quotient);
    const bool is_falling = (stream->stride < 0) != is_turned;
    return (affinity_point){block,
                            speed,
                            is_falling != is_below_zero ? block - 1 - remainder : remainder,
                            is_below_zero && rank != 0 ? (uint32_t)upl_impl_job.ranks - rank : rank,
                            is_falling,
                            iterations_within(count, room, speed)};
}

/* Skipping. Places are counted from the start of the owner's block, modulo a round. A step keeps
 * the place modulo the common divisor of speed and round, which may rule the block out for good. */
size_t iterations_to_skip(affinity_point point, uint32_t owner)
{
    const uint64_t threads = (uint64_t)upl_impl_job.ranks;
    if (point.speed == 0)
        return point.count;
    if ((point.block | point.speed) >> 32 != 0 || point.rank >= threads)
        return iterations_within(point.count, point.block - 1 - point.phase, point.speed);

    const uint64_t round = point.block * threads;
    uint64_t behind =
        point.is_falling ? (uint64_t)owner - point.rank : (uint64_t)point.rank - owner;
    behind += (int64_t)behind < 0 ? threads : 0;
    uint64_t place = behind * point.block + point.phase, speed = point.speed;
    if (speed > point.block) {
        speed %= round;
        if (place % common_divisor(speed, round) >= point.block)
            return point.count;
    }
    size_t skipped = 0;
    while (place >= point.block && skipped < point.count) {
        const uint64_t steps = (round - place + speed - 1) / speed;
        place += steps * speed - round;
        skipped += steps;
    }
    return smaller(skipped, point.count);
}

unsigned long __upc_search_own(unsigned long left, unsigned rank, unsigned phase, long stride,
                               unsigned long block)
{
    const stream_form form = {.size = 1, .block = block};
    const loop_stream stream = {.root = {0, rank, phase}, .stride = stride};
    size_t n = 0;
    while (n < left) {
        const affinity_point point = address_point(&form, &stream, n, left - n);
        if (point.rank == (uint32_t)upl_impl_job.rank)
            break;
        n += iterations_to_skip(point, (uint32_t)upl_impl_job.rank);
    }
    return n;
}

/* Extending */

/* If every block has as many iterations as the code expects, then so has each gap between the
 * owner's blocks, times THREADS - 1. */
static bool join_blocks(size_t joined, affinity_point point, iteration_run *run)
{
    if (joined == 0 || joined >> 32 != 0 || joined * point.speed != point.block)
        return false;
    const size_t threads = (size_t)upl_impl_job.ranks;
    run->phase = joined - run->count;
    run->jump = (threads - 1) * joined;
    const size_t end = run->phase + point.count, rounds = end / (threads * joined);
    run->count = rounds * joined + smaller(end - rounds * threads * joined, joined) - run->phase;
    return true;
}

/* The point comes back to its place every round / divisor iterations. Meanwhile it visits the
 * places that are `divisor` apart, so if its block has no other of those, those iterations are all.
 */
bool extend_run(const loop_form *form, affinity_point point, iteration_run *run)
{
    const uint64_t round = point.block * (uint64_t)upl_impl_job.ranks;
    if (point.speed < point.block && join_blocks(form->joined_block, point, run))
        return true;
    if (run->count > 1)
        return false;
    const uint64_t divisor = common_divisor(point.speed, round), period = round / divisor;
    const bool is_alone = point.phase < divisor && point.phase + divisor >= point.block;
    if (!is_alone || (period > 1 && !(form->allows & __upc_has_period)))
        return join_blocks(form->joined_block, point, run);
    run->count = period > 1 ? (point.count - 1) / period + 1 : point.count;
    run->period = run->count > 1 ? period : 1;
    return true;
}
