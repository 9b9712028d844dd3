/* Collective calls on shared arrays. If an argument is wrong, or differs between threads, the job
 * ends with a message. NOSYNC is treated as MYSYNC. */
#ifndef UPC_COLLECTIVE_H
#define UPC_COLLECTIVE_H

#include <stddef.h>
#include <upc_types.h>

/* Operations that call the function argument. */
#define UPC_FUNC 0x08000
#define UPC_NONCOMM_FUNC 0x10000

#ifdef __UPC__

void upc_all_broadcast(shared void *__dst, shared const void *__src, size_t __nbytes,
                       upc_flag_t __flags);
void upc_all_scatter(shared void *__dst, shared const void *__src, size_t __nbytes,
                     upc_flag_t __flags);
void upc_all_gather(shared void *__dst, shared const void *__src, size_t __nbytes,
                    upc_flag_t __flags);
void upc_all_gather_all(shared void *__dst, shared const void *__src, size_t __nbytes,
                        upc_flag_t __flags);
void upc_all_exchange(shared void *__dst, shared const void *__src, size_t __nbytes,
                      upc_flag_t __flags);
void upc_all_permute(shared void *__dst, shared const void *__src, shared const int *__perm,
                     size_t __nbytes, upc_flag_t __flags);

/* A floating-point result has the same bits on every run with the same number of threads. A
 * reduction of one element is that element, even for UPC_LOGAND and UPC_LOGOR. */
#define __UPC_REDUCTION(T, name)                                                                   \
    void name(shared void *__dst, shared const void *__src, upc_op_t __op, size_t __nelems,        \
              size_t __blk_size, T (*__func)(T, T), upc_flag_t __flags)

__UPC_REDUCTION(signed char, upc_all_reduceC);
__UPC_REDUCTION(unsigned char, upc_all_reduceUC);
__UPC_REDUCTION(short, upc_all_reduceS);
__UPC_REDUCTION(unsigned short, upc_all_reduceUS);
__UPC_REDUCTION(int, upc_all_reduceI);
__UPC_REDUCTION(unsigned, upc_all_reduceUI);
__UPC_REDUCTION(long, upc_all_reduceL);
__UPC_REDUCTION(unsigned long, upc_all_reduceUL);
__UPC_REDUCTION(float, upc_all_reduceF);
__UPC_REDUCTION(double, upc_all_reduceD);
__UPC_REDUCTION(long double, upc_all_reduceLD);

__UPC_REDUCTION(signed char, upc_all_prefix_reduceC);
__UPC_REDUCTION(unsigned char, upc_all_prefix_reduceUC);
__UPC_REDUCTION(short, upc_all_prefix_reduceS);
__UPC_REDUCTION(unsigned short, upc_all_prefix_reduceUS);
__UPC_REDUCTION(int, upc_all_prefix_reduceI);
__UPC_REDUCTION(unsigned, upc_all_prefix_reduceUI);
__UPC_REDUCTION(long, upc_all_prefix_reduceL);
__UPC_REDUCTION(unsigned long, upc_all_prefix_reduceUL);
__UPC_REDUCTION(float, upc_all_prefix_reduceF);
__UPC_REDUCTION(double, upc_all_prefix_reduceD);
__UPC_REDUCTION(long double, upc_all_prefix_reduceLD);

/* Berkeley's extension: `dst` has an element on each thread, and each gets the result. */
__UPC_REDUCTION(signed char, bupc_all_reduce_allC);
__UPC_REDUCTION(unsigned char, bupc_all_reduce_allUC);
__UPC_REDUCTION(short, bupc_all_reduce_allS);
__UPC_REDUCTION(unsigned short, bupc_all_reduce_allUS);
__UPC_REDUCTION(int, bupc_all_reduce_allI);
__UPC_REDUCTION(unsigned, bupc_all_reduce_allUI);
__UPC_REDUCTION(long, bupc_all_reduce_allL);
__UPC_REDUCTION(unsigned long, bupc_all_reduce_allUL);
__UPC_REDUCTION(float, bupc_all_reduce_allF);
__UPC_REDUCTION(double, bupc_all_reduce_allD);
__UPC_REDUCTION(long double, bupc_all_reduce_allLD);

#endif

#endif
