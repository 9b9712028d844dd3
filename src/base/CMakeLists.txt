target_sources(upland_internals PRIVATE
  affinity.c
  cancel.c
  exit_key.c
  face.c
  flag.c
  headroom.c
  library.c
  pending.c
  phrase.c
  readable.c
  settings.c
  spawn.c
  status.c
  ticket.c
  version.c
  wait.c)
