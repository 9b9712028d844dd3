#include "job/crowding.h"

#include <string.h>

void crowding_read_affinity(cpu_set_t *own)
{
    if (sched_getaffinity(0, sizeof *own, own) != 0)
        memset(own, 0xff, sizeof *own);
}

/* Whether more ranks are confined to these processors than there are of them. */
static bool is_overfull(const cpu_set_t *processors, const cpu_set_t *affinities, int residents)
{
    int confined = 0;
    for (int seat = 0; seat < residents; seat++) {
        cpu_set_t common;
        CPU_AND(&common, processors, &affinities[seat]);
        confined += CPU_EQUAL(&common, &affinities[seat]);
    }
    return confined > CPU_COUNT(processors);
}

/* Launchers bind to sets that are nested or disjoint, so it is enough to try the rank's own, and
 * the widest around that. */
bool crowding_afflicts(const cpu_set_t *affinities, int residents, int seat)
{
    const cpu_set_t *own = &affinities[seat];
    cpu_set_t around = *own;
    for (const cpu_set_t *other = affinities; other < affinities + residents; other++) {
        cpu_set_t common;
        CPU_AND(&common, own, other);
        if (CPU_COUNT(&common) > 0)
            CPU_OR(&around, &around, other);
    }
    return is_overfull(own, affinities, residents) || is_overfull(&around, affinities, residents);
}
