/* A cgroup's limit on processor time, as `docker run --cpus` and systemd's CPUQuota set. */
#ifndef UPCRUN_QUOTA_H
#define UPCRUN_QUOTA_H

/* How many processors the tightest of this process's cgroups lets it keep busy, rounded up; or
 * INT_MAX. */
int quota_processors(void);

#endif
