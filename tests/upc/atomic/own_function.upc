/* A program's own function is called, though it has the name of one that would be inline. */
#include "check.h"

#include <upc_atomic.h>

static shared long count;

static void fetch_seven(upc_atomicdomain_t *domain, void *fetched, upc_op_t op, shared void *target,
                        const void *a, const void *b)
{
    CHECK(domain && op == UPC_INC && target == &count && !a && !b);
    *(long *)fetched = 7;
}

int main(void)
{
    __typeof__(upc_atomic_relaxed) *upc_atomic_relaxed = fetch_seven;
    upc_atomicdomain_t *domain = upc_all_atomicdomain_alloc(UPC_LONG, UPC_INC, 0);
    long hidden, replaced;
    upc_atomic_relaxed(domain, &hidden, UPC_INC, &count, NULL, NULL);
    upc_atomic_strict(domain, &replaced, UPC_INC, &count, NULL, NULL);
    CHECK(hidden == 7 && replaced == 7 && count == 0);
}

/* With the header's own name for the first parameter. */
void upc_atomic_strict(upc_atomicdomain_t *__domain, void *fetched, upc_op_t op,
                       shared void *target, const void *a, const void *b)
{
    fetch_seven(__domain, fetched, op, target, a, b);
}
