/* Letting a program use the system's MPI, as it could under the oshcc of an MPI. */
#ifndef OSHCC_WITH_MPI_H
#define OSHCC_WITH_MPI_H

#include "driver/words.h"

/* Both come after all other options, and change nothing for a program that does not use MPI. */
typedef struct mpi_options {
    words compile, link;
} mpi_options;

/* Asks a wrapper such as mpicc. They are empty unless it answers, and its mpi.h is installed. An
 * MPI that needs a run path is not linked: every library of every program would be sought there. */
mpi_options mpi_options_of(const char *wrapper);

#endif
