/* Room for nested demands. They run in segments of stack that the library maps.
 *
 * A program's stack is trusted with little: a coroutine's may be small, and if it was carved out of
 * the thread's own, nothing shows where it ends. So an outermost demand runs in place only on the
 * thread's own stack, and those within it only in a narrow window around it. */
#ifndef LAZY_STACK_H
#define LAZY_STACK_H

#include "lazy/evaluator.h"

/* At the start and the end of the calling thread's use of `self`. */
void stack_adopt(evaluator *self);
void stack_release(evaluator *self);

UPL_IMPL_HELPER uintptr_t stack_pointer(void)
{
    uintptr_t here;
#ifdef __x86_64__
    __asm__ __volatile__("mov %%rsp, %0" : "=r"(here));
#else
    __asm__ __volatile__("mov %0, sp" : "=r"(here));
#endif
    return here;
}

static inline bool stack_range_has(stack_range range, uintptr_t address)
{
    return address - range.low < range.size;
}

/* Whether one more function may be called from here. */
static inline bool stack_has_room(const evaluator *self)
{
    return UPL_IMPL_LIKELY(stack_range_has(self->stack.window, stack_pointer())) &&
           UPL_IMPL_LIKELY(self->top->depth < self->depth_limit);
}

/* The same, but for an outermost demand it moves the window here if it can. */
bool stack_make_room(evaluator *self);

typedef failure stack_task(void *context);

/* If not: calls `task` where there is room. Fails at the depth limit, or memory's. Outgrowing a
 * segment is a pause. */
failure stack_extend(evaluator *self, stack_task *task, void *context);

/* Whether `object` lies deeper than `mark` in the stack that the calling thread is using. */
bool stack_is_deeper(const evaluator *self, const void *object, const void *mark);

#endif
