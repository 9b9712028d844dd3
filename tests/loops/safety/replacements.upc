/* The linker takes these in the place of interposed.upc's. */
#include "interposed.h"

int replacement(int i)
{
    switch (effect) {
    case REVERSES: return N - 1 - i;
    case READS: return data[(MYTHREAD + 1) % THREADS][i];
    case SHORTENS: bound = N / 2; return i;
    default:
        data[MYTHREAD][i] = 3 * i;
        upc_barrier;
        return i;
    }
}

#define REPLACE(name) int name(int i) __attribute__((alias("replacement")))

REPLACE(weak_definition);
REPLACE(weak_declaration);
REPLACE(weak_by_pragma);
REPLACE(weak_alias);
REPLACE(exported);
