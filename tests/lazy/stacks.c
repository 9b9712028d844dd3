/* Deep chains of demands, on stacks that are not the thread's own. */
#include "lazy/tables.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { DEEP = 100 * 1000, KIB = 1024, FENCE = 64 * KIB, PAINT = 0x5a };

DENSE(chain)
{
    return index == 0 ? give(result, 0) : give_successor(table, index - 1, result);
}

static upl_status nest(void *levels, void *result)
{
    upl_cell cell = {0};
    ++*(uint64_t *)result;
    return levels ? upl_demand(&cell, nest, (void *)((uintptr_t)levels - 1), result) : UPL_OK;
}

static atomic_int rounds;

static void demand_deeply(void)
{
    FOR_EACH_CLAIM (claim) {
        upl_memo *table = new_table(DEEP + 1, chain, claim);
        assert_int_equal(value_of(table, DEEP), DEEP);
        upl_memo_destroy(table);
    }
    uint64_t levels = 0;
    assert_ok(nest((void *)DEEP, &levels));
    assert_int_equal(levels, DEEP + 1);
    rounds++;
}

static void prepare(ucontext_t *coroutine, void (*body)(void), stack_t stack, ucontext_t *next)
{
    getcontext(coroutine);
    coroutine->uc_stack = stack;
    coroutine->uc_link = next;
    makecontext(coroutine, body, 0);
}

static void run_on(void (*body)(void), stack_t stack)
{
    ucontext_t caller, coroutine;
    prepare(&coroutine, body, stack, &caller);
    swapcontext(&caller, &coroutine);
}

/* The stack is what follows a fence at the start of `memory`. */
static void assert_stays_within(char *memory, size_t size)
{
    int before = rounds;
    memset(memory, PAINT, FENCE);
    run_on(demand_deeply, (stack_t){.ss_sp = memory + FENCE, .ss_size = size - FENCE});
    assert_int_equal(rounds, before + 1);
    for (size_t i = 0; i < FENCE; i++)
        assert_int_equal(memory[i], PAINT);
}

/* The thread's stack is the middle third of one mapping. */
enum { THIRD = 1024 * KIB };

static void *try_both_sides(void *memory)
{
    demand_deeply();
    assert_stays_within((char *)memory + 2 * THIRD, THIRD);
    assert_stays_within(memory, THIRD);
    demand_deeply();
    return NULL;
}

TEST(above_and_below_the_threads_stack)
{
    char *memory =
        mmap(NULL, 3 * THIRD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstack(&attributes, memory + THIRD, THIRD), 0);
    assert_int_equal(pthread_create(&thread, &attributes, try_both_sides, memory), 0);
    pthread_join(thread, NULL);
    munmap(memory, 3 * THIRD);
}

TEST(a_small_one_carved_out_of_the_threads_stack)
{
    char memory[FENCE + 24 * KIB];
    assert_stays_within(memory, sizeof memory);
}

static void use_the_heap(UNUSED int number)
{
    char *memory = malloc(FENCE + 16 * KIB);
    assert_stays_within(memory, FENCE + 16 * KIB);
    free(memory);
}

TEST(a_small_one_on_the_heap_for_a_threads_first_demand)
{
    run_together(1, use_the_heap);
}

static void handle(UNUSED int signal)
{
    demand_deeply();
}

static char signal_stack[64 * KIB];

static void use_a_signal_stack(UNUSED int number)
{
    int before = rounds;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    assert_int_equal(rounds, before + 1);
}

TEST(a_signal_stack)
{
    run_together(1, use_a_signal_stack);
}

/* Several coroutines */

enum { COROUTINES = 3 };
static ucontext_t scheduler, coroutines[COROUTINES];
static int turn;

static void yield(void)
{
    swapcontext(&coroutines[turn], &scheduler);
}

static void take_two_turns_each(void (*body)(void))
{
    char stacks[COROUTINES][32 * KIB];
    for (int i = 0; i < COROUTINES; i++)
        prepare(&coroutines[i], body, (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]},
                &scheduler);
    for (int i = 0; i < 2 * COROUTINES; i++)
        swapcontext(&scheduler, &coroutines[turn = i % COROUTINES]);
}

static upl_status give_one(UNUSED void *context, void *result)
{
    return give(result, 1);
}

static void demand_around_a_yield(void)
{
    upl_spark spark;
    uint64_t one = 0;
    upl_spark_begin(&spark, give_one, NULL, &one);
    demand_deeply();
    yield();
    demand_deeply();
    assert_ok(upl_spark_demand(&spark));
    assert_int_equal(one, 1);
}

TEST(coroutines_take_turns_between_demands)
{
    int before = rounds;
    take_two_turns_each(demand_around_a_yield);
    assert_int_equal(rounds, before + 2 * COROUTINES);
}

DENSE(call_a_coroutine)
{
    if (index % (DEEP / 2) == 0)
        use_the_heap(0);
    return chain(table, index, result, context);
}

TEST(a_function_runs_a_coroutine_to_its_end)
{
    upl_memo *table = new_table(DEEP + 1, call_a_coroutine, UPL_CLAIM_EAGER);
    assert_int_equal(value_of(table, DEEP), DEEP);
    upl_memo_destroy(table);
}

static upl_status yield_within(UNUSED void *context, UNUSED void *result)
{
    yield();
    return UPL_OK;
}

static void demand_with_a_yield(void)
{
    upl_check(upl_demand(&(upl_cell){0}, yield_within, NULL, NULL));
}

static void interleave_functions(void)
{
    take_two_turns_each(demand_with_a_yield);
}

TEST(functions_that_return_out_of_order_get_a_message)
{
    assert_ended(run_scenario(0, "interleave_functions"), 1, "another coroutine");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(interleave_functions)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(above_and_below_the_threads_stack),
        cmocka_unit_test(a_small_one_carved_out_of_the_threads_stack),
        cmocka_unit_test(a_small_one_on_the_heap_for_a_threads_first_demand),
        cmocka_unit_test(a_signal_stack),
        cmocka_unit_test(coroutines_take_turns_between_demands),
        cmocka_unit_test(a_function_runs_a_coroutine_to_its_end),
        cmocka_unit_test(functions_that_return_out_of_order_get_a_message),
    };
    return cmocka_run_group_tests(tests, threads_setup, NULL);
}
