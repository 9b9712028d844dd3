/* What the code that upcc generates needs from the library. Compiled programs depend on every
 * layout here. It is part of the prelude, so it can include nothing. */
#ifndef UPC_INTERFACE_H
#define UPC_INTERFACE_H

#ifdef UPC_PRELUDE
/* A upl_ptr, under a name that does not clash with <upland/pointer.h>. */
typedef struct __attribute__((aligned(16))) __upc_ptr {
    unsigned long offset;
    unsigned rank, phase;
} __upc_ptr;
/* These are set before any of the program's code runs, so it may keep them in registers. */
#define UPC_SETTLED const
#else
#include <upland/pointer.h>
typedef upl_ptr __upc_ptr;
#define UPC_SETTLED
#endif

/* As in upl_order. */
enum { __upc_relaxed, __upc_strict };

struct __upc_job {
    long reciprocal;                    /* (2^63 - 1) / THREADS */
    const unsigned long *ends, *biases; /* of upl_impl_window_table: one follows the other */
    int wide_misalignment;              /* 15 if 16 aligned bytes can move whole; or else -1 */
    int has_other_hosts;
};

/* A static object that the library must allocate or set. Sizes are in elements, with a dynamic
 * THREADS as 1, unless they say otherwise. It has no padding, for -fpack-struct to remove. */
struct __upc_static {
    const char *name;

    /* Of a shared object. */
    __upc_ptr *object;       /* the pointer that stands for it; NULL for a private one */
    unsigned long size;      /* of an element, in bytes, with any flexible array member */
    unsigned long alignment; /* its highest bit counts */
    unsigned long count, block;
    /* From the dimension with a dynamic THREADS inwards: in the object, and in its image. */
    unsigned long row, image_row;
    unsigned long image_size; /* in bytes */
    long is_weak;

    /* The initial value, if there is one. `set` stores the parts of it that need the job, and
     * returns 0 if one is the address of a shared object that has yet to be allocated. */
    void *image;
    int (*set)(const struct __upc_static *);
    const unsigned long *captures; /* for `set` */
    long is_pending;               /* it has yet to get its whole value */

    /* In the first of an executable's or library's objects, once they have all been created. */
    struct __upc_module *module;
};

#pragma GCC visibility push(default)

extern UPC_SETTLED int __upc_me, __upc_n;
extern UPC_SETTLED struct __upc_job __upc_job;

/* The calling thread is in the body of a controlling upc_forall. */
extern __thread int __upc_in_body __attribute__((tls_model("initial-exec")));

/* Each file's constructor calls it, with all the statics of its executable or shared library. */
void __upc_join(int static_threads, struct __upc_static *first, struct __upc_static *end);
void __upc_leave(struct __upc_static *first,
                 struct __upc_static *end); /* and its destructor this */

/* Copies the low bits of `value` to where `mask` has ones. */
void __upc_set_bits(void *record, const void *mask, unsigned long bytes, const void *value);

/* Makes the value of the caller's thread-local object the one that new threads start with. */
void __upc_set_for_new_threads(const void *object, unsigned long bytes);

/* Accesses of any size and alignment. The first three take the pointer in parts, or gcc would keep
 * a whole one ready in the caller's loop. */
void __upc_read(void *to, unsigned long offset, unsigned rank, unsigned long bytes, int order);
void __upc_write(unsigned long offset, unsigned rank, const void *from, unsigned long bytes,
                 int order);
__upc_ptr __upc_read_pointer(unsigned long offset, unsigned rank, int order);
void __upc_copy(__upc_ptr to, __upc_ptr from, unsigned long bytes);

/* NULL for null, and for another host's memory. */
void *__upc_local(__upc_ptr pointer);

/* The value of its cast to an integer. */
unsigned long __upc_addrfield(__upc_ptr pointer) __attribute__((const));

void __upc_fence(void);
void __upc_notify(void);
void __upc_wait(void);
void __upc_barrier(void);
void __upc_notify_with(int value);
void __upc_wait_with(int value);
void __upc_barrier_with(int value);

#pragma GCC visibility pop

#endif
