/* early NAME: a job of two ranks that uses a result before its sync; or, with "none", never does.
 * It is built in several ways. early_reads.c finds the lines by their comments. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <upland/upland.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORDS = 1000, FIRST = 100 };

/* The other rank's words count up from FIRST. */
static upl_ptr far, own, counter, lock;
static upl_domain_u64 counters;
static volatile uint64_t sink;

static const upl_dimension into_odd_words = {WORDS / 2, 16, 8};

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d failed\n", __LINE__), exit(3)))

/* Mistakes */

static void on_the_stack(void)
{
    uint64_t value = 0;
    upl_handle handle = upl_get_nb(&value, far, sizeof value); /* stack get */
    sink = value;                                              /* stack read */
    upl_sync(handle);
}

static void at_the_end_of_the_heap(void)
{
    uint64_t *words = malloc(WORDS * sizeof *words);
    upl_get_nbi(words, far, WORDS * sizeof *words); /* heap get */
    sink = words[WORDS - 1];                        /* heap read */
    upl_sync_pending();
}

static void fetched_to_a_static(void)
{
    static uint64_t old;
    upl_atomic_add_nbi(counters, counter, 1, &old, UPL_RELAXED); /* fetch */
    sink = old;                                                  /* static read */
    upl_fence();
}

static void gathered(void)
{
    static const size_t indices[] = {7, 0};
    static uint64_t values[2];
    const upl_index_list list = {far, {sizeof *values, 0}, WORDS, indices, 2};
    upl_get_indexed_nbi(values, list); /* gather */
    sink = values[1];                  /* gathered read */
    upl_sync_pending();
}

static void fetched_by_a_list(void)
{
    static const size_t indices[] = {0, 0};
    static uint64_t old[2];
    const uint64_t one = 1;
    const upl_index_list list = {counter, {sizeof one, 0}, 1, indices, 2};
    upl_atomic_indexed_uniform_nbi(counters, UPL_ADD, list, &one, NULL, old); /* list */
    sink = old[0];                                                            /* listed read */
    upl_sync_pending();
}

static void add_one(void *unused, const upl_mail *mail)
{
    (void)unused;
    for (size_t i = 0; i < mail->count; i++)
        ((uint64_t *)mail->replies)[i] = ((const uint64_t *)mail->messages)[i] + 1;
}

static upl_mailbox new_mailbox(upl_team team)
{
    upl_mailbox box;
    upl_check(upl_mailbox_create(team, &(upl_mailbox_options){add_one, .size = 8, .reply_size = 8},
                                 &box));
    return box;
}

static void replied(void)
{
    static uint64_t word, reply;
    const upl_mailbox box = new_mailbox(upl_team_strided(0, 1, 1));
    upl_mailbox_ask_nbi(box, 0, &word, 8, &reply); /* ask */
    upl_sync_pending();
    sink = reply; /* reply read */
    upl_mailbox_free(box);
}

static void reduced(void)
{
    static uint64_t word, total;
    const upl_team alone = upl_team_strided(0, 1, 1);
    const upl_reducer sum = upl_reducer_of(UPL_U64, UPL_ADD);
    upl_request request = upl_team_allreduce_nb(alone, &total, &word, 1, sum); /* allreduce */
    sink = total;                                                              /* total read */
    upl_request_wait(request);
}

static void in_global_memory(void)
{
    const uint64_t *words = upl_local(own);
    upl_copy_nbi(own, far, 64); /* global copy */
    sink = words[0];            /* global read */
    upl_fence();
}

static void in_a_section(void)
{
    static uint64_t words[WORDS];
    upl_get_strided_nbi(words + 1, far, 8, &into_odd_words, 1); /* section get */
    sink = words[WORDS - 1];                                    /* section read */
    upl_fence();
}

static void after_an_earlier_sync(void)
{
    uint64_t first, second;
    upl_handle handle = upl_get_nb(&first, far, 8);
    upl_get_nb(&second, far, 8); /* second get */
    upl_sync(handle);
    sink = first;
    sink = second; /* second read */
    upl_fence();
}

