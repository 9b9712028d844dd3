/* Which cores each rank gets. The usable ones are those that upcrun itself may run on. */
#ifndef UPCRUN_PLACEMENT_H
#define UPCRUN_PLACEMENT_H

typedef struct placement placement;

/* Spreads `ranks` ranks, or if that is 0 one for each core that a CPU quota lets it keep busy,
 * evenly over the host. With few ranks each gets several cores, for its threads; with many,
 * neighbours share one. */
placement *placement_create(int ranks);
void placement_destroy(placement *places);

int placement_ranks(const placement *places);

/* How many ranks can run at once: the usable hardware threads. */
int placement_processors(const placement *places);

/* Binds the calling process. If the kernel refuses, it runs unbound. */
void placement_bind(const placement *places, int rank);

#endif
