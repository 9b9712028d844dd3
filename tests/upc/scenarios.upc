/* The jobs that endings.c watches. The argument names one. */
#include "check.h"

#include <string.h>
#include <upc.h>
#include <upc_atomic.h>
#include <upc_castable.h>
#include <upc_nb.h>

shared long target;

/* The others wait at a barrier that never completes. */
static void exit_with(int status)
{
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    printf("unflushed\n");
    upc_barrier;
    if (IS_LAST)
        upc_global_exit(status);
    upc_barrier;
    printf("survived\n");
}

static void misuse_a_domain(const char *name)
{
    upc_atomicdomain_t *domain = upc_all_atomicdomain_alloc(UPC_LONG, UPC_GET | UPC_ADD, 0);
    long value = 1;
    if (strcmp(name, "freed_domain") == 0)
        upc_all_atomicdomain_free(domain);
    const struct {
        const char *name;
        upc_op_t op;
        long *fetched, *a, *b;
    } calls[] = {
        {"two_operations", UPC_GET | UPC_ADD, &value, &value, NULL},
        {"foreign_operation", UPC_XOR, NULL, &value, NULL},
        {"no_fetch", UPC_GET, NULL, NULL, NULL},
        {"no_operand", UPC_ADD, NULL, NULL, NULL},
        {"extra_operand", UPC_ADD, NULL, &value, &value},
        {"freed_domain", UPC_ADD, NULL, &value, NULL},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (IS_LAST && strcmp(name, calls[i].name) == 0)
            upc_atomic_relaxed(domain, calls[i].fetched, calls[i].op, &target, calls[i].a,
                               calls[i].b);
    }
}

#define IS(scenario) (strcmp(name, #scenario) == 0)

static void misuse_alone(const char *name)
{
    upc_lock_t *lock = upc_global_lock_alloc();
    shared int *volatile null = NULL;
    if (IS(null_read))
        target = *null;
    if (IS(null_write))
        *null = 1;
    if (IS(null_update))
        *null += 1;
    if (IS(unlock_unheld))
        upc_unlock(lock);
    if (IS(lock_twice))
        upc_lock(lock), upc_lock(lock);
    if (IS(wait_alone))
        upc_wait;
    if (IS(notify_twice)) {
        upc_notify;
        upc_notify;
    }
    if (IS(no_such_thread))
        upc_affinitysize(8, 1, THREADS);
    if (IS(no_such_owner))
        upc_thread_info(THREADS);
    if (IS(invented_handle))
        upc_sync(0x1234);
    if (IS(misaligned_atomic))
        bupc_atomicI_fetchadd_relaxed((shared[] char *)&target + 1, 1);
    if (IS(null_atomic))
        bupc_atomicD_read_private(NULL);
    if (IS(contrary_flags))
        bupc_sem_alloc(BUPC_SEM_BOOLEAN | BUPC_SEM_INTEGER);
    if (IS(boolean_count))
        bupc_sem_waitN(bupc_sem_alloc(BUPC_SEM_BOOLEAN), 2);
    if (IS(null_semaphore))
        bupc_sem_post(NULL);
}

/* On one host, only a queued atomic has a handle that is not complete. */
static void misuse_a_handle(const char *name)
{
    static shared upc_handle_t handles[THREADS];
    upc_atomicdomain_t *domain =
        upc_all_atomicdomain_alloc(UPC_LONG, UPC_INC, UPC_ATOMIC_HINT_THROUGHPUT);
    handles[MYTHREAD] = upc_atomic_relaxed_nb(domain, NULL, UPC_INC, &target, NULL, NULL);
    upc_barrier;
    upc_sync(handles[IS(foreign_handle) ? 0 : MYTHREAD]);
    for (int i = 0; IS(long_spent_handle) && i < 10000; i++)
        upc_sync(upc_atomic_relaxed_nb(domain, NULL, UPC_INC, &target, NULL, NULL));
    if (IS_LAST)
        upc_sync_attempt(handles[MYTHREAD]);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    const char *name = argv[1];
    if (IS(exit_0) || IS(exit_3))
        exit_with(IS(exit_3) ? 3 : 0);
    if (IS(mismatch))
        upc_barrier MYTHREAD;
    if (IS(long_double))
        upc_all_atomicdomain_alloc(UPC_LDOUBLE, UPC_ADD, 0);
    if (IS(floating_xor))
        upc_all_atomicdomain_alloc(UPC_DOUBLE, UPC_XOR, 0);
    if (IS(spent_handle) || IS(long_spent_handle) || IS(foreign_handle))
        misuse_a_handle(name);
    if (IS_LAST)
        misuse_alone(name);
    else if (IS(notify_twice))
        upc_barrier; /* any other call would be a second mistake, and might be found first */
    misuse_a_domain(name);
}
