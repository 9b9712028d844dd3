target_sources(upland_internals PRIVATE
  access.c
  atomic.c
  completion.c
  domain.c
  file_transfer.c
  handle.c
  kernel.c
  prefetch.c
  queue.c
  region.c
  remote.c
  run.c
  stage.c
  stream.c
  stream_buffer.c
  stride.c
  workspace.c)
