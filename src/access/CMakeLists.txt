target_sources(upland_internals PRIVATE
  access.c
  array_view.c
  atomic.c
  cache.c
  cache_ahead.c
  cache_fetch.c
  card_atomic.c
  completion.c
  domain.c
  drain.c
  eager.c
  file_transfer.c
  handle.c
  hint.c
  index_list.c
  indexed.c
  indexed_calls.c
  indexed_part.c
  inspect.c
  kernel.c
  lane_drain.c
  lanes.c
  merge.c
  mirror.c
  mirror_policy.c
  nest.c
  object.c
  pipeline.c
  places.c
  queue.c
  queue_list.c
  region.c
  remote.c
  run.c
  shape.c
  stage.c
  stage_layout.c
  stream.c
  stream_buffer.c
  stride.c
  strided.c
  update.c
  view.c
  workspace.c)

# At -O2, gcc vectorises no loop whose length it does not know.
set_source_files_properties(drain.c places.c run.c TARGET_DIRECTORY upland_internals
                            PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
