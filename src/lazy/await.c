/* A waiter marks the cell WAITED and joins the list in one hold of the lock. The cell's finisher
 * sees the mark, then takes the lock, so it finds the waiter. Sleeping is rare, so one list serves
 * all.
 *
 * Only running threads claim cells, so it is always a wait that closes a cycle of waits. Each is
 * checked under the lock, and so the list never holds a cycle. */
#include "lazy/await.h"

#include "lazy/cycle.h"
#include "lazy/pool.h"
#include "lazy/table.h"
#include "observe/awaiting.h"

enum { WOKEN = FLAG_FIRST_VALUE };

static mutex lock;
static waiter *waiters; /* guarded */

typedef bool waiter_test(const waiter *candidate, const void *context);

static void wake_each(waiter_test *is_due, const void *context)
{
    for (waiter **link = &waiters, *each; (each = *link);) {
        if (!is_due(each, context)) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        each->owner->waiter = NULL;
        flag_raise(&each->woken, WOKEN);
    }
}

static bool is_for_cell(const waiter *candidate, const void *cell)
{
    return candidate->cell == cell;
}

static bool is_for_table(const waiter *candidate, const void *table)
{
    return candidate->table == table;
}

static bool is_same(const waiter *candidate, const void *other)
{
    return candidate == other;
}

void await_wake_cell(const upl_cell *cell)
{
    mutex_lock(&lock);
    wake_each(is_for_cell, cell);
    mutex_unlock(&lock);
}

void await_wake_table(const upl_memo *table)
{
    mutex_lock(&lock);
    wake_each(is_for_table, table);
    mutex_unlock(&lock);
}

static bool is_cancelled(const waiter *self)
{
    return self->table && table_is_cancelled(self->table);
}

static bool is_over(void *context)
{
    const waiter *self = context;
    cell_state state = cell_state_of(cell_load(self->cell));
    return (state != CELL_CLAIMED && state != CELL_COMMITTING) || is_cancelled(self);
}

/* Returns whether it joined the list. If it closed a cycle, one of the cycle has been woken. */
static bool enlist(waiter *self)
{
    cell_word word = cell_load(self->cell);
    if (!cell_claimant(word) || is_cancelled(self))
        return false;
    race_reach(RACE_ENLIST);
    if (!cell_swap(self->cell, word, word | CELL_WAITED))
        return false;
    self->next = waiters;
    waiters = self->owner->waiter = self;
    waiter *victim = cycle_break(self);
    if (victim)
        wake_each(is_same, victim);
    return true;
}

static bool look(void *object, sighting *seen)
{
    const waiter *self = object;
    const evaluator *claimant = cell_claimant(cell_load(self->cell));
    phrase name = {""};
    FILE *text = fmemopen(name.text, sizeof name.text / 2, "w");
    if (text) {
        table_print_cell(text, self->table, self->cell);
        fclose(text);
    }
    seen->what = phrase_of("for the lazy value %s", name.text);
    seen->holder = claimant ? claimant->identity : 0;
    return true;
}

static failure await(waiter *self)
{
    AWAITING(AWAITED_CELL, look, self);
    race_reach(RACE_AWAIT);
    bool is_own_claim = cell_peek(self->cell) == cell_claim_by(self->owner);
    if (!is_own_claim && wait_briefly(is_over, self, WAIT_FOREVER))
        return NO_FAILURE;
    mutex_lock(&lock);
    bool enlisted = enlist(self);
    mutex_unlock(&lock);
    if (enlisted) {
        race_reach(RACE_SLEEP);
        pool_count_blocked(+1);
        flag_sleep(&self->woken, WAIT_FOREVER);
        pool_count_blocked(-1);
    }
    return self->failure;
}

failure await_cell(evaluator *self, upl_cell *cell, const upl_memo *table)
{
    return await(&(waiter){.owner = self, .cell = cell, .table = table});
}

void await_spark(evaluator *self, upl_cell *cell)
{
    while (cell_claimant(cell_load(cell)))
        await(&(waiter){.owner = self, .cell = cell, .is_for_spark = true});
}
