/* In a job on several hosts, the launcher starts a shepherd in the place of each rank. That is a
 * crew of one (crew.h), which starts the rank and carries its streams and events to upcrun
 * (link.h). It leaves only when upcrun has the job's whole output and its status, so the launcher
 * has no say in either. */
#ifndef UPCRUN_SHEPHERD_H
#define UPCRUN_SHEPHERD_H

/* upcrun's first argument. The program's words follow, each behind an escape, so that a launcher
 * takes none for an option or a separator of its own. */
#define SHEPHERD_OPTION "--shepherd"
#define SHEPHERD_ESCAPE "+"

/* Returns the status to give the launcher. */
int shepherd_run(char **command);

#endif
