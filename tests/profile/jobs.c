/* The jobs that this folder's tests profile. A comment marks each line that a test looks for. */
#include "base/clock.h"
#include "net/pair.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEXT ((upl_rank() + 1) % upl_ranks())

/* Few enough that each is a sample. */
static void ring(void)
{
    upl_ptr words = new_words(128);
    uint64_t block[100] = {0};
    for (size_t i = 0; i < 10; i++)
        upl_put_u64(word_of(words, NEXT, i), i, UPL_RELAXED); /* puts */
    upl_get(block, word_of(words, NEXT, 0), sizeof block);    /* gets */
    upl_put_u64(word_of(words, upl_rank(), 120), 1, UPL_RELAXED);

    upl_domain_u64 counters = new_counters(UPL_HINT_DEFAULT);
    const upl_view_u64 view =
        upl_view_of(counters, word_of(words, NEXT, 0), (upl_layout){8, 0}, 128);
    for (int i = 0; i < 4; i++)
        upl_atomic_add(counters, word_of(words, NEXT, 127), 1, UPL_RELAXED); /* adds */
    for (int i = 0; i < 3; i++)
        upl_atomic_add(view, 127, 1, UPL_RELAXED); /* by view */
    upl_barrier();
    assert_int_equal(upl_atomic_get(counters, word_of(words, upl_rank(), 127), UPL_STRICT), 7);
    assert_int_equal(block[9], 9);
}

/* Two of each list's three elements are on the other rank. */
static void lists(void)
{
    const size_t other = (size_t)NEXT, indices[] = {other, 1 - other, 2 + other};
    const upl_index_list list = {new_words(2), {sizeof(uint64_t), 1}, 4, indices, 3};
    uint64_t values[3];
    upl_get_indexed(values, list); /* gathers */
    upl_domain_u64 counters = new_counters(UPL_HINT_DEFAULT);
    upl_atomic_indexed(counters, UPL_ADD, list, values, NULL, NULL); /* updates */
}

static void sections(void)
{
    const upl_ptr theirs = word_of(new_words(6), NEXT, 0);
    const upl_dimension out = {3, 16, 8}, in = {2, 8, 16};
    uint64_t values[3] = {0};
    upl_put_strided(theirs, values, 8, &out, 1); /* puts a section */
    upl_get_strided(values, theirs, 8, &in, 1);  /* gets a section */
    upl_barrier();
}

/* Rank 0 alone works. Its lines have 3 and 1 of each 4 accesses, in a fixed rhythm. */
static void many_accesses(void)
{
    upl_ptr word = word_of(new_words(1), 1, 0);
    for (uint64_t i = 0; upl_rank() == 0 && i < 1000000; i++) {
        for (int j = 0; j < 3; j++)
            upl_put_u64(word, i, UPL_RELAXED); /* often */
        upl_put_u32(word, 0, UPL_RELAXED);     /* seldom */
    }
}

static void queue_runs(upl_domain_u64 counters, upl_ptr words, bool reads_within)
{
    const upl_ptr sums[] = {word_of(words, 0, 0), word_of(words, 1, 0)};
    for (int run = 0; run < 1000; run++) {
        for (int i = 0; i < 2000; i++)
            upl_atomic_add_nbi(counters, sums[i % 2], 1, NULL, UPL_RELAXED); /* queues */
        upl_atomic_get(counters, sums[0], UPL_RELAXED);
        upl_atomic_add_nbi(counters, word_of(words, 0, 1), 1, NULL, UPL_RELAXED);
        for (int i = 0; reads_within && i < 100; i++)
            upl_atomic_add_nbi(counters, word_of(words, 0, 1), 1, NULL, UPL_RELAXED);
        if (!reads_within)
            upl_sync_pending();
        upl_get_u64(word_of(words, 1, 2), UPL_RELAXED);
        upl_sync_pending();
    }
}

static void queue_and_check(bool reads_within)
{
    upl_ptr words = new_words(3);
    upl_domain_u64 counters = new_counters(UPL_HINT_THROUGHPUT);
    if (upl_rank() == 0)
        queue_runs(counters, words, reads_within);
    upl_barrier();
    assert_int_equal(upl_get_u64(word_of(words, upl_rank(), 0), UPL_RELAXED), 1000000);
}

static void queued(void)
{
    queue_and_check(false);
}

static void queued_among_reads(void)
{
    queue_and_check(true);
}

/* Once rank 0 is at its next call, the last rank stays away for longer than it can yet have waited.
 */
static void delay_the_last_rank(void)
{
    const uint64_t start = clock_now();
    upl_ptr arrived = word_of(new_words(1), FAR, 0);
    if (upl_rank() == 0)
        upl_put_u64(arrived, 1, UPL_STRICT);
    if (upl_rank() == FAR) {
        compute_until(arrived, 1);
        const struct timespec delay = clock_timespec(clock_now() - start + NS_PER_SECOND / 3);
        nanosleep(&delay, NULL);
    }
}

static void straggler(void)
{
    delay_the_last_rank();
    upl_barrier(); /* waits */
}

static void late_signal(void)
{
    const upl_ptr words = new_words(2);
    delay_the_last_rank();
    if (upl_rank() == FAR)
        upl_put_signal(word_of(words, 0, 1), "item", 5, words, UPL_ADD, 7); /* signals */
    else
        upl_wait_u64(words, UPL_GE, 3); /* awaits */
}

