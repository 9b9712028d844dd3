/* Reads of other hosts' memory that a run of iterations fetched before it began. */
#ifndef UPC_LOOP_FORESEE_H
#define UPC_LOOP_FORESEE_H

#include <upland/pointer.h>

/* Returns false if the calling thread did not foresee this one. */
bool foresee_recall(void *to, upl_ptr from, size_t bytes);

#endif
