/* Room for nested demands. When a thread's stack runs low, evaluation goes on in a fresh segment.
 */
#ifndef LAZY_STACK_H
#define LAZY_STACK_H

#include "lazy/evaluator.h"

/* At the start and the end of the calling thread's use of `self`. */
void stack_adopt(evaluator *self);
void stack_release(evaluator *self);

/* Whether one more function may be called from here. */
static inline bool stack_has_room(const evaluator *self)
{
    uintptr_t here;
#ifdef __x86_64__
    __asm__ __volatile__("mov %%rsp, %0" : "=r"(here));
#else
    __asm__ __volatile__("mov %0, sp" : "=r"(here));
#endif
    return UPL_IMPL_LIKELY(here > self->stack_limit) &&
           UPL_IMPL_LIKELY(self->top->depth < self->depth_limit);
}

typedef failure stack_task(void *context);

/* If not: pauses, and calls `task` where there is room. Fails at the depth limit, or memory's. */
UPL_IMPL_COLD failure stack_extend(evaluator *self, stack_task *task, void *context);

#endif