static void overwritten(void)
{
    uint64_t value;
    upl_get_nbi(&value, far, 8); /* doomed get */
    value = 1;                   /* write */
    upl_fence();
}

static void *read_the_middle(void *words)
{
    sink = ((uint64_t *)words)[WORDS / 2]; /* middle read */
    return NULL;
}

static void by_another_thread(void)
{
    uint64_t words[WORDS];
    pthread_t thread;
    upl_get_nbi(words, far, sizeof words); /* middle get */
    REQUIRE(pthread_create(&thread, NULL, read_the_middle, words) == 0);
    pthread_join(thread, NULL);
    upl_fence();
}

static void by_a_put(void)
{
    uint64_t words[9];
    upl_get_nbi(words, far, sizeof words); /* relayed get */
    upl_put(own, words + 4, 8);            /* relaying put */
    upl_fence();
}

static void by_a_get(void)
{
    upl_copy_nbi(own, far, 64);                                  /* owned copy */
    sink = upl_get_u64(upl_ptr_add_bytes(own, 24), UPL_RELAXED); /* owned read */
    upl_fence();
}

static void by_the_kernel(void)
{
    uint64_t value, seen;
    int ends[2];
    upl_get_nbi(&value, far, 8);
    REQUIRE(pipe(ends) == 0 && write(ends[1], &value, 8) == 8 && read(ends[0], &seen, 8) == 8);
    upl_fence();
    printf("%llx then %llu\n", (unsigned long long)seen, (unsigned long long)value);
}

static void past_a_section(void)
{
    uint64_t words[2] = {0};
    upl_put_strided(far, words, 8, &(upl_dimension){2, 8 * WORDS, 8}, 1); /* long section */
    upl_fence();
}

static void changed_section(void)
{
    uint64_t words[4] = {0};
    upl_put_strided_nbi(own, words, 8, &(upl_dimension){2, 8, 16}, 1); /* section put */
    words[1] = words[2] = 1;
    upl_sync_pending();
}

/* None of the rest is a mistake. What is not inlined gets the optimiser's usual treatment. */

typedef struct crowd {
    _Alignas(8) char before, result, after, text[5];
    uint32_t left, right;
} crowd;

__attribute__((noinline)) static bool has_neighbours(const crowd *of)
{
    return of->before == 1 && of->after == 2;
}

__attribute__((noinline)) static bool both_are_set(const crowd *of)
{
    return of->left == 2 && of->right == 3;
}

__attribute__((noinline)) static uint32_t one_of(const crowd *of, bool is_left)
{
    return is_left ? of->left : of->right;
}

static void neighbours(void)
{
    static uint32_t done, awaited;
    upl_get_nbi(&done, own, 4);
    upl_fence();
    crowd bytes = {1, 0, 2, "text", 7, 0};
    upl_get_nbi(&bytes.result, far, 1);
    upl_get_nbi(&bytes.right, far, 4);
    upl_get_nbi(&awaited, far, 4);
    sink = 1;
    REQUIRE(has_neighbours(&bytes) && !both_are_set(&bytes) && one_of(&bytes, sink) == 7);
    REQUIRE((sink ? bytes.left : bytes.right) == 7 && strlen(bytes.text + sink) == 3);
    int zeros = open("/dev/zero", O_RDWR);
    REQUIRE(write(zeros, bytes.text, 5) == 5 && read(zeros, &bytes.after, 1) == 1);
    close(zeros);
    REQUIRE(*(sink ? &done : &awaited) == 0);
    bytes.before++;
    upl_fence();
    REQUIRE(bytes.before == 2 && bytes.result == FIRST && bytes.after == 0 && bytes.right == FIRST);
}

static void *sum_even_words(void *words)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < WORDS / 2; i++)
        sum += ((uint64_t *)words)[2 * i];
    REQUIRE(sum == 0);
    return NULL;
}

