/* Leaving a lazy value's function by pthread_exit, pthread_cancel or a C++ exception.
 *
 * All three unwind the stack, and call each C frame's personality routine while everything deeper
 * is still intact. So a C function that holds a `frame` names a routine that ends it: its cell
 * fails, and so does the function that made the demand. That takes no instructions and, unlike
 * -fexceptions, nothing from libgcc. */
#ifndef LAZY_UNWIND_H
#define LAZY_UNWIND_H

#include <unwind.h>

/* The type of such a routine, less the arguments that ours ignore. */
typedef _Unwind_Reason_Code unwind_personality(int version, _Unwind_Action actions);

/* The directive that names one. 0x1b says that its address is kept as a 32-bit offset. */
#define UNWIND_BY(routine) ".cfi_personality 0x1b, " #routine "\n"

/* For a function that pushes one frame, and runs the program's code only while that is pushed. It
 * must begin with UNWIND_ENDS_FRAME(), and stay in one piece: gcc splits no cold part off a
 * function that names its section. */
#if __has_attribute(noipa)
#define HOLDS_FRAME __attribute__((noipa, section(".text.frames")))
#else
#define HOLDS_FRAME __attribute__((noinline))
#endif
#define UNWIND_ENDS_FRAME() __asm__ __volatile__(UNWIND_BY(unwind_frame))

#endif
