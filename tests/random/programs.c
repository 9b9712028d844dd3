/* programs FIRST LAST [VICTIM]: runs the random programs (program.h) of those seeds, as one job.
 * The rank VICTIM is killed in the second phase. */
#include "random/program.h"
#include "support/ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void run(uint64_t seed, bool is_victim)
{
    printf("seed %" PRIu64 "\n", seed); /* in case of a crash or a hang */
    fflush(stdout);
    program self = program_create(seed);
    for (int number = 0; number < PHASES; number++) {
        phase current = phase_generate(&self, number);
        phase_perform(&self, &current, is_victim && number == 1);
        phase_free(&current);
    }
    program_free(&self);
}

int main(int argc, char **argv)
{
    ranks_join();
    const uint64_t first = argc > 2 ? strtoull(argv[1], NULL, 10) : 0;
    const uint64_t last = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    if (first == 0 || last < first)
        upl_abort(2, "usage: %s FIRST LAST [VICTIM], with seeds from 1", argv[0]);
    for (uint64_t seed = first; seed <= last; seed++)
        run(seed, argc > 3 && strtol(argv[3], NULL, 10) == upl_rank());
    return 0;
}
