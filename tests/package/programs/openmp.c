/* OpenMP's threads are adopted, and share a monitor. It prints how many there were. */
#include <upland/upland.h>

#include <stdio.h>

int main(void)
{
    static upl_monitor monitor;
    upl_thread *seen[4];
    int count = 0;
#pragma omp parallel num_threads(4)
    {
        upl_thread *self = upl_thread_current();
        upl_stack stack = upl_thread_stack(self);
        UPL_MONITOR_SCOPE(&monitor);
        bool is_new = (char *)&stack >= stack.low && (char *)&stack < stack.high;
        for (int i = 0; i < count; i++)
            is_new &= seen[i] != self;
        if (is_new)
            seen[count++] = self;
    }
    return printf("%d\n", count) < 0;
}
