#include "job/cluster.h"

/* Alone in this file, so that a test can link a program with another. */
const uint32_t cluster_protocol = 6;
