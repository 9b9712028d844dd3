/* The prelude of a file with optimised loops. */
#include "inline.h"
