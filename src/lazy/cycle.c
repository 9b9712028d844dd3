#include "lazy/cycle.h"

#include "base/status.h"
#include "lazy/table.h"

#include <stdio.h>

/* Of one thread's part of a long path. */
enum { FIRST_SHOWN = 4, LAST_SHOWN = 2 };

/* The wait that holds `blocked` up, or NULL if its cell's claimant is running. */
static waiter *blocker_of(const waiter *blocked)
{
    const evaluator *claimant = cell_claimant(cell_load(blocked->cell));
    return claimant ? claimant->waiter : NULL;
}

static void print_frame(FILE *text, const frame *top, uint32_t depth)
{
    while (top->depth > depth)
        top = top->parent;
    table_print_cell(text, top->table, top->cell);
    if (top->has_squeezed) {
        fputs(" -> (tail demands) -> ", text);
        table_print_cell(text, top->table, top->running);
    }
    fputs(" -> ", text);
}

/* Prints the frames from the one that holds `cell` up to `top`. */
static void print_frames(FILE *text, const frame *top, const upl_cell *cell)
{
    const frame *holder = top;
    while (holder->cell != cell || holder->mark != FRAME_CLAIMED)
        holder = holder->parent;
    for (uint32_t depth = holder->depth; depth <= top->depth; depth++) {
        uint32_t left = top->depth - depth + 1;
        if (depth == holder->depth + FIRST_SHOWN && left > LAST_SHOWN + 1) {
            fprintf(text, "(%u more) -> ", left - LAST_SHOWN);
            depth += left - LAST_SHOWN;
        }
        print_frame(text, top, depth);
    }
}

/* A lazily claimed cell can be finished by anyone, even now, so a step may have gone. */
static failure describe(const waiter *start, int threads)
{
    char path[STATUS_MESSAGE_SIZE] = "";
    FILE *text = fmemopen(path, sizeof path - 1, "w");
    if (text) {
        const waiter *each = start, *next;
        for (int i = 0; i < threads && (next = blocker_of(each)); i++, each = next)
            print_frames(text, next->owner->top, each->cell);
        table_print_cell(text, start->table, start->cell);
        fclose(text);
    }
    if (threads > 1)
        return failure_record(status_fail(
            UPL_ERR_CYCLE, "a lazy value depends on itself, across %d threads: %s", threads, path));
    return failure_record(status_fail(UPL_ERR_CYCLE, "a lazy value depends on itself: %s", path));
}

/* Some wait of a cycle is not for a spark, since a thief's work always began after its victim's. */
waiter *cycle_break(waiter *newest)
{
    waiter *each = newest, *victim = NULL;
    int threads = 0;
    do {
        victim = victim || each->is_for_spark ? victim : each;
        each = blocker_of(each);
        threads++;
    } while (each && each != newest);
    if (!each || !victim)
        return NULL;
    victim->failure = describe(victim, threads);
    return victim;
}
