#include <upland/upland.h>

#include <stdio.h>

int main(void)
{
    upl_check(upl_init());
    if (upl_version() != UPL_VERSION)
        upl_abort(1, "the headers are version %d, the library %d", UPL_VERSION, upl_version());
    int ranks = upl_reduce_i32(1, UPL_ADD);
    if (upl_rank() == 0)
        printf("hello from %d ranks\n", ranks);
    return 0;
}
