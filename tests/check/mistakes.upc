/* mistakes NAME: makes one mistake, on two threads. reports.c finds the lines by their comments. */
#include <stdint.h>
#include <string.h>
#include <upc.h>
#include <upc_atomic.h>
#include <upc_castable.h>
#include <upc_collective.h>
#include <upc_nb.h>

shared int numbers[5 * THREADS];
shared long counters[2 * THREADS];
shared[] char wide[64];

/* Thread 0 makes the mistakes, on the other's memory. */

static void past_a_static(void)
{
    for (int i = 1; MYTHREAD == 0 && i <= 5 * THREADS + 1; i += THREADS)
        numbers[i] = i; /* static write */
}

/* The second thread has one element fewer than the first. */
static void past_an_allocation(void)
{
    shared double *array = upc_all_alloc(7, sizeof(double)); /* seven */
    if (MYTHREAD == 0)
        array[0] = array[7]; /* eighth */
}

static void before_an_allocation(void)
{
    shared[] int *own = upc_alloc(40);
    if (MYTHREAD == 0)
        own[-1] = 1; /* minus one */
}

static void long_transfer(void)
{
    char bytes[24] = {0};
    if (MYTHREAD == 0)
        upc_memput(&numbers[1], bytes, sizeof bytes); /* long put */
}

static void null_pointer(void)
{
    shared int *volatile none = NULL;
    if (MYTHREAD == 0)
        *none = 1; /* null */
}

static void after_free(void)
{
    shared int *array = upc_all_alloc(THREADS, 100); /* made */
    upc_all_free(array);                             /* freed */
    shared int *other = upc_all_alloc(THREADS, 100);
    if (MYTHREAD == 0)
        other[1] = array[1]; /* late */
}

static void freed_lock(void)
{
    upc_lock_t *lock = upc_all_lock_alloc();
    upc_all_lock_free(lock);
    if (MYTHREAD == 0)
        upc_lock(lock); /* lock */
}

static void remote_cast(void)
{
    if (MYTHREAD == 0)
        *(int *)&numbers[1] = 1; /* cast */
}

static upc_atomicdomain_t *new_domain(void)
{
    return upc_all_atomicdomain_alloc(UPC_LONG, UPC_GET | UPC_ADD | UPC_INC | UPC_CSWAP, 0);
}

static void result_is_operand(void)
{
    upc_atomicdomain_t *domain = new_domain();
    long value = 1;
    if (MYTHREAD == 0)
        upc_atomic_relaxed(domain, &value, UPC_ADD, &counters[1], &value, NULL); /* alias */
}

static void operand_is_target(void)
{
    upc_atomicdomain_t *domain = new_domain();
    if (MYTHREAD == 0)
        upc_atomic_strict(domain, NULL, UPC_ADD, counters, (long *)counters, NULL); /* self */
}

static void operands_are_one(void)
{
    upc_atomicdomain_t *domain = new_domain();
    long zero = 0;
    upc_atomic_relaxed(domain, NULL, UPC_CSWAP, counters, &zero, &zero); /* twice */
}

static void wrong_type(void)
{
    upc_atomicdomain_t *domain = new_domain();
    if (MYTHREAD == 0)
        upc_atomic_relaxed_nbi(domain, NULL, UPC_INC, &numbers[1], NULL, NULL); /* type */
}

static void barrier_and_allocation(void)
{
    if (MYTHREAD == 0)
        upc_barrier; /* barrier */
    else
        upc_all_alloc(1, 1); /* allocation */
}

static void barrier_ids(void)
{
    if (MYTHREAD == 0)
        upc_barrier 1; /* id 1 */
    else
        upc_barrier 2; /* id 2 */
}

static void two_collectives(void)
{
    if (MYTHREAD == 0)
        upc_all_broadcast(numbers, wide, 4, 0); /* broadcast */
    else
        upc_all_scatter(numbers, wide, 4, 0); /* scatter */
}

static void collective_and_barrier(void)
{
    if (MYTHREAD == 0)
        upc_barrier; /* instead */
    else
        upc_all_broadcast(numbers, wide, 4, UPC_IN_MYSYNC | UPC_OUT_MYSYNC); /* alone */
    upc_barrier;
}

static void changed_source(void)
{
    int first[4] = {0}, second[4] = {0};
    if (MYTHREAD != 0)
        return;
    upc_memput_nbi(&numbers[1], first, sizeof first); /* put */
    upc_memput_nbi(&counters[1], second, sizeof second);
    first[2] = 7 + *(int *)numbers;
    upc_synci(); /* synci */
}

static void changed_destination(void)
{
    static char bytes[8];
    if (MYTHREAD != 0)
        return;
    upc_handle_t handle = upc_memget_nb(bytes, &counters[1], sizeof bytes); /* get */
    bytes[3] = 1;                                                           /* overwrite */
    upc_sync(handle);
}

