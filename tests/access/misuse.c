/* Misuse that ends the job, and the message that it must leave.
 *
 * Each case stands beside its message. To check one, the program starts itself as a job of two
 * ranks, with the case's line as its argument; that job runs through the tests and plays that line
 * alone. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/fixtures.h"
#include "support/run.h"

/* 0 in the process that watches. */
static long line_to_play;

static upl_domain_i64 counters; /* allows UPL_GET, UPL_ADD and UPL_INC */
static upl_domain_i64 queued, freed;
static upl_domain_double reals;
static upl_ptr words, lock, own;
static int64_t value;

static int join(void)
{
    upl_check(upl_init());
    upl_check(upl_domain_create(UPL_GET | UPL_ADD | UPL_INC, UPL_HINT_DEFAULT, &counters));
    queued.any = new_domain(UPL_I64, UPL_HINT_THROUGHPUT);
    reals.any = new_domain(UPL_DOUBLE, UPL_HINT_DEFAULT);
    freed.any = new_domain(UPL_I64, UPL_HINT_DEFAULT);
    upl_domain_free(freed);
    words = new_parts(256);
    lock = new_parts(sizeof(upl_lock_state));
    upl_check(upl_alloc(256, &own));
    upl_put_i64(words, 0, UPL_STRICT); /* the inline path must refuse misuse on mapped memory too */
    return upl_rank();
}

/* Makes the pointer one more thing that the message must mention. */
static upl_ptr cited(upl_ptr pointer)
{
    printf("offset 0x%" PRIx64 " of rank %" PRIu32 "\n", pointer.offset, pointer.rank);
    return pointer;
}

/* Whether this process is to play the line. The watcher has it played, and checks the outcome. */
static bool plays(int line, int ranks, const char *const *parts)
{
    if (line_to_play != 0)
        return line == line_to_play;
    char text[64];
    snprintf(text, sizeof text, "%d", line);
    outcome result = run_scenario(ranks, text);
    if (result.status == 0)
        fail_msg("line %d did not end the job", line);
    assert_ended_with(result, 1, parts);
    snprintf(text, sizeof text, "%.*s", (int)strcspn(result.out, "\n"), result.out);
    assert_mentions(result.err, text);
    return false;
}

#define PLAYS(ranks, ...) plays(__LINE__, ranks, (const char *[]){__VA_ARGS__, NULL})

/* Rank 1 alone evaluates the expression. */
#define assert_fatal(expression, ...)                                                              \
    (PLAYS(2, "rank 1: ", __VA_ARGS__) && join() == 1 ? (void)(expression) : (void)0)

/* Each rank evaluates its own expression, and either may be the one to report. */
#define assert_clash(on_rank_0, on_rank_1, ...)                                                    \
    (!PLAYS(2, "rank ", __VA_ARGS__) ? (void)0                                                     \
     : join() == 0                   ? (void)(on_rank_0)                                           \
                                     : (void)(on_rank_1))

#define assert_needs_a_job(expression, call)                                                       \
    (PLAYS(0, call, "call upl_init first") ? (void)(expression) : (void)0)

static upl_ptr at(ptrdiff_t bytes)
{
    return upl_ptr_add_bytes(words, bytes);
}

#define FAR ((ptrdiff_t)1 << 40)

TEST(bad_atomic_targets)
{
    assert_fatal(upl_atomic_get(counters, UPL_NULL, UPL_RELAXED), "upl_atomic_get:", "null");
    assert_fatal(upl_atomic_fetch_add(counters, cited(at(4)), 1, UPL_STRICT),
                 "upl_atomic_fetch_add:", "misaligned", "multiple of 8");
    assert_fatal(upl_atomic_add(counters, cited(at(FAR)), 1, UPL_RELAXED),
                 "upl_atomic_add:", "outside the heap");
    assert_fatal(upl_atomic_inc_nb(counters, cited(at(-4096)), NULL, UPL_RELAXED),
                 "upl_atomic_inc_nb:", "outside the heap");
    assert_fatal(upl_atomic_inc_nbi(queued, cited(at(1)), NULL, UPL_RELAXED),
                 "upl_atomic_inc_nbi:", "misaligned");
    assert_fatal(upl_atomic_inc(counters, cited(upl_ptr_part(words, 2)), UPL_RELAXED),
                 "upl_atomic_inc:", "last rank is 1");
    assert_fatal(upl_atomic_inc(counters, cited(upl_ptr_part(words, -1)), UPL_RELAXED),
                 "upl_atomic_inc:", "last rank is 1");
}

