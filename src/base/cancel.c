#include "base/cancel.h"

UPL_IMPL_THREAD_LOCAL bool cancel_is_deferred;
