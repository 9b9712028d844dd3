target_sources(upland_internals PRIVATE
  batch.c
  bulk.c
  health.c
  inbox.c
  ledger.c
  lock.c
  net.c
  packet.c
  peer.c
  progress.c)
use_if_found(ucx ucx/ucx.c ucx/absent.c)