static void team_straggler(void)
{
    static double sums[10000];
    const upl_team team = upl_team_strided(FAR, -1, upl_ranks());
    const upl_reducer sum = upl_reducer_of(UPL_DOUBLE, UPL_ADD);
    delay_the_last_rank();
    upl_team_barrier(team); /* team barrier */
    delay_the_last_rank();
    upl_team_broadcast(team, sums, sizeof sums, 0); /* team broadcast */
    delay_the_last_rank();
    upl_request_wait(upl_team_allreduce_nb(team, sums, sums, COUNT_OF(sums), sum)); /* request */
    upl_barrier();
}

static void collective(void)
{
    upl_ptr from = new_words(100), to = new_words(100);
    upl_array_broadcast(to, from, 800, UPL_TOGETHER);
}

static upl_status seven(void *context, void *result)
{
    (void)context;
    *(int *)result = 7;
    return UPL_OK;
}

static void lazy(void)
{
    upl_check(upl_init());
    for (int i = 0; i < 5; i++) {
        upl_cell cell = {0};
        int value;
        upl_check(upl_demand(&cell, seven, NULL, &value));
    }
}

enum { CROWD = 70 };
static pthread_barrier_t together;

static void *put_together(void *word)
{
    upl_put_u64(*(upl_ptr *)word, 1, UPL_RELAXED);
    pthread_barrier_wait(&together);
    return NULL;
}

static void run_threads(upl_ptr word, unsigned count)
{
    pthread_t threads[CROWD];
    pthread_barrier_init(&together, NULL, count);
    for (unsigned i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, put_together, &word), 0);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&together);
}

static void threads_in_turn(void)
{
    upl_ptr word = word_of(new_words(1), 1, 0);
    for (int i = 0; upl_rank() == 0 && i < 200; i++)
        run_threads(word, 1);
}

static void threads_at_once(void)
{
    upl_ptr word = word_of(new_words(1), 1, 0);
    if (upl_rank() == 0) {
        upl_put_u64(word, 1, UPL_RELAXED);
        run_threads(word, CROWD);
    }
}

/* Unless the compiler merges the calls, each route of four digits in base 8 is another stack. */
static bool time_out_by_route(unsigned route, int depth)
{
#define WAY(digit)                                                                                 \
    (route % 8 != (digit) || (depth > 1 ? time_out_by_route(route / 8, depth - 1)                  \
                                        : !upl_semaphore_wait_until(&never, upl_now() + 200000)))
    upl_semaphore never = {0};
    return WAY(0) && WAY(1) && WAY(2) && WAY(3) && WAY(4) && WAY(5) && WAY(6) && WAY(7);
}

static void *time_out_often(void *unused)
{
    for (unsigned route = 0; route < 2100; route++)
        assert_true(time_out_by_route(route, 4));
    return unused;
}

/* 21,000 waits of 0.2 ms. */
static void many_waits(void)
{
    pthread_t threads[10];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, time_out_often, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

static void killed(void)
{
    ring();
    upl_barrier();
    if (upl_rank() == FAR)
        raise(SIGKILL);
}

static void bad_pointer(void)
{
    upl_ptr word = word_of(new_words(1), 0, 0);
    word.rank = UINT32_MAX;
    upl_put_u64(word, 1, UPL_RELAXED);
}

static void forks(void)
{
    upl_ptr word = word_of(new_words(1), NEXT, 0);
    pid_t child = fork();
    upl_get_u64(word, UPL_RELAXED);
    if (child == 0)
        _exit(getenv("UPLAND_PROFILE") != NULL);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void put_from_hostile_file(void *word);

static void hostile(void)
{
    static const char *const names[] = {"</script><hr>", "<!--<script>", "\"\\\n\033[2J\xff",
                                        "ééééééééé"};
    upl_ptr word = word_of(new_words(1), NEXT, 0);
    for (size_t i = 0; upl_rank() == 0 && i < COUNT_OF(names); i++) {
        upl_thread *thread;
        assert_ok(upl_thread_create(names[i], 0, put_from_hostile_file, &thread));
        assert_ok(upl_thread_start(thread, &word));
        upl_thread_destroy(thread);
    }
    straggler();
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {SCENARIO(ring),
                                         SCENARIO(lists),
                                         SCENARIO(sections),
                                         SCENARIO(many_accesses),
                                         SCENARIO(queued),
                                         SCENARIO(queued_among_reads),
                                         SCENARIO(straggler),
                                         SCENARIO(late_signal),
                                         SCENARIO(team_straggler),
                                         SCENARIO(collective),
                                         SCENARIO(lazy),
                                         SCENARIO(threads_in_turn),
                                         SCENARIO(threads_at_once),
                                         SCENARIO(many_waits),
                                         SCENARIO(killed),
                                         SCENARIO(bad_pointer),
                                         SCENARIO(forks),
                                         SCENARIO(hostile)};
    upl_check(upl_init());
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    return 2;
}

/* page.c makes this file in its working folder. */
static void put_from_hostile_file(void *word)
{
#line 2 "/proc/self/cwd/</script><img src=x onerror=alert(1)>\"&amp;\a.c"
    upl_put_u64(*(upl_ptr *)word, 1, UPL_RELAXED);
}
