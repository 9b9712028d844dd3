/* UPC with the C API. */
#include "check.h"

#include <string.h>
#include <upc.h>
#include <upc_upland.h>

shared[3] long array[6 * THREADS] = {1, 2, 3, 4};

static void pointers_pass_both_ways(void)
{
    const upl_layout layout = {sizeof(long), 3};
    CHECK(upl_rank() == MYTHREAD && upl_ranks() == THREADS);
    upl_ptr fourth = upl_ptr_add(upl_ptr_from_shared(&array[1]), 2, layout), made;
    long value;
    upl_get(&value, fourth, sizeof value);
    CHECK(value == 4 && upl_ptr_to_shared(fourth) == &array[3] && !upl_ptr_to_shared(UPL_NULL));

    upl_check(upl_alloc_all(3 * THREADS, layout, &made));
    shared[3] long *p = upl_ptr_to_shared(made);
    p[3 * MYTHREAD + 2] = MYTHREAD + 1;
    upc_barrier;
    upl_get(&value, upl_ptr_add(made, 3 * NEIGHBOUR + 2, layout), sizeof value);
    CHECK(value == NEIGHBOUR + 1);
    upc_all_free(p);
}

static upl_status add_up(void *calls, void *result)
{
    ++*(int *)calls;
    *(long *)result = array[0] + array[1] + array[2] + array[3];
    return UPL_OK;
}

static shared long answers[THREADS];

static void demand(void *calls)
{
    static upl_cell cell;
    static long total;
    upl_check(upl_demand(&cell, add_up, calls, &total));
    answers[NEIGHBOUR] = total;
}

static void threads_share_a_lazy_value(void)
{
    upl_thread *worker;
    int calls = 0;
    upl_check(upl_thread_create("worker", 0, demand, &worker));
    upl_check(upl_thread_start(worker, &calls));
    demand(&calls);
    upl_thread_destroy(worker);
    upc_barrier;
    CHECK(calls == 1 && answers[MYTHREAD] == 10);
}

static void teams_have_shared_blocks(void)
{
    upl_team half;
    upl_ptr blocks;
    upl_domain_i64 counters;
    upl_check(upl_team_split(upl_team_world(), MYTHREAD % 2, 0, &half));
    upl_check(upl_team_alloc(half, 2 * sizeof(int64_t), &blocks));
    upl_check(upl_team_domain_create(half, UPL_ADD, UPL_HINT_DEFAULT, &counters));
    shared[] int64_t *firsts = upl_ptr_to_shared(blocks);
    CHECK(upc_threadof(firsts) == (size_t)MYTHREAD % 2);
    int64_t sum = MYTHREAD + 1;
    upl_atomic_add(counters, upl_ptr_from_shared(&firsts[1]), sum, UPL_RELAXED);
    upl_team_allreduce(half, &sum, &sum, 1, upl_reducer_of(UPL_I64, UPL_ADD));
    CHECK(firsts[0] == 0 && firsts[1] == sum);
    upl_domain_free(counters);
    upl_team_dealloc(half, blocks);
    upl_team_free(half);
}

static void its_own_messages_are_not_reworded(void)
{
    CHECK(upl_fail("a matrix of rank 2") == UPL_ERR_FAILED);
    CHECK(strstr(upl_error_message(), ": a matrix of rank 2"));
}

int main(void)
{
    pointers_pass_both_ways();
    threads_share_a_lazy_value();
    teams_have_shared_blocks();
    its_own_messages_are_not_reworded();
}