static void gaps(void)
{
    uint64_t words[WORDS] = {0};
    pthread_t thread;
    upl_handle handle = upl_get_strided_nb(words + 1, far, 8, &into_odd_words, 1);
    REQUIRE(pthread_create(&thread, NULL, sum_even_words, words) == 0);
    sum_even_words(words);
    pthread_join(thread, NULL);
    upl_sync(handle);
    for (size_t i = 0; i < WORDS; i++)
        REQUIRE(words[i] == (i % 2 ? FIRST + i / 2 : 0));
}

static void *fence(void *unused)
{
    upl_fence();
    return unused;
}

static void *start_a_get(void *value)
{
    upl_get_nbi(value, far, 8);
    return NULL;
}

static void run_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, function, argument) == 0);
    pthread_join(thread, NULL);
}

static void ways_of_completing(void)
{
    upl_monitor monitor = {0};
    upl_semaphore semaphore = {0};
    upl_ptr spare;
    upl_check(upl_alloc(8, &spare));
    upl_lock(lock);
    for (int way = 0; way <= 13; way++) {
        uint64_t value = 0;
        upl_handle handle = way < 13 ? upl_get_nb(&value, far, 8) : (upl_handle){0};
        switch (way) {
        case 0: upl_unlock(lock); break;
        case 1: upl_sync(handle); break;
        case 2: sink = upl_test(handle) ? value : 0, upl_sync(handle); break;
        case 3: upl_sync_pending(); break;
        case 4: upl_get_u64(own, UPL_STRICT); break;
        case 5: upl_atomic_add(counters, counter, 1, UPL_STRICT); break;
        case 6: upl_barrier(); break;
        case 7: upl_reduce_u64(1, UPL_ADD); break;
        case 8: upl_free(spare); break;
        case 9: upl_semaphore_post(&semaphore); break;
        case 10: upl_monitor_lock(&monitor), upl_monitor_unlock(&monitor); break;
        case 11: upl_sync(upl_get_nb(&(uint64_t){0}, far, 8)); break;
        case 12: run_thread(fence, NULL); break;
        default: run_thread(start_a_get, &value); /* its exit */
        }
        REQUIRE(value == FIRST);
    }
    upl_copy_nbi(own, far, 8);
    REQUIRE(upl_get_u64(own, UPL_STRICT) == FIRST);
}

static void *get_and_sync(void *words)
{
    for (uint64_t i = 0, *word = words; i < 300; i++) {
        upl_handle handle = upl_get_nb(word, upl_ptr_add_bytes(far, 8 * (ptrdiff_t)i), 8);
        i % 2 ? upl_sync(handle) : upl_fence();
        REQUIRE((*word)-- == FIRST + i);
    }
    return NULL;
}

static void threads_side_by_side(void)
{
    uint64_t words[3];
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&threads[i], NULL, get_and_sync, &words[i]) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void shared_destinations(void)
{
    uint64_t start = upl_atomic_get(counters, counter, UPL_RELAXED), old;
    upl_handle first = upl_atomic_add_nb(counters, counter, 1, &old, UPL_RELAXED);
    for (int i = 0; i < 9; i++)
        upl_atomic_add_nbi(counters, counter, 1, &old, UPL_RELAXED);
    upl_sync(first);
    upl_sync_pending();
    REQUIRE(old == start + 9);
    upl_atomic_add_nbi(counters, counter, 1, &old, UPL_STRICT);
    REQUIRE(old == start + 10);
}

typedef struct asker {
    upl_mailbox box;
    uint64_t word;
    upl_semaphore has_asked;
    bool is_done;
} asker;

static void *go_on_asking(void *context)
{
    asker *self = context;
    uint64_t later = 0;
    upl_mailbox_ask_nbi(self->box, 1 - upl_rank(), &self->word, 8, &self->word);
    upl_semaphore_post(&self->has_asked);
    for (int i = 0; i < 10000 && !__atomic_load_n(&self->is_done, __ATOMIC_RELAXED); i++)
        upl_mailbox_ask_nbi(self->box, 1 - upl_rank(), &(uint64_t){0}, 8, &later);
    upl_mailbox_sync(self->box);
    return NULL;
}

