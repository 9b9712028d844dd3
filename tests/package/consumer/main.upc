#include <stdio.h>

int total(void);

int main(void)
{
    int sum = total();
    if (MYTHREAD == 0)
        printf("%d from %d threads\n", sum, THREADS);
    return 0;
}
