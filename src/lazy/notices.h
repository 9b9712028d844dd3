/* Failures as other ranks can read them. Each rank keeps its latest messages in global memory. */
#ifndef LAZY_NOTICES_H
#define LAZY_NOTICES_H

#include "lazy/failure.h"

typedef struct notices notices;

/* Collective. */
upl_status notices_create(notices **made);
void notices_destroy(notices *self);

/* Between a failure of this process, and a word that means it on any rank. */
cell_word notices_post(notices *self, failure own);
failure notices_read(notices *self, cell_word posted);

#endif
