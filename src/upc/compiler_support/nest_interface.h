/* What a loop nest that holds no synchronisation needs from the library, between hosts. Like
 * interface.h, which comes before it, it is part of the prelude.
 *
 * While a thread is in a nest, its general reads of other hosts go through a cache. An *inspector*,
 * a slice of the nest with only what its addresses need, runs ahead to fill that. A function that
 * the nest calls may open a nest of its own. */
#ifndef UPC_NEST_INTERFACE_H
#define UPC_NEST_INTERFACE_H

/* What a nest allows, if all its pairs are apart. The cache needs neither. */
enum {
    __upc_defers_marked = 1 << 0, /* nothing else in it touches the targets of its marked updates */
    __upc_defers_atomics = 1 << 1, /* the same for all its atomics that do not fetch */
    __upc_pipelines = 1 << 2       /* its inspector is exact, and may perform far atomics early */
};

/* Two pointers, which are apart if they lead into different objects. Either may be bad. A private
 * one has its address for an offset, and this for a rank. */
enum { __upc_private_rank = 0x7fffffff };
struct __upc_pair {
    __upc_ptr a, b;
};

/* One pass of an inspector. It takes one from `fuel` in each iteration, and ends when there is
 * none; the library takes the rest once enough is in flight. */
struct __upc_pass {
    long fuel;
    long commits;        /* this is an exact inspector's last pass */
    unsigned long state; /* 0 before the first; then the library's, as is the rest */
    unsigned long rest[3];
};

#pragma GCC visibility push(default)

/* A bit for each of the thread's open nests, which is set when its inspector should run. */
extern __thread unsigned long __upc_inspections_due __attribute__((tls_model("initial-exec")));

/* Only for a job with other hosts. The first returns the nest's bit, or 0 if there are too many;
 * `pairs` last until the second, which completes nothing but leaves nothing held back. */
unsigned long __upc_open_nest(unsigned allows, const struct __upc_pair *pairs, unsigned count);
void __upc_close_nest(unsigned long bit);

/* The first, with no pairs, for any job: on one host it returns 0, which closing ignores. To test
 * for those cases inline would take gcc as long as a small loop does. */
unsigned long __upc_enter_nest(unsigned allows);

/* Comes before code that never returns to the nest or strip around it, if there is one. It sends
 * what the thread's strips have delayed, and closes its nests; to close them again does nothing. */
void __upc_abandon_nests(void);

/* Fetches again whatever old copies the thread's views are of. Any thread may call it at any time.
 */
void __upc_renew_views(void);

/* Reads made early, which the program may never make. These never fault or report: a bad pointer
 * gives zeros. The second is for private memory, and is slow. */
void __upc_try_read(void *to, unsigned long offset, unsigned rank, unsigned long bytes);
void __upc_try_load(void *to, const void *from, unsigned long bytes);

/* For inspectors:  while (__upc_next_pass(&pass, bit)) { the slice }
 *
 * It waits for what the last pass asked for, and returns whether another could ask for more. */
int __upc_next_pass(struct __upc_pass *pass, unsigned long bit);

/* These take any pointer, near, far or bad. The first asks for bytes that the nest will read, and
 * the second for `count` elements, `stride` elements apart. The third gives their value and returns
 * 1, if that takes no waiting, or else asks for them. */
void __upc_prefetch_bytes(unsigned long offset, unsigned rank, unsigned long bytes);
void __upc_prefetch_elements(__upc_ptr first, long stride, unsigned long count, unsigned long size,
                             unsigned long block);
int __upc_peek(void *to, unsigned long offset, unsigned rank, unsigned long bytes);

/* __upc_try_load, which remembers good pages for the pass. Returns whether the pointer was good. */
int __upc_peek_private(void *to, const void *from, unsigned long bytes);

/* A pass that commits is a prefix of what the nest will do, so the nest must see what it saw. It
 * logs each of its shared reads, by their site in the source, and stops at the first call here that
 * returns 0. The nest takes them from the log while there are any, and then reads as usual; the
 * address that it gets is good until its next such read. Sites are numbered from 0.
 *
 * Of the relaxed atomics that the pass comes to, the library performs those on other hosts, in
 * order. When the nest reaches one, the library only gives it the result. The arguments are those
 * of upc_atomic_relaxed. */
enum { __upc_most_sites = 32, __upc_largest_logged = 16 };
int __upc_log_read(void *to, unsigned site, unsigned long offset, unsigned rank,
                   unsigned long bytes);
const void *__upc_replay_read(unsigned site, unsigned long offset, unsigned rank,
                              unsigned long bytes);
int __upc_log_atomic(unsigned long domain, int fetches, int op, __upc_ptr target,
                     unsigned long size, unsigned long a, unsigned long b);

#pragma GCC visibility pop

#endif
