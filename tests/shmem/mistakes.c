/* Each mistake is named by the argument. A comment marks each line that a report must give. */
#include <shmem.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int me, other;
static long flag, locks[2], numbers[8], results[8];
static int given[4], sums[4], work[SHMEM_REDUCE_MIN_WRKDATA_SIZE + 4];
static long syncs[SHMEM_REDUCE_SYNC_SIZE];

static void stack_address(void)
{
    long own = 0;
    if (me == 0)
        shmem_long_p(&own, 1, other); /* stack */
}

static void bad_pe(void)
{
    if (me == 0)
        shmem_long_atomic_add(&flag, 1, 7); /* bad PE */
}

static void two_sizes(void)
{
    shmem_long_broadcast(SHMEM_TEAM_WORLD, results, numbers, 2 + (size_t)me, 0); /* sizes */
}

/* Neither has to wait, so both have gone on by the time that it is found. */
static void two_roots(void)
{
    shmem_long_broadcast(SHMEM_TEAM_WORLD, results, numbers, 1, me); /* roots */
}

/* An optimiser would make one call of these. */
static void two_branches(void)
{
    size_t n = 1 + (size_t)other;
    if (me == 0) {
        shmem_fcollect32(results, numbers, n, 0, 0, 2, syncs); /* first branch */
    } else {
        n += (size_t)(getpid() > 0);
        shmem_fcollect32(results, numbers, n + 1, 0, 0, 2, syncs); /* second branch */
    }
    shmem_fence();
}

static void two_strides(void)
{
    shmem_long_alltoalls(SHMEM_TEAM_WORLD, results, numbers, 1, 1 + me, 1); /* strides */
}

static void extra_barrier(void)
{
    if (me == 1)
        shmem_barrier_all();
}

static void two_counts(void)
{
    shmem_int_sum_to_all(sums, given, 2 + me, 0, 0, 2, work, syncs); /* counts */
}

static void two_routines(void)
{
    if (me == 0)
        shmem_int_max_reduce(SHMEM_TEAM_WORLD, sums, given, 4); /* reduce */
    else
        shmem_barrier_all(); /* barrier */
}

static void two_allocations(void)
{
    shmem_free(shmem_malloc(64 + 64 * (size_t)me)); /* allocations */
}

static void crash(void)
{
    if (me == 1)
        abort();
}

static void deadlock(void)
{
    if (me == 0)
        shmem_set_lock(&locks[0]);
    shmem_barrier_all();
    if (me == 0)
        shmem_long_wait_until(&flag, SHMEM_CMP_GE, 3); /* wait */
    else if (me == 1)
        shmem_set_lock(&locks[0]); /* lock */
    else
        shmem_barrier_all(); /* stuck */
}

static void past_the_end(void)
{
    long *five = shmem_malloc(5 * sizeof *five); /* five */
    if (me == 0)
        shmem_long_p(five + 5, 1, other); /* sixth */
}

static void past_a_variable(void)
{
    if (me == 0)
        shmem_long_put(locks, numbers, 3, other); /* three */
}

static void into_padding(void)
{
    static char letters[29] __attribute__((aligned(32)));
    if (me == 0)
        shmem_char_p(letters + 28 + other, 'x', other); /* padding */
}

static void past_a_destination(void)
{
    long *two = shmem_malloc(2 * sizeof *two);
    if (me == 0)
        shmem_long_get(two, numbers, 3, other); /* small */
}

static void past_a_source(void)
{
    if (me == 0)
        shmem_long_put_nbi(numbers, locks, 2 + (size_t)other, other); /* short */
}

static void after_free(void)
{
    long *one = shmem_malloc(sizeof *one);
    shmem_free(one); /* free */
    if (me == 0)
        shmem_long_atomic_inc(one, other); /* late */
}

static void early_result(void)
{
    long got[2];
    if (me == 0) {
        shmem_long_get_nbi(got, numbers, 2, other); /* get */
        printf("%ld\n", got[1]);                    /* early */
        shmem_quiet();
    }
}

static void changed_source(void)
{
    long sent[2] = {1, 2};
    if (me == 0) {
        shmem_long_put_nbi(numbers, sent, 2, other); /* put */
        sent[1] = 3;
        shmem_quiet(); /* quiet */
    }
}

/* No barrier parts the atomics from the waits, or from the puts and gets that a lock orders. */
static void none(void)
{
    long *word = shmem_calloc(1, sizeof *word), got = 0;
    shmem_long_atomic_add(word, 1, other);
    shmem_long_wait_until(word, SHMEM_CMP_GE, 1);
    shmem_set_lock(&locks[1]);
    shmem_long_atomic_fetch_add_nbi(&got, &flag, 1, 0);
    shmem_quiet();
    shmem_long_p(&flag, got + 1, 0);
    shmem_long_get_nbi(results, numbers, 8, other);
    shmem_clear_lock(&locks[1]);
    shmem_getmem(sums, "a literal", sizeof "a literal", other);
    shmem_barrier_all();
    if (shmem_long_g(&flag, 0) != 2 || results[7] != 0)
        shmem_global_exit(2);
    shmem_free(word);
}

static int is_asleep(long process)
{
    char path[32], line[256] = "";
    snprintf(path, sizeof path, "/proc/%ld/stat", process);
    FILE *file = fopen(path, "r");
    if (!file || !fgets(line, sizeof line, file))
        shmem_global_exit(2);
    fclose(file);
    return strstr(line, ") S ") != NULL;
}

/* A profile only samples short waits, so PE 0 sees to it that the other's barrier is a long one. */
static void outlast_the_other(void)
{
    static volatile long process;
    if (me != 0) {
        *(volatile long *)shmem_ptr((void *)(uintptr_t)&process, 0) = getpid();
        return;
    }
    while (process == 0 || !is_asleep(process)) {}
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;) {}
}

static void profiled(void)
{
    outlast_the_other();
    for (int i = 0; me == 0 && i < 20000; i++)
        shmem_long_p(&flag, i, other); /* many puts */
    for (int i = 0; me == 0 && i < 10000; i++)
        shmem_long_atomic_add(&flag, 1, other); /* many adds */
    shmem_barrier_all();                        /* idle */
}

int main(int argc, char **argv)
{
    /* clang-format off */
#define MISTAKE(name) {#name, name}
    static const struct {
        const char *name;
        void (*make)(void);
    } mistakes[] = {
        MISTAKE(stack_address), MISTAKE(bad_pe), MISTAKE(two_sizes), MISTAKE(two_counts),
        MISTAKE(two_routines), MISTAKE(two_allocations), MISTAKE(deadlock), MISTAKE(past_the_end),
        MISTAKE(after_free), MISTAKE(early_result), MISTAKE(changed_source), MISTAKE(none),
        MISTAKE(two_roots), MISTAKE(two_branches), MISTAKE(extra_barrier), MISTAKE(past_a_variable),
        MISTAKE(into_padding), MISTAKE(past_a_destination), MISTAKE(past_a_source),
        MISTAKE(two_strides), MISTAKE(crash), MISTAKE(profiled)};
    /* clang-format on */
    shmem_init();
    me = shmem_my_pe();
    other = (me + 1) % shmem_n_pes();
    for (size_t i = 0; argc > 1 && i < sizeof mistakes / sizeof *mistakes; i++)
        if (strcmp(argv[1], mistakes[i].name) == 0)
            mistakes[i].make();
    if (argc > 1 && strcmp(argv[1], "late_return") == 0) {
        outlast_the_other();
        return 0;
    }
    shmem_barrier_all(); /* last */
    shmem_finalize();    /* finalize */
    return 0;
}
