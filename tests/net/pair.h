/* Steps for jobs that may span two hosts. Rank 0 is on one, and the last rank on the other. */
#ifndef TESTS_NET_PAIR_H
#define TESTS_NET_PAIR_H

#include "support/ranks.h"
#include "support/run.h"
#include "support/threads.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FAR (upl_ranks() - 1)

/* Collective: `count` zeroed words on each rank. */
static inline upl_ptr new_words(size_t count)
{
    upl_ptr words = UPL_NULL;
    assert_ok(
        upl_alloc_all((size_t)upl_ranks(), (upl_layout){count * sizeof(uint64_t), 1}, &words));
    return words;
}

static inline upl_ptr word_of(upl_ptr words, int rank, size_t index)
{
    return upl_ptr_add_bytes(upl_ptr_part(words, rank), (ptrdiff_t)(index * sizeof(uint64_t)));
}

static inline upl_domain_u64 new_counters(upl_hint hint)
{
    upl_domain_u64 domain = {0};
    assert_ok(upl_domain_create(UPL_GET | UPL_ADD, hint, &domain));
    return domain;
}

/* Collective. The hosts share one space of process ids. */
static inline pid_t process_of(int rank)
{
    pid_t id = getpid();
    upl_broadcast(&id, sizeof id, rank);
    return id;
}

/* Returns once all its threads have stopped. */
static inline void stop_process(pid_t id)
{
    assert_int_equal(kill(id, SIGSTOP), 0);
    assert_printed(run_shell("while grep -q '^State:.[^T]' /proc/%d/task/*/status; do :; done", id),
                   "");
}

/* Makes no call that could drive the network. */
static inline void compute_until(upl_ptr own_word, uint64_t value)
{
    const uint64_t *word = upl_local(own_word);
    AWAIT(__atomic_load_n(word, __ATOMIC_ACQUIRE) == value);
}

#endif
