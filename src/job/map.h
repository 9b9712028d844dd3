/* Which ranks are on which host. A host's ranks are its residents; they have seats from 0, in the
 * order of their ranks. The first is its leader. Hosts are numbered in the order of their leaders.
 */
#ifndef JOB_MAP_H
#define JOB_MAP_H

#include <upland/status.h>

enum { ELSEWHERE = -1 };

/* Written once, while joining. The arrays are NULL on one host. */
typedef struct job_map {
    int hosts;
    int host;
    int residents;
    int *seats;   /* by rank; for another host's, ELSEWHERE less that host's number */
    int *ranks;   /* by seat */
    int *leaders; /* by host */
} job_map;

extern job_map map;

/* From each rank's leader. Fails if those are inconsistent. */
upl_status map_build(const int *leader_of, int ranks, int own_rank);

static inline int map_seat_of(uint32_t rank)
{
    return map.seats ? map.seats[rank] : (int)rank;
}

static inline bool map_is_remote(uint32_t rank)
{
    return map_seat_of(rank) <= ELSEWHERE;
}

static inline int map_rank_at(int seat)
{
    return map.ranks ? map.ranks[seat] : seat;
}

#endif
