target_sources(upland_internals PRIVATE
  cluster.c
  job.c
  lifeline.c
  map.c
  protocol.c
  segment.c)
use_if_found(pmix pmix.c pmix_absent.c)
