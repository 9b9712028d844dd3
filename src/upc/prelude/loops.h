/* The prelude of a file with optimised loops. */
#include "inline.h"

#include "../compiler_support/nest_interface.h"
#include "../compiler_support/strip_interface.h"
#include "hoisting.h"
#include "nests.h"
#include "streams.h"
#include "views.h"