static upl_domain_i64 with_key(uint64_t key)
{
    return (upl_domain_i64){{key}};
}

/* Creates all the domains that there can be, so that one takes the freed one's place. */
static void outlive_the_freed_domain(void)
{
    for (int i = 0; i < UINT16_MAX - 3; i++)
        new_domain(UPL_I64, UPL_HINT_DEFAULT);
    upl_atomic_inc(freed, words, UPL_RELAXED);
}

TEST(bad_domains)
{
    assert_fatal(upl_atomic_inc(with_key(0), words, UPL_RELAXED), "upl_atomic_inc:", "null");
    assert_fatal(upl_atomic_inc(freed, words, UPL_RELAXED), "upl_atomic_inc:", "freed");
    assert_fatal(upl_atomic_inc(with_key(0xdeadbeef), words, UPL_RELAXED),
                 "upl_atomic_inc:", "0xdeadbeef", "corrupt");
    assert_fatal(
        upl_atomic_inc(with_key(counters.any.upl_impl_key ^ UINT64_C(1) << 63), words, UPL_RELAXED),
        "upl_atomic_inc:", "corrupt");
    assert_fatal(upl_atomic_inc(with_key(reals.any.upl_impl_key), words, UPL_RELAXED),
                 "upl_atomic_inc:", "UPL_DOUBLE", "UPL_I64");
    assert_fatal(upl_domain_free(freed), "upl_domain_free:", "freed");
    if (PLAYS(0, "rank 0: upl_atomic_inc:", "freed") && join() == 0)
        outlive_the_freed_domain();
}

static void start_any(upl_domain_i64 domain, upl_op op, const void *a, const void *b, void *fetched)
{
    upl_atomic_start_any(domain.any, op, words, a, b, fetched, UPL_RELAXED, UPL_BLOCKING);
}

TEST(bad_operations)
{
    assert_fatal(upl_atomic_sub(counters, words, 1, UPL_RELAXED),
                 "upl_atomic_sub:", "does not allow UPL_SUB", "UPL_GET|UPL_ADD|UPL_INC");
    assert_fatal(upl_atomic_xor(reals, words, 1, UPL_RELAXED),
                 "upl_atomic_xor:", "UPL_DOUBLE does not allow UPL_XOR");
    assert_fatal(start_any(counters, UPL_DEC, NULL, NULL, NULL),
                 "upl_atomic_start_any:", "does not allow UPL_DEC");
    assert_fatal(start_any(counters, UPL_GET | UPL_INC, NULL, NULL, &value),
                 "upl_atomic_start_any:", "UPL_GET|UPL_INC is not a single operation");
    assert_fatal(start_any(counters, UPL_MAXLOC << 1, NULL, NULL, NULL),
                 "upl_atomic_start_any:", "0x40000");
    assert_fatal(start_any(freed, UPL_INC, NULL, NULL, NULL), "upl_atomic_start_any:", "freed");
}

TEST(bad_operands)
{
    assert_fatal(start_any(counters, UPL_ADD, NULL, NULL, NULL),
                 "upl_atomic_start_any:", "UPL_ADD takes 1");
    assert_fatal(start_any(counters, UPL_INC, &value, NULL, NULL),
                 "upl_atomic_start_any:", "UPL_INC takes 0");
    assert_fatal(start_any(queued, UPL_CSWAP, &value, NULL, NULL),
                 "upl_atomic_start_any:", "UPL_CSWAP takes 2");
    assert_fatal(start_any(counters, UPL_GET, NULL, NULL, NULL),
                 "upl_atomic_start_any:", "fetched is NULL");
    assert_fatal(upl_atomic_start_any(queued.any, UPL_INC, words, NULL, NULL, NULL, UPL_RELAXED, 7),
                 "upl_atomic_start_any:", "unknown completion 7");
    assert_fatal(upl_sync((upl_handle){5}), "upl_sync:", "did not start the handle 5");
    assert_fatal(upl_test((upl_handle){5}), "upl_test:", "did not start the handle 5");
}

static upl_view_i64 view_of(upl_domain_i64 domain, upl_ptr array, size_t count)
{
    return upl_view_of(domain, array, (upl_layout){sizeof(int64_t), 4}, count);
}

