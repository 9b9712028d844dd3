/* Waiting for quiet: src/mailbox/quiet.c.
 *
 * Two members each send a message and wait for quiet, twice. Handlers send up to two more.
 * Nothing of an epoch may be left when a member leaves its quiet, and no message may be handled in
 * another epoch than its own. Each BROKEN_ macro puts in one fault. */
#define EPOCHS 2
#define OTHER (1 - _pid)

chan ring[2] = [4] of {byte}; /* the epoch of each message */
byte unhandled[EPOCHS], sends_left = 2;

/* A round's totals, by its parity. */
byte arrivals, all_sent[2], all_handled[2];

inline send() { atomic { ring[OTHER] ! epoch; unhandled[epoch]++; sent++ } }

#ifdef BROKEN_NO_EPOCHS
#define HAS_MAIL nempty(ring[_pid])
#else
#define HAS_MAIL ring[_pid] ? [eval(epoch)]
#endif

inline handle()
{
    atomic { HAS_MAIL -> ring[_pid] ? of_message; assert(of_message == epoch) }
    do
    :: atomic { sends_left > 0 -> sends_left-- } send()
    :: break
    od;
    atomic { handled++; unhandled[epoch]-- }
}

active [2] proctype member()
{
    byte epoch, sent, handled, handled_by_all, round, of_message;
    bool is_quiet;
    do
    :: epoch < EPOCHS ->
        if
        :: send()
        :: skip
        fi;
        do
        :: handle()
        :: atomic {
                if
                :: arrivals % 2 == 0 -> all_sent[round % 2] = 0; all_handled[round % 2] = 0
                :: else
                fi;
                all_sent[round % 2] = all_sent[round % 2] + sent;
                all_handled[round % 2] = all_handled[round % 2] + handled;
                arrivals = (arrivals + 1) % 4
            }
            do
            :: handle()
            :: arrivals / 2 != round -> break
            od;
            atomic {
#ifdef BROKEN_COUNT_ONCE
                is_quiet = all_sent[round] == all_handled[round];
#else
                is_quiet = all_sent[round] == handled_by_all;
#endif
                handled_by_all = all_handled[round];
                round = 1 - round
            }
            if
            :: is_quiet -> break
            :: else
            fi
        od;
        assert(unhandled[epoch] == 0);
        epoch++
    :: else -> break
    od
}
