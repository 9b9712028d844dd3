/* mistakes NAME: threads misuse a collective call. */
#include <string.h>
#include <upc.h>
#include <upc_collective.h>

#define MINE (UPC_IN_MYSYNC | UPC_OUT_MYSYNC)

shared[4] int from[4 * THREADS], to[4 * THREADS];
shared int order[THREADS];

int main(int argc, char **argv)
{
/* clang-format off */
#define IF(name) if (argc == 2 && strcmp(argv[1], name) == 0)
    IF("bytes") upc_all_broadcast(to, from, 4 + 4 * MYTHREAD, MINE);
    IF("own_root") upc_all_broadcast(to, &from[4 * MYTHREAD], 4, MINE);
    IF("root_of_host") upc_all_broadcast(to, &from[4 * (MYTHREAD | 1)], 4, MINE);
    IF("other_root") upc_all_broadcast(to, &from[4 - 4 * MYTHREAD], 4, MINE);
    IF("flags") upc_all_broadcast(to, &from[4], 4, MYTHREAD ? 0 : MINE);
    IF("calls") (MYTHREAD ? upc_all_gather : upc_all_exchange)(to, from, 4, MINE);
    IF("absent") {
        if (MYTHREAD == 1)
            upc_all_broadcast(to, from, 4, MINE);
    }
    IF("operation") upc_all_reduceI(to, from, MYTHREAD ? UPC_ADD : UPC_MAX, 8, 4, NULL, MINE);
    IF("permuted") order[MYTHREAD] = MYTHREAD, upc_all_permute(to, from, order, 4 + MYTHREAD, 0);
    IF("last_flags") upc_all_broadcast(to, from, 4, MYTHREAD ? 0 : MINE);
    IF("affinity") upc_all_scatter(&to[4], from, 4, 0);
    IF("twice") upc_all_permute(to, from, order, 4, 0);
    IF("beyond") order[MYTHREAD] = 2 * MYTHREAD, upc_all_permute(to, from, order, 4, 0);
    IF("phase") upc_all_prefix_reduceI(&to[1], &from[2], UPC_ADD, 3, 4, NULL, 0);
    IF("two_flags") upc_all_gather(to, from, 4, UPC_IN_MYSYNC | UPC_IN_NOSYNC);
    IF("bitwise") upc_all_reduceF(to, from, UPC_XOR, 8, 4, NULL, 0);
    IF("no_function") upc_all_reduceI(to, from, UPC_FUNC, 8, 4, NULL, 0);
    IF("outside") upc_all_broadcast(to, from, 1UL << 40, 0);
    IF("split") {
        upc_notify;
        upc_all_exchange(to, from, 4, MINE);
    }
    /* clang-format on */
}