TEST(bad_views)
{
    assert_fatal(view_of(counters, UPL_NULL, 1), "upl_view_of:", "null");
    assert_fatal(view_of(counters, cited(at(4)), 1), "upl_view_of:", "misaligned");
    assert_fatal(view_of(counters, cited(words), FAR), "upl_view_of:", "outside the heap");
    assert_fatal(view_of(counters, words, SIZE_MAX / 4), "upl_view_of:", "no array has");
    assert_fatal(view_of(counters, cited(own), 1), "upl_view_of:", "start of a block on rank 0");
    assert_fatal(view_of(freed, words, 1), "upl_view_of:", "freed");
    assert_fatal(view_of(with_key(reals.any.upl_impl_key), words, 1), "upl_view_of:", "UPL_DOUBLE");
    assert_fatal(upl_view_of(counters, words, (upl_layout){4, 1}, 1), "upl_view_of:", "4 bytes");
}

TEST(bad_uses_of_views)
{
    const upl_view_i64 zeroed = {0};
    assert_fatal(upl_atomic_fetch_add(view_of(counters, words, 10), 10, 1, UPL_RELAXED),
                 "upl_atomic_fetch_add:", "index 10", "10 elements");
    assert_fatal(upl_atomic_inc_nbi(view_of(queued, words, 10), SIZE_MAX, NULL, UPL_RELAXED),
                 "upl_atomic_inc_nbi:", "index -1");
    assert_fatal(upl_view_get(zeroed, 0, UPL_RELAXED), "upl_view_get:", "0 elements");
    assert_fatal(upl_view_put(view_of(counters, words, 3), 3, 1, UPL_STRICT),
                 "upl_view_put:", "index 3");
    assert_fatal(upl_view_at(view_of(counters, words, 3), 3), "upl_view_at:", "index 3");
    assert_fatal(upl_atomic_dec(view_of(counters, words, 3), 0, UPL_RELAXED),
                 "upl_atomic_dec:", "does not allow UPL_DEC");
    assert_fatal(upl_atomic_inc(view_of(with_key(0), words, 3), 0, UPL_RELAXED),
                 "upl_atomic_inc:", "domain is null");
    assert_fatal(
        upl_view_fetch_i64(view_of(counters, words, 3), UPL_ADD | UPL_INC, 0, 1, 0, UPL_RELAXED),
        "not a single operation");
}

TEST(bad_accesses)
{
    assert_fatal(upl_get_double(UPL_NULL, UPL_RELAXED), "upl_get_double:", "null");
    assert_fatal(upl_put_i16(cited(at(1)), 0, UPL_RELAXED), "upl_put_i16:", "multiple of 2");
    assert_fatal(upl_get_ptr(cited(at(8)), UPL_STRICT), "upl_get_ptr:", "multiple of 16");
    assert_fatal(upl_put_u8(cited(at(FAR)), 0, UPL_STRICT), "upl_put_u8:", "outside the heap");
    assert_fatal(upl_put(UPL_NULL, &value, 8), "upl_put:", "null");
    assert_fatal(upl_put(words, NULL, 8), "upl_put:", "8 bytes", "NULL");
    assert_fatal(upl_get(NULL, words, 8), "upl_get:", "8 bytes", "NULL");
    assert_fatal(upl_get(&value, cited(at(FAR)), 8), "upl_get:", "outside the heap");
    assert_fatal(upl_copy(words, cited(at(FAR)), 8), "upl_copy:", "outside the heap");
    assert_fatal(upl_copy(cited(at(FAR)), words, 8), "upl_copy:", "outside the heap");
    assert_fatal(upl_fill(cited(words), 0, 1000000000), "upl_fill:", "1000000000 bytes");
    assert_fatal(upl_fill(cited(words), 0, SIZE_MAX), "upl_fill:", "outside the heap");
    assert_fatal(upl_local(cited(at(FAR))), "upl_local:", "outside the heap");
    assert_fatal(upl_layout_count((upl_layout){8, 1}, 10, 2), "upl_layout_count:", "no rank 2");
}

static void free_twice(upl_ptr memory)
{
    upl_free(memory);
    upl_free(cited(memory));
}

static void put_section(upl_ptr to, size_t size, upl_dimension inner, upl_dimension outer)
{
    upl_put_strided(to, &value, size, (upl_dimension[]){inner, outer}, 2);
}

