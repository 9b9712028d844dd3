/* A library that needs Upland. */
#include <shmem.h>

int plugin_count(void);

int plugin_count(void)
{
    return shmem_n_pes();
}
