/* Queues passing between threads: src/access/queue_list.[ch] and merge.c.
 *
 * Two threads make calls: ordered operations, non-blocking atomics or records. After a call a thread
 * may synchronise, unseen. The timer sweeps once. Every operation must go once, after those that it
 * has to follow, or else be left in a listed queue. An owner's store of its length waits in a
 * buffer, as on x86. Each BROKEN_ macro puts in one fault.
 *
 * The first thread makes one call, and the second two. With WHOLE both make two, which takes
 * minutes. */
#ifdef WHOLE
#define CALLS 2
#else
#define CALLS (1 + me)
#endif
#define OTHER(q) (1 - (q))
#define BIT(q, n) (1 << (2 * (q) + (n)))
#define AT(q, n) (2 * (q) + (n))
#define NON_BLOCKING 100 /* in place of a stamp; an ordered entry without one has 0 */
#define LAST 101
#define NEVER 102

mtype = {NO_RIGHT, UNSTAMPED, STAMPED};

byte written[2], started[2], done[2]; /* the owner's view of the length, and memory's */
bool listed[2], linked[2], ordered[2], draining[2], list_lock;
mtype right[2] = NO_RIGHT;
byte stamps[4], clock, finished;

/* Sets of operations. An entry's bit is that of its call. */
byte entries[4], follows[4], released, sent, issued;

byte least[2], most[2], cutoff, key[2], k, next; /* the merge's */

inline send(bits, earlier) { assert((earlier & ~sent) == 0 && (bits & sent) == 0); sent = sent | bits }

inline send_next(q)
{
    send(entries[AT(q, done[q])], follows[AT(q, done[q])]);
    entries[AT(q, done[q])] = 0; follows[AT(q, done[q])] = 0; stamps[AT(q, done[q])] = 0;
    done[q]++
}

inline drain_below(q, end)
{
    d_step { !draining[q]; do :: done[q] < end -> send_next(q) :: else -> break od; skip }
}

inline look_ahead(q)
{
    k = done[q];
    do :: k < most[q] && stamps[AT(q, k)] == NON_BLOCKING -> k++ :: else -> break od;
    key[q] = (k < most[q] -> stamps[AT(q, k)] : NEVER);
    key[q] = (key[q] <= cutoff -> key[q] : (done[q] < least[q] -> LAST : NEVER))
}

inline merge()
{
    d_step { draining[0] = true; least[0] = started[0] }
    d_step { draining[1] = true; least[1] = started[1] }
#ifdef BROKEN_ONE_LOOK
    d_step { cutoff = clock; most[0] = least[0]; most[1] = least[1] }
#else
    cutoff = clock;
    most[0] = started[0];
    most[1] = started[1];
#endif
    d_step {
        do
        :: look_ahead(0); look_ahead(1);
            next = (key[1] < key[0] -> 1 : 0);
            if :: key[next] == NEVER -> break :: else -> send_next(next) fi
        od;
        draining[0] = false; draining[1] = false;
        least[0] = 0; least[1] = 0; most[0] = 0; most[1] = 0; cutoff = 0; k = 0; next = 0
    }
}

inline drain_in_order(q)
{
    end = started[q];
    if
    :: done[q] >= end
    :: else ->
        if
        :: ordered[0] && ordered[1] -> merge()
        :: !ordered[q] && ordered[OTHER(q)] -> theirs = started[OTHER(q)]; drain_below(OTHER(q), theirs)
        :: else
        fi;
        drain_below(q, end)
    fi;
    end = 0; theirs = 0
}

/* An atomic instruction drains its thread's buffer. */
inline lock_as(q) { d_step { !list_lock; list_lock = true; started[q] = written[q] } }

inline drain_own()
{
    if
#ifndef BROKEN_DRAIN_ALONE
    :: ordered[OTHER(me)] -> lock_as(me); drain_in_order(me); list_lock = false
#endif
    :: else -> started[me] = written[me]; drain_below(me, written[me])
    fi
}

inline append(stamp)
{
    d_step {
        entries[AT(me, written[me])] = BIT(me, call);
        follows[AT(me, written[me])] = before;
        stamps[AT(me, written[me])] = stamp;
        written[me]++
    }
}

inline make_ordered()
{
    lock_as(me);
    linked[me] = true; listed[me] = true;
#ifndef BROKEN_KEEP_THE_RIGHT
    if :: right[OTHER(me)] == UNSTAMPED -> right[OTHER(me)] = NO_RIGHT :: else fi;
#endif
    d_step { ordered[me] = true; right[me] = (ordered[OTHER(me)] -> STAMPED : UNSTAMPED); list_lock = false }
}

inline add_ordered()
{
    do
    :: right[me] == UNSTAMPED -> append(0); break
    :: right[me] == STAMPED -> d_step { clock++; now = clock } append(now); now = 0; break
    :: right[me] == NO_RIGHT -> make_ordered()
    od;
#ifndef BROKEN_NO_SECOND_LOOK
    if :: !listed[me] -> drain_own() :: else fi;
#endif
    mine = mine | BIT(me, call)
}

active [2] proctype owner()
{
    byte me = _pid, call, before, mine, now, end, theirs;
    do
    :: call == CALLS -> break
    :: d_step { call < CALLS; before = released | issued & 3 << 2 * me; issued = issued | BIT(me, call) }
        if
        :: add_ordered()
        :: append(NON_BLOCKING);
            if :: !listed[me] -> lock_as(me); d_step { linked[me] = true; listed[me] = true; list_lock = false } :: else fi
        :: call == CALLS - 1 -> /* a record */
            lock_as(me); drain_in_order(0); drain_in_order(1); list_lock = false;
            d_step { send(BIT(me, call), before) }
        fi;
        if
        :: d_step { started[me] = written[me]; released = released | mine; call++; before = 0 }
        :: d_step { call++; before = 0 }
        fi
    od;
    atomic { finished++; mine = 0 }
}

active proctype memory()
{
end:
    do
    :: d_step { started[0] < written[0]; started[0]++ }
    :: d_step { started[1] < written[1]; started[1]++ }
    od
}

inline mark_if_idle(q)
{
    if :: linked[q] && done[q] == started[q] -> right[q] = NO_RIGHT; listed[q] = false :: else fi
}

inline visit(q)
{
    if
    :: linked[q] ->
        drain_in_order(q);
        d_step { if :: !listed[q] -> linked[q] = false; ordered[q] = false :: else fi }
    :: else
    fi
}

#define IS_KEPT(q) (done[q] == written[q] || linked[q])

active proctype timer()
{
    byte end, theirs;
    d_step { !list_lock; list_lock = true }
    mark_if_idle(0);
    mark_if_idle(1);
#ifndef BROKEN_NO_FENCE
    d_step { if :: !listed[0] || !listed[1] -> started[0] = written[0]; started[1] = written[1] :: else fi }
#endif
    visit(0);
    visit(1);
    list_lock = false;
    finished == 2;
    assert(IS_KEPT(0) && IS_KEPT(1))
}
