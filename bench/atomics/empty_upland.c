/* The least that an Upland job can do. */
#include <upland/upland.h>

int main(void)
{
    upl_check(upl_init());
    return 0;
}