TEST(bad_sections)
{
    const upl_dimension one = {1, 0, 0}, many[UPL_MAX_DIMENSIONS + 1] = {{0}};
    const size_t half = (size_t)1 << 32;
    assert_fatal(upl_get_strided(&value, words, 8, many, COUNT_OF(many)),
                 "upl_get_strided:", "16 dimensions", "most is 15");
    assert_fatal(upl_get_strided_nb(&value, words, 8, NULL, 2),
                 "upl_get_strided_nb:", "2 dimensions are at NULL");
    assert_fatal(upl_get_strided_nbi(NULL, words, 8, NULL, 0), "upl_get_strided_nbi:", "at NULL");
    assert_fatal(put_section(UPL_NULL, 8, (upl_dimension){2, -8, 0}, one), "pointer is null");
    assert_fatal(put_section(words, 8, one, (upl_dimension){2, 1, 0}),
                 "upl_put_strided:", "dimension 1 has a stride of 1;", "in bytes");
    assert_fatal(put_section(words, 8, (upl_dimension){2, FAR, 0}, one), "outside the heap");
    assert_fatal(put_section(cited(words), 8, (upl_dimension){2, -FAR, 0}, one),
                 "1099511627776 bytes below");
    assert_fatal(put_section(words, 8, (upl_dimension){half + 1, (ptrdiff_t)half, 0}, one),
                 "larger than any memory");
    assert_fatal(put_section(words, 1, (upl_dimension){half, 1, 0}, (upl_dimension){half, 1, 0}),
                 "larger than any memory");
    assert_fatal(upl_put_strided_signal(words, &value, 8, NULL, 0, at(4), UPL_ADD, 1),
                 "upl_put_strided_signal:", "misaligned");
}

TEST(bad_frees)
{
    assert_fatal(free_twice(own), "upl_free:", "double free of");
    assert_fatal(free_twice(words), "upl_free:", "double free of");
    assert_fatal((upl_free(words), free_twice(lock)), "upl_free:", "double free of");
    assert_fatal(upl_free(cited(at(64))), "upl_free:", "not the start of a live allocation");
    assert_fatal(upl_free(cited(upl_ptr_part(words, 1))), "upl_free:", "not the start");
    assert_fatal(upl_free(cited(at(FAR))), "upl_free:", "outside the heap");
    assert_fatal((upl_fill(own, 1, 512), upl_free(own)), "upl_free:", "corrupt", "past the end");
    if (PLAYS(2, "upl_free_all:", "double free of") && join() >= 0) {
        upl_free_all(words);
        upl_free_all(cited(words));
    }
}

static void *unlock(void *unused __attribute__((unused)))
{
    upl_unlock(cited(lock));
    return NULL;
}

static void unlock_in_another_thread(void)
{
    pthread_t thread;
    upl_lock(lock);
    pthread_create(&thread, NULL, unlock, NULL);
    pthread_join(thread, NULL);
}

TEST(bad_locking)
{
    assert_fatal((upl_lock(lock), upl_lock(cited(lock))), "upl_lock:", "already holds");
    assert_fatal((upl_lock(lock), upl_try_lock(cited(lock))), "upl_try_lock:", "already holds");
    assert_fatal(unlock(NULL), "upl_unlock:", "does not hold", "nobody");
    assert_fatal(unlock_in_another_thread(), "upl_unlock:", "a thread of rank 1");
    assert_clash((upl_lock(lock), upl_barrier()), (upl_barrier(), unlock(NULL)),
                 "rank 1: upl_unlock:", "a thread of rank 0");
    assert_fatal(upl_lock(UPL_NULL), "upl_lock:", "null");
    assert_fatal(upl_lock(cited(at(4))), "upl_lock:", "misaligned");
}

static void barrier(int64_t notify_id, int64_t wait_id)
{
    upl_barrier_notify(notify_id);
    upl_barrier_wait(wait_id);
}

