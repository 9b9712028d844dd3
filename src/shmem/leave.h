/* For tools/oshcc/leaving.c. */
#ifndef SHMEM_LEAVE_H
#define SHMEM_LEAVE_H

/* If the library has been finalised, holds the job's final barrier now. */
__attribute__((visibility("default"))) void upl_impl_shmem_leave(void);

#endif