/* A reply may take its message's place. A quiet hands it over, whatever has been asked since. */
static void replies(void)
{
    asker other = {new_mailbox(upl_team_world()), .word = FIRST};
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, go_on_asking, &other) == 0);
    upl_semaphore_wait(&other.has_asked);
    upl_mailbox_quiet(other.box);
    REQUIRE(other.word == FIRST + 1);
    __atomic_store_n(&other.is_done, true, __ATOMIC_RELAXED);
    while (pthread_tryjoin_np(thread, NULL) != 0)
        upl_mailbox_poll(other.box);
    upl_mailbox_free(other.box);
}

static void reductions(void)
{
    const upl_reducer sum = upl_reducer_of(UPL_U64, UPL_ADD);
    uint64_t one = 1, two, in_place[WORDS] = {[WORDS - 1] = 2};
    upl_team_allreduce_nb(upl_team_world(), &two, &one, 1, sum);
    REQUIRE(one == 1);
    upl_request_wait(upl_team_allreduce_nb(upl_team_world(), in_place, in_place, WORDS, sum));
    REQUIRE(two == 2 && in_place[0] == 0 && in_place[WORDS - 1] == 4);
}

/* upcc's instrumentation replaces the program's own. */
static void own_atomics(void)
{
    static uint16_t word = 6;
    uint16_t expected = 5;
    REQUIRE(__atomic_fetch_sub(&word, 1, __ATOMIC_RELAXED) == 6);
    REQUIRE(__atomic_compare_exchange_n(&word, &expected, 12, false, __ATOMIC_SEQ_CST, 0));
    REQUIRE(!__atomic_compare_exchange_n(&word, &expected, 1, false, __ATOMIC_SEQ_CST, 0));
    REQUIRE(expected == 12 && __atomic_or_fetch(&word, 1, __ATOMIC_RELEASE) == 13);
}

static void none(void)
{
    static uint64_t left_to_the_exit;
    neighbours();
    gaps();
    ways_of_completing();
    threads_side_by_side();
    shared_destinations();
    replies();
    reductions();
    own_atomics();
    upl_get_nbi(&left_to_the_exit, far, 8);
}

static upl_ptr new_parts(size_t bytes)
{
    upl_ptr parts;
    upl_check(upl_alloc_all(2, (upl_layout){bytes, 1}, &parts));
    return parts;
}

static void prepare(void)
{
    upl_check(upl_init());
    upl_check(upl_domain_create(UPL_GET | UPL_ADD, UPL_HINT_THROUGHPUT, &counters));
    upl_ptr numbers = new_parts(WORDS * sizeof(uint64_t));
    uint64_t *words = upl_local(upl_ptr_part(numbers, upl_rank()));
    for (size_t i = 0; i < WORDS; i++)
        words[i] = FIRST + i;
    far = upl_ptr_part(numbers, 1 - upl_rank());
    own = upl_ptr_part(new_parts(64), upl_rank());
    counter = upl_ptr_part(new_parts(8), 1 - upl_rank());
    lock = upl_ptr_part(new_parts(sizeof(upl_lock_state)), upl_rank());
    upl_barrier();
}

/* clang-format off */
#define CASE(name) {#name, name}
static const struct {
    const char *name;
    void (*play)(void);
} cases[] = {
    CASE(on_the_stack), CASE(at_the_end_of_the_heap), CASE(fetched_to_a_static),
    CASE(in_global_memory), CASE(in_a_section), CASE(after_an_earlier_sync), CASE(overwritten),
    CASE(by_another_thread), CASE(by_a_put), CASE(by_a_get), CASE(by_the_kernel),
    CASE(gathered), CASE(fetched_by_a_list), CASE(past_a_section), CASE(changed_section),
    CASE(replied), CASE(reduced), CASE(none)};
/* clang-format on */

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            prepare();
            if (upl_rank() == 0 || cases[i].play == none)
                cases[i].play();
            return 0;
        }
    }
    return 2;
}
