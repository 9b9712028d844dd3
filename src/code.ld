/* Puts the library's code in one range, so that a backtrace can tell it from the program's. */
SECTIONS {
    .text : {
        HIDDEN(library_code_begin = .);
        *(.text.unlikely .text.unlikely.*)
        *(.text .text.*)
        HIDDEN(library_code_end = .);
    }
}
