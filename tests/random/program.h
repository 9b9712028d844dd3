/* A random program of accesses, signals and mail. Every rank derives all of it from a seed, runs it
 * on a sequential model, and keeps the steps of its own threads with the results to expect.
 *
 * One sequential order stands for all because memory is cut into lanes, and a lane has one user at
 * a time. It has a piece on every rank: an array of each number type for atomics, and bytes for
 * everything else. One more lane is common to all, and takes only additions of integers.
 *
 * A program is a few phases, with barriers between. A phase is a few rounds. In a round each thread
 * works on its lane, and then signals another rank, which reads its own piece of that lane. Two
 * threads of a rank may then trade lanes. */
#ifndef TESTS_RANDOM_PROGRAM_H
#define TESTS_RANDOM_PROGRAM_H

#include "random/mail.h"
#include "support/model.h"

enum {
    PHASES = 4,
    ROUNDS = 3,
    MOST_DIMENSIONS = 4,
    LARGEST_ORDERED = 64 * 1024 /* bytes; a larger non-blocking transfer may be overtaken */
};

typedef enum step_kind {
    /* Accesses: one call for each element, or one for all. */
    STEP_SCALARS,
    STEP_VIEW,
    STEP_BULK,
    STEP_LIST,
    STEP_STRIDED,
    /* The rest. */
    STEP_SIGNAL,
    STEP_WAIT,
    STEP_SEND,
    STEP_ASK,
    STEP_SYNC_HANDLES,
    STEP_SYNC_MAIL,
    STEP_COMPLETE_ALL,
    STEP_TRADE
} step_kind;

typedef struct step_signal {
    upl_ptr word; /* null if there is none */
    upl_op op;
    uint64_t value; /* for a wait, the one that the model gives the word */
} step_signal;

/* It owns its arrays. */
typedef struct step {
    struct step *next;
    step_kind kind;
    unsigned variant; /* chooses among calls that mean the same */
    upl_completion completion;

    /* An access is `op` on `size` bytes at each element of `list`. A plain one gets or sets. */
    upl_index_list list;
    size_t size;
    upl_type type; /* 0 for bytes */
    upl_op op;
    upl_order order;
    bool is_atomic, is_uniform;
    upl_dimension dimensions[MOST_DIMENSIONS];
    size_t dimension_count;
    step_signal signal;

    /* Mail is `list.count` messages, whose sizes are `list.indices`. */
    int *members;

    /* Each has an entry every `pitch` bytes, or is NULL. Messages are in `a`. */
    size_t pitch;
    char *a, *b;
    char *results, *expected;
    size_t result_bytes;

    upl_handle *handles; /* one for each element, if it is completed by handle */
    bool is_checked;
} step;

typedef struct phase {
    int number, threads;
    mail_plan mail;
    mail_state *expected_mail; /* for each rank */
    step *steps[MOST_THREADS]; /* this rank's */
} phase;

typedef struct program {
    uint64_t seed, random;
    upl_ptr memory;
    size_t part_size;  /* on each rank */
    size_t plain_size; /* of a lane's bytes on each rank */
    char *model;       /* each rank's part in turn */
    upl_domain domains[UPL_DOUBLE + 1];
} program;

/* generate.c. The first two are collective. */
program program_create(uint64_t seed);
void program_free(program *self);
phase phase_generate(program *self, int number);
void phase_free(phase *self);

/* model.c */
char *model_at(const program *self, upl_ptr at);
void model_step(program *self, phase *current, int rank, step *next);

/* perform.c. Collective: ends the job at any difference from the model. If `dies`, the rank is
 * killed halfway. */
void phase_perform(const program *self, const phase *current, bool dies);

#endif