TEST(bad_barriers)
{
    assert_clash(barrier(11, 11), barrier(-22, -22), "upl_barrier_notify", "id 11", "id -22");
    assert_clash(barrier(0, 0), barrier(INT64_C(1) << 32, UPL_ANY_ID), "id 0", "id 4294967296");
    assert_clash(barrier(11, 11), barrier(UPL_ANY_ID, 22), "upl_barrier_wait(id 22)", "id 11");
    assert_clash(upl_barrier(), barrier(11, 22), "upl_barrier_wait(id 22)", "id 11");
    assert_fatal(upl_barrier_wait(1), "upl_barrier_wait:", "call upl_barrier_notify first");
    assert_clash(upl_barrier(), (upl_barrier_notify(1), upl_barrier_notify(1)),
                 "upl_barrier_notify:", "call upl_barrier_wait first");
    assert_clash(upl_barrier(), (upl_barrier_notify(1), upl_reduce_i8(1, UPL_ADD)),
                 "upl_reduce:", "call upl_barrier_wait first");
}

TEST(bad_collective_arguments)
{
    assert_fatal(upl_broadcast(&value, 8, 2), "upl_broadcast:", "root is 2");
    assert_fatal(upl_broadcast(&value, 8, -1), "upl_broadcast:", "root is -1");
    assert_fatal(upl_broadcast(NULL, 8, 0), "upl_broadcast:", "8 bytes", "NULL");
    assert_fatal(upl_reduce_i32(1, UPL_SUB), "upl_reduce:", "UPL_SUB is not a reduction");
    assert_fatal(upl_reduce_float(1, UPL_OR), "upl_reduce:", "UPL_FLOAT does not allow UPL_OR");
}

TEST(collective_calls_that_differ)
{
    assert_clash(upl_broadcast(&value, 8, 0), upl_broadcast(&value, 8, 1), "upl_broadcast",
                 "root 0", "root 1");
    assert_clash(upl_broadcast(&value, 8, 0), upl_broadcast(&value, 4, 0), "bytes 8", "bytes 4");
    assert_clash(upl_reduce_i32(1, UPL_MIN), upl_reduce_i32(1, UPL_MAX), "upl_reduce", "UPL_MIN",
                 "UPL_MAX");
    assert_clash(upl_reduce_i32(1, UPL_MIN), upl_reduce_u32(1, UPL_MIN), "UPL_I32", "UPL_U32");
    assert_clash(upl_free_all(words), upl_free_all(lock), "upl_free_all", "differ");
    assert_clash(upl_domain_free(counters), upl_domain_free(reals), "upl_domain_free", "differ");
    assert_clash(upl_barrier(), upl_reduce_i32(1, UPL_ADD), "upl_barrier", "upl_reduce");
    assert_clash(barrier(3, 3), upl_free_all(words), "id 3", "upl_free_all");
    assert_clash(new_parts(8), new_domain(UPL_U8, UPL_HINT_FAR), "upl_alloc_all",
                 "upl_domain_create");
}

TEST(calls_before_upl_init)
{
    const upl_ptr stray = {1 << 22, 0, 0};
    assert_needs_a_job(upl_rank(), "upl_rank:");
    assert_needs_a_job(upl_ranks(), "upl_ranks:");
    assert_needs_a_job(upl_barrier(), "upl_barrier:");
    assert_needs_a_job(upl_broadcast(&value, 8, 0), "upl_broadcast:");
    assert_needs_a_job(upl_reduce_i8(1, UPL_ADD), "upl_reduce:");
    assert_needs_a_job(upl_get_i8(stray, UPL_RELAXED), "upl_get_i8:");
    assert_needs_a_job(upl_atomic_inc(counters, stray, UPL_RELAXED), "upl_atomic_inc:");
    assert_needs_a_job(view_of(counters, stray, 1), "upl_view_of:");
    assert_needs_a_job(upl_lock(stray), "upl_lock:");
    assert_needs_a_job(upl_free(stray), "upl_free:");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_atomic_targets),
        cmocka_unit_test(bad_domains),
        cmocka_unit_test(bad_operations),
        cmocka_unit_test(bad_operands),
        cmocka_unit_test(bad_views),
        cmocka_unit_test(bad_uses_of_views),
        cmocka_unit_test(bad_accesses),
        cmocka_unit_test(bad_sections),
        cmocka_unit_test(bad_frees),
        cmocka_unit_test(bad_locking),
        cmocka_unit_test(bad_barriers),
        cmocka_unit_test(bad_collective_arguments),
        cmocka_unit_test(collective_calls_that_differ),
        cmocka_unit_test(calls_before_upl_init),
    };
    if (argc < 2)
        return cmocka_run_group_tests(tests, NULL, NULL);
    line_to_play = strtol(argv[1], NULL, 10);
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        tests[i].test_func(NULL);
    return 0;
}
