/* Steps that the scenarios of this folder share. */
#ifndef TESTS_JOB_STEPS_H
#define TESTS_JOB_STEPS_H

#include "support/run.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Joins the job, and returns an array with one zeroed word on each rank. */
static inline upl_ptr join_with_words(void)
{
    upl_ptr words;
    upl_check(upl_init());
    upl_check(upl_alloc_all((size_t)upl_ranks(), (upl_layout){sizeof(int64_t), 1}, &words));
    return words;
}

/* Makes no call that could tell the rank that the job has ended. */
_Noreturn static inline void compute_for_ever(void)
{
    for (;;)
        sched_yield();
}

/* Says that the caller's next step is the one that await_blocked waits for. */
static inline void announce_blocking(upl_ptr word)
{
    upl_put_i64(word, getpid(), UPL_STRICT);
}

static inline bool is_asleep(int64_t id)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", (int)id);
    FILE *file = fopen(path, "r");
    if (!file || fscanf(file, "%*d (%*[^)]) %c", &state) != 1 || state == 'Z')
        upl_abort(99, "the rank has gone");
    fclose(file);
    return state == 'S';
}

/* Waits until the rank that announces itself in `word` sleeps in the kernel. */
static inline void await_blocked(upl_ptr word)
{
    int64_t id;
    while (!(id = upl_get_i64(word, UPL_STRICT)) || !is_asleep(id))
        sched_yield();
}

/* A whole small job: each rank fills 40 MB of the next one's memory. Prints "filled". */
static inline void fill_memory(void)
{
    const size_t bytes = (size_t)40 << 20;
    upl_ptr array;
    upl_check(upl_init());
    upl_check(upl_alloc_all((size_t)upl_ranks(), (upl_layout){bytes, 1}, &array));
    upl_fill(upl_ptr_part(array, (upl_rank() + 1) % upl_ranks()), 7, bytes);
    upl_barrier();
    const char *mine = upl_local(upl_ptr_part(array, upl_rank()));
    if (upl_reduce_i32(mine[0] == 7 && mine[bytes - 1] == 7, UPL_AND) && upl_rank() == 0)
        puts("filled");
    upl_free_all(array);
}

/* Asks for 512 MB, prints why it is refused, and goes on. */
static inline void ask_for_too_much(void)
{
    upl_ptr array;
    upl_check(upl_init());
    upl_status status = upl_alloc_all((size_t)upl_ranks(), (upl_layout){512 << 20, 1}, &array);
    if (status == UPL_ERR_MEMORY && upl_rank() == 0)
        printf("refused: %s\n", upl_error_message());
    fill_memory();
}

#endif
