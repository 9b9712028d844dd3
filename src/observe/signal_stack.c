#include "observe/signal_stack.h"

#include "base/numbers.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>

/* Each part is a whole number of pages, whatever their size. */
struct signal_stack {
    char guard[256 * KIB];
    char usable[256 * KIB];
};

/* Mapping and unmapping one take three system calls, so a few are kept for the next. */
static signal_stack *_Atomic spares[16];

signal_stack *signal_stack_create(void)
{
    signal_stack *stack;
    for (size_t i = 0; i < COUNT_OF(spares); i++)
        if (spares[i] && (stack = atomic_exchange(&spares[i], NULL)))
            return stack;
    stack = mmap(NULL, sizeof *stack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    if (mprotect(stack->usable, sizeof stack->usable, PROT_READ | PROT_WRITE) == 0)
        return stack;
    munmap(stack, sizeof *stack);
    return NULL;
}

void signal_stack_recycle(signal_stack *stack)
{
    for (size_t i = 0; i < COUNT_OF(spares); i++)
        if (!spares[i] &&
            atomic_compare_exchange_strong(&spares[i], &(signal_stack *){NULL}, stack))
            return;
    munmap(stack, sizeof *stack);
}

void signal_stack_lend(signal_stack *stack)
{
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack->usable, .ss_size = sizeof stack->usable}, NULL);
}

void signal_stack_destroy(signal_stack *stack)
{
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_sp == stack->usable)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(stack, sizeof *stack);
}
