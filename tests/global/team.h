/* Threads of each kind, whose work is handed back by means that Upland cannot see. */
#ifndef TESTS_GLOBAL_TEAM_H
#define TESTS_GLOBAL_TEAM_H

enum { TEAM_SIZE = 2 };

typedef enum team_kind {
    TEAM_OF_PTHREADS,
    TEAM_OF_UPLAND_THREADS,
#ifdef _OPENMP
    TEAM_OF_OPENMP,
#endif
    TEAM_KINDS
} team_kind;

typedef void team_work(int member);

/* Runs `work` in TEAM_SIZE other threads, then `after` in the caller while they live on, idle. */
void team_run(team_kind kind, team_work *work, void (*after)(void));

#endif
