#include "base/pending.h"

UPL_IMPL_THREAD_LOCAL uint64_t upl_impl_incomplete, upl_impl_queued;
UPL_IMPL_THREAD_LOCAL bool upl_impl_unclaimed;

pending_duty *_Atomic pending_completer;
pending_duty *_Atomic pending_pauser;
