/* A dead rank breaks its links at once. A cut link breaks nothing for minutes, so a rank that is
 * owed an answer, or is watching another, asks after it at each heartbeat of silence. The progress
 * thread answers however busy the program is. Silence is counted in this rank's own heartbeats, so
 * time that it spent stopped does not count against others. */
#include "net/health.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/status.h"
#include "job/cluster.h"
#include "job/launch.h"
#include "net/lock.h"
#include "net/peer.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    POLL_NS = 1000 * 1000,
    BEATS = 8,                      /* in the timeout */
    FAREWELL_NS = 20 * 1000 * 1000, /* for the packets to leave */
    GRACE_NS =
        200 * 1000 * 1000 /* for the launcher, which knows why a rank died, to see it first */
};

static uint64_t timeout_seconds;
static uint64_t next_beat;
static atomic_bool partings_are_expected;

static void bid_farewell(int exit_status)
{
    if (partings_are_expected || !lock_acquire_by(clock_now() + GRACE_NS))
        return;
    for (peer *each = peers; each; each = each->next) {
        packet *farewell = packet_create(PACKET_FAREWELL, 0);
        farewell->header.id = (uint64_t)exit_status;
        peer_send(each, farewell);
    }
    for (uint64_t end = clock_now() + FAREWELL_NS; clock_now() < end;)
        wire_poll();
}

/* The job is ending, so every other arrival is dropped. */
static void await_farewell(uint64_t ns)
{
    uint64_t end = clock_now() + ns;
    if (partings_are_expected || !lock_acquire_by(end))
        return;
    for (; clock_now() < end; wait_nap(POLL_NS)) {
        for (packet *arrival; wire_poll() && (arrival = wire_next()); free(arrival))
            if (arrival->state == PACKET_WHOLE && arrival->header.kind == PACKET_FAREWELL)
                cluster_end_quietly((uint8_t)arrival->header.id);
    }
}

upl_status health_start(void)
{
    static const cluster_farewells farewells = {bid_farewell, await_farewell};
    cluster_set_farewells(&farewells);
    uint64_t waits_for_debugger;
    TRY(setting_read(SETTING_WAIT_FOR_DEBUGGER, &waits_for_debugger));
    TRY(setting_read(SETTING_LINK_TIMEOUT, &timeout_seconds));
    if (waits_for_debugger) /* a rank that gdb has stopped is silent */
        timeout_seconds = 0;
    return UPL_OK;
}

void net_expect_partings(void)
{
    partings_are_expected = true;
}

void net_watch(int rank)
{
    net_lock();
    peer_of(rank)->is_watched = true;
    net_unlock();
}

void health_report_broken(int rank)
{
    if (partings_are_expected)
        return;
    await_farewell(GRACE_NS);
    fatal("the connection to rank %d broke: it has ended, or its host cannot be reached", rank);
}

uint64_t health_check(uint64_t now)
{
    if (timeout_seconds == 0)
        return WAIT_FOREVER;
    if (now < next_beat)
        return next_beat;
    for (peer *each = peers; each; each = each->next) {
        if (!each->is_watched && !each->outbox.oldest && each->transfers == 0)
            each->silence = 0;
        else if (++each->silence > BEATS)
            fatal("rank %d" LAUNCH_CUT_LINK "%" PRIu64 " s: its host or the link is down, or it is "
                  "stopped; UPLAND_LINK_TIMEOUT sets that time",
                  each->rank, timeout_seconds);
        else if (each->silence > 1)
            peer_send(each, packet_create(PACKET_PING, 0));
    }
    return next_beat = now + smaller(timeout_seconds, UINT32_MAX) * (NS_PER_SECOND / BEATS);
}
