/* A user's program that hands plain data between threads in each way that Upland has. Given an
 * argument, it also races. It prints "ok". */
#include <upland/upland.h>

#include <pthread.h>
#include <sched.h>
#include <stdio.h>

enum { CREW = 4, ROUNDS = 200 };

static upl_monitor monitor;
static upl_semaphore token = UPL_SEMAPHORE(1);
static upl_memo *dense, *lazy, *hashed;
static int by_monitor, by_semaphore, by_once, arrived;
static volatile int by_nothing;
static bool races;

static void require(bool holds)
{
    if (!holds)
        upl_abort(1, "a value is wrong");
}

static upl_status count_up(upl_memo *table, size_t index, void *result, void *context)
{
    (void)context;
    size_t before = 0;
    if (index > 1)
        upl_memo_spark(table, index - 2);
    upl_status status = index > 0 ? upl_memo_get(table, index - 1, &before, sizeof before) : UPL_OK;
    *(size_t *)result = before + 1;
    sched_yield();
    return status;
}

static upl_status look_up(upl_memo *table, const void *key, size_t key_size, void *result,
                          void *context)
{
    (void)table, (void)key_size, (void)context;
    size_t index = *(const size_t *)key;
    return index % 2 ? upl_fail("odd") : upl_memo_get(lazy, index, result, sizeof index);
}

static void initialise(void)
{
    sched_yield();
    by_once = 1;
}

static void use_everything(void *unused)
{
    (void)unused;
    require(upl_thread_name(upl_thread_current())[0] != '\0');
    if (races)
        by_nothing++;
    UPL_ONCE(initialise);
    require(by_once == 1);
    for (size_t i = 0, value; i < ROUNDS; i++) {
        require(upl_memo_get(dense, i | 7, &value, sizeof value) == UPL_OK && value == (i | 7) + 1);
        upl_status status = upl_memo_get_hashed(hashed, &i, sizeof i, &value, sizeof value);
        require(i % 2 ? status == UPL_ERR_FAILED : value == i + 1);
    }
    for (int i = 0; i < ROUNDS; i++) {
        upl_semaphore_wait(&token);
        by_semaphore++;
        upl_semaphore_post(&token);
        UPL_MONITOR_SCOPE(&monitor);
        by_monitor++;
        if (i % 8 == 0)
            sched_yield();
    }
    UPL_MONITOR_SCOPE(&monitor);
    for (arrived++; arrived < CREW;)
        upl_monitor_wait(&monitor);
    upl_monitor_notify_all(&monitor);
}

static void *use_as_pthread(void *unused)
{
    use_everything(unused);
    return NULL;
}

static bool was_stolen;

static upl_status negate(void *input, void *result)
{
    __atomic_store_n(&was_stolen, true, __ATOMIC_RELAXED);
    *(int *)result = -*(int *)input;
    return UPL_OK;
}

static void *use_a_stolen_spark(void *unused)
{
    static int input, output;
    upl_spark spark;
    input = 5;
    __atomic_store_n(&was_stolen, false, __ATOMIC_RELAXED);
    upl_spark_begin(&spark, negate, &input, &output);
    while (!__atomic_load_n(&was_stolen, __ATOMIC_RELAXED))
        sched_yield();
    require(upl_spark_demand(&spark) == UPL_OK && output == -5);
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    races = argc > 1;
    upl_check(upl_pool_set_size(2));
    upl_memo_options options = {.result_size = sizeof(size_t)};
    upl_check(upl_memo_create(ROUNDS, count_up, &options, &dense));
    upl_check(upl_memo_create_hashed(look_up, &options, &hashed));
    options.claim = UPL_CLAIM_LAZY;
    upl_check(upl_memo_create(ROUNDS, count_up, &options, &lazy));

    upl_thread *own[CREW - 2];
    pthread_t foreign;
    require(pthread_create(&foreign, NULL, use_as_pthread, NULL) == 0);
    for (int i = 0; i < CREW - 2; i++) {
        upl_check(upl_thread_create("own", 64 << 10, use_everything, &own[i]));
        upl_check(upl_thread_start(own[i], NULL));
    }
    use_everything(NULL);
    for (int i = 0; i < CREW - 2; i++)
        upl_thread_destroy(own[i]);
    pthread_join(foreign, NULL);
    require(by_monitor == CREW * ROUNDS && by_semaphore == CREW * ROUNDS);

    /* A thread's first spark takes another path than its later ones. */
    require(pthread_create(&foreign, NULL, use_a_stolen_spark, NULL) == 0);
    pthread_join(foreign, NULL);
    use_a_stolen_spark(NULL);
    upl_memo_destroy(hashed);
    upl_memo_destroy(lazy);
    upl_memo_destroy(dense);
    return puts("ok") < 0;
}
