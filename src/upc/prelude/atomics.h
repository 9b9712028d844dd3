/* The prelude of a file with inline atomics. */
#include "inline.h"
