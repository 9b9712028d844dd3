/* The executable as it lies in this process, and moving its variables onto a memfd.
 *
 * The move must precede other threads, and so the job, whose segment is not yet known: hence a file
 * of their own. It is laid out as the executable's addresses are, from `base`:
 *
 *     | constants and code: holes | RELRO: a copy | .data and .bss: mapped in their place |
 *
 * Under -static the C library's variables may follow RELRO, and are then treated as it is.
 * A page of zeros stays a hole. collective/statics.c maps the file into the symmetric zone. */
#ifndef MEMORY_IMAGE_H
#define MEMORY_IMAGE_H

#include "memory/heap.h"

#include <upland/statics.h>

#include <link.h>

typedef ElfW(Phdr) program_header;

/* Spans here are of whole pages, as offsets from `base`. Written before the job has threads, and in
 * a forked child; but upl_statics_share writes the last three. */
typedef struct program_image {
    const program_header *headers, *headers_end;
    uintptr_t bias; /* address - the header's address */
    char *base;     /* the same on every rank, less the bias */
    uint64_t page;
    span whole;
    span relro;     /* written by the loader, and read-only since */
    span variables; /* from the first writable page to the last */
    uint64_t layout;

    int file;    /* -1 unless the variables are on it */
    ino_t inode; /* tells if the program has closed that descriptor */
    int error;   /* the errno that kept them off it */

    /* Zero until they are shared. */
    span positions; /* in the symmetric zone */
    upl_statics result;
    struct promoter *promoter;
} program_image;

/* Whether the pointer is to some rank's variables or constants. */
static inline bool image_holds(upl_ptr pointer)
{
    const program_image *image = this_job.image;
    return image && pointer.offset - UPL_IMPL_ORIGIN - image->positions.begin <
                        span_length(image->positions);
}

/* Fails, naming `call`, unless upl_statics_prepare has moved the variables. */
upl_status image_check(const program_image *image, const char *call);

/* Opens the executable's file, or returns -1. */
int image_open_executable(const program_image *image);

/* Maps its read-only segments where they belong in a view of the image. */
bool image_map_constants(const program_image *image, int executable, char *view);

#endif
