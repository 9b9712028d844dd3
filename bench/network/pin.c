/* pin PROGRAM...: runs a rank of mpirun on a core of its own, with all its threads. */
#include "harness/serve.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *rank = getenv("PMIX_RANK");
    if (argc < 2 || !rank)
        errx(2, "usage: mpirun bench-network-pin PROGRAM...");
    serve_pin((int)strtol(rank, NULL, 10));
    execvp(argv[1], argv + 1);
    err(1, "cannot run %s", argv[1]);
}
