/* The text of the prelude's parts. The build gives the folder where it has preprocessed them. */
#include "lower/pieces.h"

#define EMBED(label, file)                                                                         \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #label "\n" #label ": .incbin \"" UPCC_PRELUDE "/" file "\"\n"               \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char(label)[]

EMBED(prelude_base, "base.i");
EMBED(prelude_checked, "checked.i");
EMBED(prelude_loops, "loops.i");
EMBED(prelude_atomics, "atomics.i");

const char *const prelude_texts[PRELUDE_PARTS] = {prelude_base, prelude_checked, prelude_loops,
                                                  prelude_atomics};