/* That sync is for operations with no handle. */
static void early_fetch(void)
{
    upc_atomicdomain_t *domain = new_domain();
    long old;
    if (MYTHREAD != 0)
        return;
    upc_handle_t handle =
        upc_atomic_relaxed_nb(domain, &old, UPC_GET, &counters[1], NULL, NULL); /* fetch */
    upc_synci();
    numbers[0] = (int)old; /* early */
    upc_sync(handle);
}

static void early_shared_read(void)
{
    if (MYTHREAD != 0)
        return;
    upc_memcpy_nbi(&counters[0], &counters[1], sizeof(long)); /* copy */
    numbers[0] = (int)counters[0];                            /* too soon */
    upc_synci();
}

/* On both threads' memory, by both threads, in several rounds. */
static void mixed_uses(void)
{
    upc_atomicdomain_t *one = new_domain(), *other = new_domain();
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < THREADS; i++) {
            shared long *second = &counters[THREADS + i];
            upc_atomic_relaxed(one, NULL, UPC_INC, &counters[i], NULL, NULL); /* atomic */
            numbers[MYTHREAD] += (int)counters[i];                            /* plain */
            upc_atomic_relaxed(one, NULL, UPC_INC, second, NULL, NULL);       /* one */
            upc_atomic_relaxed(other, NULL, UPC_INC, second, NULL, NULL);     /* other */
        }
        upc_barrier;
    }
}

/* None of this is a mistake. */

static shared struct {
    int flag : 1;
    long count;
    int32_t halves[2];
} mixture;

static void legal_pointers(void)
{
    shared int *end = &numbers[5 * THREADS], *none = NULL;
    for (shared int *each = numbers; each < end; each++)
        if (upc_threadof(each) == (size_t)MYTHREAD)
            *each = (int *)none == NULL;
    shared int *far = &numbers[(MYTHREAD + 1) % THREADS];
    if (upc_cast(far) == (int *)&numbers[MYTHREAD] && THREADS > 1)
        upc_global_exit(1);
    upc_memget(NULL, end, 0);
    /* More than is kept from the heap, and some of them large. */
    for (size_t i = 0; i < 1100; i++) {
        size_t bytes = i % 400 == 0 ? 20 << 20 : 1 + i % 97;
        shared[] char *memory = upc_alloc(bytes);
        memory[0] = memory[bytes - 1];
        upc_free(memory);
    }
}

static void legal_atomics(void)
{
    upc_atomicdomain_t *longs = new_domain();
    upc_atomicdomain_t *ints = upc_all_atomicdomain_alloc(UPC_INT32, UPC_INC, 0);
    counters[MYTHREAD] = 0;
    upc_notify;
    upc_wait;
    upc_atomic_relaxed(longs, NULL, UPC_INC, &counters[1], NULL, NULL);
    upc_atomic_relaxed(longs, NULL, UPC_INC, &mixture.count, NULL, NULL);
    upc_atomic_relaxed(ints, NULL, UPC_INC, &mixture.halves[0], NULL, NULL);
    upc_atomic_relaxed(longs, NULL, UPC_INC, &wide[0], NULL, NULL);
    mixture.halves[1] = mixture.flag;
    upc_notify;
    upc_wait;
    if (counters[1] != THREADS)
        upc_global_exit(1);
}

static void legal_transfers(void)
{
    long value = 0, other = 0;
    shared long *far = &counters[THREADS + (MYTHREAD + 1) % THREADS];
    upc_handle_t first = upc_memput_nb(far, &value, sizeof value);
    upc_handle_t second = upc_memget_nb(&other, counters, sizeof other);
    upc_sync(first);
    value++;
    while (!upc_sync_attempt(second)) {}
    other++;
    upc_memget_nbi(&value, &counters[0], sizeof value);
    upc_memget_nbi(&value, &counters[1], sizeof value);
    upc_synci();
    value++;
}

static void none(void)
{
    legal_pointers();
    legal_atomics();
    legal_transfers();
}

/* clang-format off */
#define MISTAKE(name) {#name, name}
static const struct {
    const char *name;
    void (*make)(void);
} mistakes[] = {
    MISTAKE(past_a_static), MISTAKE(past_an_allocation), MISTAKE(before_an_allocation),
    MISTAKE(long_transfer), MISTAKE(null_pointer), MISTAKE(after_free), MISTAKE(remote_cast),
    MISTAKE(result_is_operand), MISTAKE(operand_is_target), MISTAKE(operands_are_one),
    MISTAKE(wrong_type), MISTAKE(barrier_and_allocation), MISTAKE(barrier_ids),
    MISTAKE(two_collectives), MISTAKE(collective_and_barrier), MISTAKE(changed_source),
    MISTAKE(changed_destination), MISTAKE(mixed_uses), MISTAKE(freed_lock), MISTAKE(early_fetch),
    MISTAKE(early_shared_read), MISTAKE(none)};
/* clang-format on */

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof mistakes / sizeof *mistakes; i++) {
        if (strcmp(argv[1], mistakes[i].name) == 0) {
            mistakes[i].make();
            upc_barrier;
            return 0;
        }
    }
    return 2;
}
