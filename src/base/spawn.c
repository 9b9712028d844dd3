#include "base/spawn.h"

#include "base/numbers.h"

#include <link.h>
#include <stdatomic.h>
#include <unistd.h>

/* glibc's record of the thread, its reserve for libraries loaded later, and its own frames. */
enum { BESIDE_MODULES = 16 * 1024 };

/* A module's alignment may cost that much three times: in placing it, in rounding the sum, and in
 * placing the whole on the stack. */
static int add_module(struct dl_phdr_info *module, size_t size, void *sum)
{
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)sum += module->dlpi_phdr[i].p_memsz + 3 * module->dlpi_phdr[i].p_align;
    return 0;
}

/* At least what glibc takes, which is fixed when the process starts. */
static size_t overhead(void)
{
    static atomic_size_t known;
    size_t sum = atomic_load_explicit(&known, memory_order_relaxed);
    if (sum == 0) {
        sum = BESIDE_MODULES;
        dl_iterate_phdr(add_module, &sum);
        atomic_store_explicit(&known, sum, memory_order_relaxed);
    }
    return sum;
}

static size_t with_overhead(size_t usable)
{
    return round_up(smaller(usable, PTRDIFF_MAX) + overhead(), (uint64_t)getpagesize());
}

int spawn_thread(pthread_t *thread, size_t stack_size, void *(*run)(void *), void *context)
{
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error != 0)
        return error;
    if (stack_size == 0)
        pthread_attr_getstacksize(&attributes, &stack_size);
    error = pthread_attr_setstacksize(&attributes,
                                      larger(with_overhead(stack_size), (size_t)PTHREAD_STACK_MIN));
    if (error == 0)
        error = pthread_create(thread, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    return error;
}

/* Returns the size that it replaced, or 0 if there was no memory to read the defaults. */
static size_t change_default(size_t given)
{
    pthread_attr_t defaults;
    size_t before = 0;
    if (pthread_getattr_default_np(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &before);
        pthread_attr_setstacksize(&defaults, given ? given : with_overhead(before));
        pthread_setattr_default_np(&defaults);
        pthread_attr_destroy(&defaults);
    }
    return before;
}

size_t spawn_widen_default(void)
{
    return change_default(0);
}

void spawn_restore_default(size_t before)
{
    if (before != 0)
        change_default(before);
}
