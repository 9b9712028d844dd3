/* A thread's lane and the timer: src/mailbox/outbox.[ch].
 *
 * The sender appends messages and then goes away. Every one must be sealed once, in order, with no
 * further call; one left behind is an invalid end state. The sender's stores wait in a buffer, as on
 * x86, until `memory` or a fence drains them. Each BROKEN_ macro puts in one fault. */
#define MESSAGES 5
#define CAPACITY 2
#define NEXT CAPACITY /* where a store goes, if not to a slot */

byte lane[CAPACITY], next, sealed, delivered;
bool is_watched, is_locked;

chan buffer = [2] of {byte, byte};
byte where, what;

inline lock() { atomic { !is_locked -> is_locked = true } }

inline seal()
{
    up_to = next;
    do
    :: sealed < up_to -> delivered++; assert(lane[sealed] == delivered); sealed++
    :: else -> break
    od
}

active proctype sender()
{
    byte number, own_next, up_to;
    bool must_tell;
    do
    :: number < MESSAGES ->
        number++;
#ifdef BROKEN_LOOK_BEFORE_PUBLISHING
        must_tell = !is_watched;
#endif
#ifdef BROKEN_PUBLISH_FIRST
        buffer ! NEXT, own_next + 1; buffer ! own_next, number;
#else
        buffer ! own_next, number; buffer ! NEXT, own_next + 1;
#endif
        own_next++;
#ifndef BROKEN_LOOK_BEFORE_PUBLISHING
        must_tell = !is_watched;
#endif
        if
        :: must_tell || own_next == CAPACITY ->
            empty(buffer);
            lock();
            if
            :: own_next == CAPACITY -> seal(); sealed = 0; next = 0; own_next = 0
            :: else
            fi;
            is_watched = true;
            is_locked = false
        :: else
        fi
    :: else -> break
    od;
    delivered == MESSAGES
}

/* It may stop watching at any tick: how it judges activity does not matter here. */
active proctype timer()
{
    byte up_to;
end:
    do
    :: is_watched ->
        lock();
        if
        :: is_watched = false;
#ifndef BROKEN_NO_FENCE
            empty(buffer)
#endif
        :: skip
        fi;
        seal();
        is_locked = false
    od
}

active proctype memory()
{
end:
    do
    :: d_step {
        buffer ? where, what;
        if
        :: where == NEXT -> next = what
        :: else -> lane[where] = what
        fi;
        where = 0; what = 0
    }
    od
}
