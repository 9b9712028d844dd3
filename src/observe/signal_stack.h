/* Stacks on which a thread can report that its own has overflowed. The program's handlers with
 * SA_ONSTACK run there too, so each is roomy, and has a guard below it. */
#ifndef OBSERVE_SIGNAL_STACK_H
#define OBSERVE_SIGNAL_STACK_H

typedef struct signal_stack signal_stack;

/* Returns NULL, and sets errno, if it cannot be mapped. */
signal_stack *signal_stack_create(void);

/* Gives it to the calling thread, unless that has one. */
void signal_stack_lend(signal_stack *stack);

/* Each ends a stack's use. The first takes it from the calling thread, and unmaps it. The second is
 * for one that no living thread has, and may keep it for reuse. */
void signal_stack_destroy(signal_stack *stack);
void signal_stack_recycle(signal_stack *stack);

#endif
