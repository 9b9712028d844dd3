#include "net/source.h"

#include "base/clock.h"
#include "net/network.h"

void net_add_source(network *net, net_source *source)
{
    source->next = net->sources.first;
    net->sources.first = source;
}

static void arm(network *net)
{
    if (net->sources.since == 0 &&
        atomic_compare_exchange_strong(&net->sources.since, &(uint64_t){0}, clock_now()))
        progress_set_timer(&net->progress);
}

void net_arm_timer(network *net)
{
    net->sources.is_asked = true;
    arm(net);
}

/* A source's locks come before the network's, so a thread that holds that one calls none. */

void net_order(network *net)
{
    for (const net_source *each = net->sources.first; each && lock_depth == 0; each = each->next)
        if (each->precede)
            each->precede(each->context);
}

void sources_flush_own(network *net)
{
    for (const net_source *each = net->sources.first; each && lock_depth == 0; each = each->next)
        if (each->flush_own)
            each->flush_own(each->context);
}

void sources_flush_all(network *net)
{
    source_list *sources = &net->sources;
    bool is_needed = false;
    sources->is_asked = false;
    for (const net_source *each = sources->first; each; each = each->next)
        is_needed |= each->flush_all && each->flush_all(each->context);
    sources->since = is_needed ? clock_now() : 0;
    if (sources->is_asked)
        arm(net);
}
