/* A thread's record of an open file. Each thread has its own descriptor. A handle's offset is a
 * serial number that is never used again, so a stale handle is always known as one.
 *
 * A rank makes collective calls one at a time, so nothing here needs a lock. While there is a
 * `worker`, only it may use `*pending` or `is_dirty`, and nobody changes the rest. */
#ifndef UPC_IO_FILE_H
#define UPC_IO_FILE_H

#include "base/cancel.h"
#include "upc/face.h"
#include "upc/io/agree.h"
#include "upc/io/hints.h"

#include <upland/pointer.h>
#include <upland/thread.h>

/* Begins each call, all of which may reach libc's cancellation points. */
#define IO_FACE(call)                                                                              \
    DEFER_CANCELLATION();                                                                          \
    UPL_IMPL_COLLECTIVE_FACE(call, 0)

typedef struct io_file {
    struct io_file *next;
    uint64_t serial;
    char *name;
    int flags; /* upc_all_fopen's, as upc_all_fcntl changed them */
    io_hints hints;
    int descriptor;              /* or -1 */
    int directory;               /* where `name` starts if the file is to be deleted, or -1 */
    upc_off_t position;          /* a common pointer is the same number on every thread */
    bool is_dirty;               /* this thread has changed the file since it last flushed */
    upl_ptr lock;                /* makes transfers atomic under UPC_STRONG_CA */
    struct io_transfer *pending; /* the asynchronous operation, or NULL */
    upl_thread *worker;          /* carries it out, or NULL */
} io_file;

/* All threads create the same records in the same order. Destroying closes what is still open. */
io_file *io_file_create(const char *name, int flags);
void io_file_destroy(io_file *file);

/* The newest open file, or NULL; `next` leads to the others. */
io_file *io_files(void);

/* NULL if the handle is null or stale. */
io_file *io_file_find(upl_ptr handle);

/* These end the job instead; the second also if an asynchronous operation is outstanding. */
io_file *io_file_require(upl_ptr handle);
io_file *io_file_require_idle(upl_ptr handle);

/* Sends this thread's writes to the device. Returns an error, as do the next two. */
int io_file_flush(io_file *file);

/* Asks the file system for the size. That also drops what a network file system has cached of a
 * file that another host has changed. */
int io_file_measure(const io_file *file, upc_off_t *size);

/* Makes the writes that other hosts have flushed visible here. */
int io_file_refresh(const io_file *file);

/* Collective: upc_all_fsync. */
int io_file_sync(io_file *file);

#endif
