/* Under UPLAND_HEAP_LIMIT=16M, what all have freed is room for any thread's next allocation. Two
 * of these blocks do not fit a checked program's half of the heap. */
#include "check.h"

enum { BYTES = 5 << 20, ROUNDS = 8 };

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        shared void *array = upc_all_alloc(THREADS, BYTES);
        CHECK(array);
        upc_all_free(array);
        if (IS_LAST) {
            CHECK(array = upc_global_alloc(THREADS, BYTES));
            upc_free(array);
        }
    }
}
