/* Finding a deadlock: src/observe/stall.c and src/diagnose/deadlock.c.
 *
 * Two ranks have a thread each. A running thread may wake the other, at once or by a message that
 * stays in flight for any time, and may go to sleep. It may also write the word that the other waits
 * on, which wakes nobody and is not counted, and is in flight for any time too. Any step may be put off
 * for ever, as in a stopped rank.
 * A verdict is sound only if both sleep and no wake-up or write is pending. With VERDICT_IS_FAULT, the search
 * shows that one is reached. Each BROKEN_ macro puts in one fault. */
#define RANKS 2
#define OTHER (1 - me)

byte wakeups = 2; /* that are left, which bounds the search */
bool is_woken[RANKS], is_stalled[RANKS];
bool is_writing[RANKS], is_written[RANKS]; /* by the rank whose word it is */
byte in_flight[RANKS], sent[RANKS], handled[RANKS];

/* What each publishes. */
byte epoch[RANKS], answered[RANKS];
short balances[RANKS];
byte probe;

inline publish()
{
    atomic { /* the lock keeps the list still, and the network's the counts */
        was_quiescent || !is_writing[OTHER] || changes != changes_before; /* repeats add nothing */
        is_same = was_quiescent && changes == changes_before &&
                  sent[me] + handled[me] == messages_before;
#ifdef BROKEN_IGNORE_WRITES_IN_FLIGHT
        was_quiescent = true;
#else
        was_quiescent = is_same || !is_writing[OTHER];
#endif
        changes_before = changes;
        messages_before = sent[me] + handled[me];
        balance = sent[me] - handled[me];
#ifdef BROKEN_SAME_EPOCH_FOR_A_NEW_STALL
        is_same = is_same || epoch[me] > 0;
#endif
        epoch[me] = epoch[me] + !is_same
    }
    balances[me] = balance;
#ifdef BROKEN_ANSWER_BEFORE_SLEEPING
    slept_on = probe;
#endif
    answered[me] = (is_same && slept_on == probe -> slept_on : 0)
}

inline decide()
{
    all_answered = probe > 0 && answered[0] == probe && answered[1] == probe;
    balance = balances[0] + balances[1];
#ifdef BROKEN_IGNORE_MESSAGES_IN_FLIGHT
    balance = 0;
#endif
    atomic {
        if
        :: epoch[0] + epoch[1] != epochs_before ->
            epochs_before = epoch[0] + epoch[1];
            probe++
        :: epoch[0] + epoch[1] == epochs_before && all_answered && balance == 0 ->
#ifdef VERDICT_IS_FAULT
            assert(false);
#endif
            assert(is_stalled[1] && !is_woken[0] && !is_woken[1] && in_flight[0] + in_flight[1] == 0);
            assert(!is_writing[0] && !is_writing[1] && !is_written[0] && !is_written[1])
        :: else
        fi;
        all_answered = false;
        balance = 0
    }
}

active [RANKS] proctype rank()
{
    byte me = _pid, changes, changes_before, messages_before, slept_on, epochs_before;
    short balance;
    bool is_same, was_quiescent, all_answered;
    do
    :: atomic { wakeups > 0 -> wakeups--; is_woken[OTHER] = true }
    :: atomic { wakeups > 0 -> wakeups--; sent[me]++; in_flight[OTHER]++ }
    :: atomic { wakeups > 0 -> wakeups--; is_writing[OTHER] = true }
    :: atomic { is_stalled[me] = true; changes++; slept_on = 0 }
        do
        :: publish();
            if
            :: me == 0 -> decide()
            :: else
            fi;
            slept_on = probe;
            if
            :: atomic { is_woken[me] -> is_woken[me] = false; is_stalled[me] = false; break }
            :: atomic { is_written[me] -> is_written[me] = false; is_stalled[me] = false; break }
#ifdef BROKEN_ANSWER_WITHOUT_READING
            :: !is_woken[me]
#else
            :: !is_woken[me] && !is_written[me] /* a whole tick's sleep, and its last poll */
#endif
            fi
        od
    od
}

active proctype network()
{
end:
    do
    :: atomic { in_flight[0] > 0 -> in_flight[0]--; handled[0]++; is_woken[0] = true }
    :: atomic { in_flight[1] > 0 -> in_flight[1]--; handled[1]++; is_woken[1] = true }
    :: atomic { is_writing[0] -> is_writing[0] = false; is_written[0] = true }
    :: atomic { is_writing[1] -> is_writing[1] = false; is_written[1] = true }
    od
}
