/* What a rank's threads are doing, as bytes that can be compared and sent to another rank. */
#ifndef OBSERVE_ACCOUNT_H
#define OBSERVE_ACCOUNT_H

#include "observe/site.h"
#include "observe/tasks.h"

#include <stdio.h>

enum { ACCOUNT_ENTRIES = 8 };

/* Threads that do the same at the same place. It has no padding. */
typedef struct account_entry {
    trail where;
    phrase doing;
    char name[TASK_NAME_SIZE]; /* of one of them */
    uint64_t threads;
} account_entry;

/* Zeroed, it stands for a rank that did not answer. */
typedef struct account {
    uint64_t threads; /* all, with those that found no room below */
    account_entry entries[ACCOUNT_ENTRIES];
} account;

/* This process's. With `samples`, running and parked threads are sent SIGURG to learn where they
 * are, unless the program has a use for that signal; then call it from one thread only. */
void account_take(account *own, bool samples);

/* Prints the ranks' accounts, with like ranks together. They need not be well formed. */
void accounts_print(FILE *out, const account *ranks, size_t count);

#endif
