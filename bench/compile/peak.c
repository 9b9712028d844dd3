/* bench-compile-peak COMMAND...: prints the most bytes that any process of the command held. A
 * child's figure starts at its parent's size, so the harness cannot ask for itself. */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    pid_t child;
    int status;
    struct rusage usage;
    if (argc < 2 || posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) != 0)
        errx(1, "cannot run the command");
    if (wait4(child, &status, 0, &usage) < 0 || status != 0)
        errx(1, "%s failed", argv[1]);
    printf("%g\n", 1024.0 * (double)usage.ru_maxrss);
    return 0;
}
