/* For -static: puts the C library's variables on pages ahead of the program's, which stay private.
 * The library resets them in a forked child, before the child can be given its own copy. */
SECTIONS {
    .upland.libc : {
        *libc.a:*(.data .data.rel .data.rel.local .bss COMMON)
        . = ALIGN(CONSTANT(MAXPAGESIZE));
        upl_impl_libc_end = .;
    }
} INSERT BEFORE .data;
