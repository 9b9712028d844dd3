/* As tests/job/joiner.c. Its statics need each kind of work before main. */
#include "../job/marks.h"

#include <stdio.h>
#include <upc.h>

shared int one = 1;
shared int spread[2 * THREADS] = {2, 3};

shared[] double large[100000] = {[99999] = 4};
shared int *second = &spread[1];

int main(void)
{
    mark_fails(MARK_END, 0);
    if (MYTHREAD == 0 && one == 1 && *second == 3 && large[99999] == 4)
        puts("sound");
    return 0;
}
