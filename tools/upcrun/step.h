/* The tasks of a Slurm step, which descend from Slurm's daemon and not from their srun. */
#ifndef UPCRUN_STEP_H
#define UPCRUN_STEP_H

#include <sys/types.h>

/* The first process of one of this host's tasks, or 0 if there is none or `srun` is no srun. */
pid_t step_find_task(pid_t srun);

#endif
