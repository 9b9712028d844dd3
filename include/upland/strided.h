/* Putting and getting a section of an array of any shape: a column, a face of a block, every third
 * element backwards. Between hosts it is packed and travels whole, not row by row.
 *
 * A section is made of elements of `size` bytes. Each of its `count` dimensions has an extent, and
 * a stride in bytes for each side. Element (i, j, ...) is copied
 *
 *     from   from + i * dimensions[0].from_stride + j * dimensions[1].from_stride + ...
 *     to     to   + i * dimensions[0].to_stride   + j * dimensions[1].to_stride   + ...
 *
 * Dimensions may be listed in any order. With none, there is one element. If `size` or an extent is
 * 0, nothing moves. Strides may be negative, and a source's may be 0.
 *
 * The global side lies in one rank's memory, whatever the array's layout. No byte may be written
 * twice, or be both read and written. A section that leaves the heap ends the job, as do too many
 * dimensions and a destination's stride that is less than `size`.
 *
 * Like bulk transfers (access.h), these are relaxed, need no alignment, and may tear.
 *
 *     double tile[ROWS][COLUMNS];           // into a matrix whose rows hold `width` doubles
 *     const upl_dimension shape[] = {
 *         {ROWS, width * sizeof(double), sizeof tile[0]},
 *         {COLUMNS, sizeof(double), sizeof(double)}};
 *     upl_put_strided(corner, tile, sizeof(double), shape, 2);
 */
#ifndef UPLAND_STRIDED_H
#define UPLAND_STRIDED_H

#include <upland/pointer.h>
#include <upland/types.h>

UPL_IMPL_BEGIN

#define UPL_MAX_DIMENSIONS 15

typedef struct upl_dimension {
    size_t extent;
    ptrdiff_t to_stride, from_stride;
} upl_dimension;

void upl_put_strided(upl_ptr to, const void *from, size_t size, const upl_dimension *dimensions,
                     size_t count);
void upl_get_strided(void *to, upl_ptr from, size_t size, const upl_dimension *dimensions,
                     size_t count);

/* Non-blocking, as in access.h. `dimensions` may be reused on return. */
upl_handle upl_put_strided_nb(upl_ptr to, const void *from, size_t size,
                              const upl_dimension *dimensions, size_t count);
upl_handle upl_get_strided_nb(void *to, upl_ptr from, size_t size, const upl_dimension *dimensions,
                              size_t count);
void upl_put_strided_nbi(upl_ptr to, const void *from, size_t size, const upl_dimension *dimensions,
                         size_t count);
void upl_get_strided_nbi(void *to, upl_ptr from, size_t size, const upl_dimension *dimensions,
                         size_t count);

/* A put and then a signal, as upl_put_signal and its non-blocking forms are (wait.h). */
void upl_put_strided_signal(upl_ptr to, const void *from, size_t size,
                            const upl_dimension *dimensions, size_t count, upl_ptr word, upl_op op,
                            uint64_t value);
upl_handle upl_put_strided_signal_nb(upl_ptr to, const void *from, size_t size,
                                     const upl_dimension *dimensions, size_t count, upl_ptr word,
                                     upl_op op, uint64_t value);
void upl_put_strided_signal_nbi(upl_ptr to, const void *from, size_t size,
                                const upl_dimension *dimensions, size_t count, upl_ptr word,
                                upl_op op, uint64_t value);

UPL_IMPL_END

#ifdef UPLAND_CHECK
#include <upland/impl/pinned.h>
#endif

#endif
