/* The workers that run sparks. Its other calls are in upland/spark.h. */
#ifndef LAZY_POOL_H
#define LAZY_POOL_H

/* Adds to the count of threads that are asleep on a cell. A spare worker may use each one's core.
 */
void pool_count_blocked(int change);

#endif
