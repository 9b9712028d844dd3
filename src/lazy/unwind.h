/* Leaving a lazy value's function by pthread_exit, pthread_cancel or a C++ exception.
 *
 * All three unwind the stack, and call each frame's personality routine while everything deeper is
 * still intact. So a frame's function is called through a stub whose routine ends that frame: its
 * cell fails, and so does the function that made the demand. That needs no record at run time and,
 * unlike -fexceptions, nothing from libgcc. */
#ifndef LAZY_UNWIND_H
#define LAZY_UNWIND_H

#include "lazy/stack.h"

#include <unwind.h>

/* The stubs. Each calls its last argument with the others, on behalf of the top frame. */
upl_status unwind_call_single(void *context, void *result, upl_cell_function *function);
upl_status unwind_call_dense(upl_memo *table, size_t index, void *result, void *context,
                             upl_dense_function *function);
upl_status unwind_call_hashed(upl_memo *table, const void *key, size_t key_size, void *result,
                              void *context, upl_hashed_function *function);
failure unwind_call_task(void *context, stack_task *task);

/* Assembly around the body of a function that has a personality routine. 0x1b says that the
 * routine's address is kept as a 32-bit offset. */
#define UNWIND_FUNCTION(name, personality, body)                                                   \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl " #name "\n"                                                                   \
            ".hidden " #name "\n"                                                                  \
            ".type " #name ", %function\n"                                                         \
            ".balign 16\n" #name ":\n"                                                             \
            ".cfi_startproc\n"                                                                     \
            ".cfi_personality 0x1b, " #personality "\n" body "    ret\n"                           \
            ".cfi_endproc\n"                                                                       \
            ".size " #name ", . - " #name "\n"                                                     \
            ".popsection")

/* The type of such a routine, less the arguments that these ignore. */
typedef _Unwind_Reason_Code unwind_personality(int version, _Unwind_Action actions);

#endif
