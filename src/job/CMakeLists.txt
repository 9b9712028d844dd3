target_sources(upland_internals PRIVATE
  cluster.c
  crowding.c
  descriptors.c
  environment.c
  job.c
  launcher.c
  lifeline.c
  map.c
  pmi.c
  pmi_link.c
  protocol.c
  ring.c
  segment.c)
use_if_found(pmix pmix.c pmix_absent.c)
