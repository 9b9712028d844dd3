target_sources(upland_internals PRIVATE
  batch.c
  bulk.c
  health.c
  inbox.c
  interfaces.c
  ledger.c
  lock.c
  net.c
  packet.c
  peer.c
  progress.c
  standby.c)
use_if_found(ucx "ucx/library.c;ucx/ucx.c;ucx/worker.c" ucx/absent.c)
