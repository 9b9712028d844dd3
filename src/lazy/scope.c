/* A maker ends its newest spark by lowering `top`, then reading `taken`. A thief raises `taken`,
 * then reads `top`. If each side's write came before its read, at least one sees the other and
 * backs off, and the lock settles it. That takes a fence on both sides; but thefts are rare, so the
 * thief pays for both, with membarrier(2), which runs a fence on every core that the process is
 * using. */
#include "lazy/scope.h"

#include "base/status.h"
#include "lazy/single.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A spark's slot, when it is in none. */
#define SLOT_ENDED ((size_t)0)
#define SLOT_OVERFLOWED SIZE_MAX

/* A theft interrupts the maker, so a thief whose spark was too short-lived stays away a while. */
enum { PENALTY_NS = 20 * 1000 };

static atomic_bool theft_is_allowed;

static size_t load(const size_t *index)
{
    return atomic_load_explicit((const _Atomic size_t *)index, memory_order_acquire);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it misses the write */
static void store(size_t *index, size_t value)
{
    atomic_store_explicit((_Atomic size_t *)index, value, memory_order_release);
}

/* Makers */

void upl_impl_spark_begin(upl_spark *spark)
{
    evaluator *self = evaluator_current();
    pending_complete();
    if (self->scoped.top < UPL_IMPL_SPARKS) {
        sanitizer_release(&self->scoped.top);
        upl_impl_spark_push(&self->scoped, self->scoped.top, spark);
    } else {
        spark->upl_impl_slot = SLOT_OVERFLOWED;
        upl_impl_tally(&self->scoped.made);
    }
}

static void move(upl_impl_spark_stack *stack, size_t from, size_t to)
{
    if (from == to)
        return;
    stack->slots[to] = stack->slots[from];
    stack->slots[to]->upl_impl_slot = to;
}

/* Takes a spark out from anywhere, leaving no gap. Returns whether it had been stolen. */
static bool withdraw(evaluator *self, size_t slot)
{
    upl_impl_spark_stack *stack = &self->scoped;
    mutex_lock(&self->theft);
    bool stolen = slot < stack->taken;
    if (stolen) {
        store(&stack->taken, stack->taken - 1);
        move(stack, stack->taken, slot);
        slot = stack->taken;
    }
    store(&stack->top, stack->top - 1);
    move(stack, stack->top, slot);
    mutex_unlock(&self->theft);
    return stolen;
}

upl_status upl_impl_spark_end(upl_spark *spark, bool wanted)
{
    evaluator *self = evaluator_current();
    size_t slot = spark->upl_impl_slot;
    if (slot != SLOT_OVERFLOWED && (slot >= self->scoped.top || self->scoped.slots[slot] != spark))
        fatal("upl_spark_%s: the spark at %p has ended, or this thread did not begin it",
              wanted ? "demand" : "discard", (void *)spark);
    bool stolen = slot != SLOT_OVERFLOWED && withdraw(self, slot);
    spark->upl_impl_slot = SLOT_ENDED;

    if (stolen) {
        await_spark(self, &spark->upl_impl_cell);
        cell_word outcome = cell_load(&spark->upl_impl_cell);
        return outcome == CELL_DONE || !wanted ? UPL_OK : evaluator_fail(self, outcome);
    }
    upl_impl_tally(&self->scoped.kept);
    upl_status status =
        wanted ? spark->upl_impl_function(spark->upl_impl_context, spark->upl_impl_result) : UPL_OK;
    return status == UPL_OK ? UPL_OK : upl_impl_spark_failed(status);
}

upl_status upl_impl_spark_failed(upl_status status)
{
    evaluator *self = evaluator_current();
    return self->top == &self->root ? status
                                    : evaluator_fail(self, frame_failure(self->top, status));
}

/* Thieves */

void scope_allow_theft(void)
{
    theft_is_allowed =
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void scope_fence_makers(void)
{
    if (theft_is_allowed && syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
        theft_is_allowed = false;
}

bool scope_has_sparks(const evaluator *owner)
{
    return load(&owner->scoped.taken) < load(&owner->scoped.top) && theft_is_allowed;
}

/* Returns the spark with its cell claimed, or NULL. */
static upl_spark *steal(evaluator *self, evaluator *victim)
{
    upl_impl_spark_stack *stack = &victim->scoped;
    upl_spark *spark = NULL;
    race_reach(RACE_STEAL);
    mutex_lock(&victim->theft);
    size_t slot = stack->taken;
    store(&stack->taken, slot + 1);
    scope_fence_makers();
    if (theft_is_allowed && slot < load(&stack->top)) {
        sanitizer_acquire(&stack->top);
        spark = __atomic_load_n(&stack->slots[slot], __ATOMIC_RELAXED);
        atomic_store(cell_atomic(&spark->upl_impl_cell), cell_claim_by(self));
    } else {
        store(&stack->taken, slot);
    }
    mutex_unlock(&victim->theft);
    return spark;
}

bool scope_run_one(evaluator *self, evaluator *victim)
{
    if (!scope_has_sparks(victim))
        return false;
    upl_spark *spark = steal(self, victim);
    if (!spark) {
        wait_spin(PENALTY_NS);
        return false;
    }
    upl_impl_tally(&self->eager_entries);
    upl_impl_tally(&self->counts.sparks_run);
    /* A failure stays in the cell, and the caller has no frame for it to stick to. */
    single_evaluate(self, &spark->upl_impl_cell, spark->upl_impl_function, spark->upl_impl_context,
                    spark->upl_impl_result);
    return true;
}
