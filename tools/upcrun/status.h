/* upcrun --status: what the ranks of a running job are doing. */
#ifndef UPCRUN_STATUS_H
#define UPCRUN_STATUS_H

#include <sys/types.h>

/* `process` is a rank, or an ancestor of one. Exits if there is none, or none answers. */
void status_show(pid_t process);

#endif
