#include "lazy/stack.h"

#include "base/headroom.h"
#include "base/pending.h"
#include "base/status.h"

#include <upland/thread.h>

#include <inttypes.h>
#include <sys/mman.h>

#define SEGMENT_SIZE (8 * MIB)
#define GUARD_SIZE (64 * KIB) /* a whole number of pages, of any size */
#define RESERVE (256 * KIB)   /* what each function can count on */

/* Calls task(context) with the stack pointer at `top`. It is an ordinary call in every other way,
 * so unwinders and shadow stacks follow it; swapcontext would also cost two system calls. */
failure stack_call(void *context, stack_task *task, char *top);

__asm__(".pushsection .text\n"
        ".globl stack_call\n"
        ".hidden stack_call\n"
        ".type stack_call, %function\n"
        ".balign 16\n"
        "stack_call:\n"
        ".cfi_startproc\n"
#ifdef __x86_64__
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    call *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
#else
        "    stp x29, x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    mov sp, x2\n"
        "    blr x1\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], 16\n"
        "    .cfi_def_cfa sp, 0\n"
#endif
        "    ret\n"
        ".cfi_endproc\n"
        ".size stack_call, . - stack_call\n"
        ".popsection");

/* With no `ulimit -s`, the main thread's bounds reach as far as the next mapping. Memory is checked
 * for each segment, so they take over after as much of any stack. */
void stack_adopt(evaluator *self)
{
    upl_stack stack = upl_thread_stack(upl_thread_current());
    uint64_t size = smaller((uint64_t)(stack.high - stack.low), SEGMENT_SIZE);
    self->stack_limit = (uintptr_t)stack.high - size + RESERVE;
}

void stack_release(evaluator *self)
{
    if (self->spare_segment)
        munmap(self->spare_segment, SEGMENT_SIZE);
    self->spare_segment = NULL;
}

static char *map_segment(void)
{
    char *segment =
        mmap(NULL, SEGMENT_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (segment == MAP_FAILED)
        return NULL;
    mprotect(segment, GUARD_SIZE, PROT_NONE);
    return segment;
}

static failure refuse_for_memory(void)
{
    return failure_record(
        status_fail(UPL_ERR_MEMORY,
                    "no memory for more stack, with demands of lazy values nested %" PRIu32
                    " deep; demand the deep ones first, or use tail demands",
                    evaluator_of_thread->top->depth));
}

typedef struct visit {
    stack_task *task;
    void *context;
    bool is_first; /* to this segment, so its pages are yet to be found */
} visit;

/* Memory is checked from the new segment, since the old stack may be too small to read files. */
__attribute__((no_sanitize_address)) static failure on_segment(void *context)
{
    const visit *self = context;
    const void *old_low = NULL;
    size_t old_size = 0;
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &old_low, &old_size);
    failure outcome = self->is_first && headroom() < 2 * SEGMENT_SIZE ? refuse_for_memory()
                                                                      : self->task(self->context);
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(NULL, old_low, old_size);
    return outcome;
}

static failure call_on(char *segment, visit *planned)
{
    void *saved = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&saved, segment, SEGMENT_SIZE);
    failure outcome = stack_call(planned, on_segment, segment + SEGMENT_SIZE);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(saved, NULL, NULL);
    return outcome;
}

failure stack_extend(evaluator *self, stack_task *task, void *context)
{
    pending_pause();
    if (self->top->depth >= self->depth_limit)
        return failure_record(status_fail(UPL_ERR_LIMIT,
                                          "demands of lazy values nest over %" PRIu32
                                          " deep; demand the deep ones "
                                          "first, use tail demands, or raise UPLAND_LAZY_DEPTH",
                                          self->depth_limit));
    visit planned = {task, context, !self->spare_segment};
    char *segment = planned.is_first ? map_segment() : self->spare_segment;
    if (!segment)
        return refuse_for_memory();
    self->spare_segment = NULL;

    uintptr_t outer_limit = self->stack_limit;
    self->stack_limit = (uintptr_t)segment + GUARD_SIZE + RESERVE;
    failure outcome = call_on(segment, &planned);
    self->stack_limit = outer_limit;

    /* Keeping one spares a function at a segment's edge from mapping one for each demand. */
    stack_release(self);
    self->spare_segment = segment;
    return outcome;
}
