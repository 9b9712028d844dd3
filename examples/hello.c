/* Every rank adds to one counter in global memory. */
#include <upland/upland.h>

#include <inttypes.h>
#include <stdio.h>

int main(void)
{
    upl_ptr counter;
    upl_domain_i64 atomics;
    upl_check(upl_init());
    upl_check(upl_alloc_all(1, (upl_layout){sizeof(int64_t), 0}, &counter));
    upl_check(upl_domain_create(UPL_ADD, UPL_HINT_DEFAULT, &atomics));

    int64_t place = upl_atomic_fetch_add(atomics, counter, 1, UPL_RELAXED) + 1;
    printf("rank %d of %d came in place %" PRId64 "\n", upl_rank(), upl_ranks(), place);
    return 0;
}
