# What only the code that upcc generates calls.
target_sources(upland_internals PRIVATE
  checked.c
  nest.c
  pipeline.c
  record.c
  setters.c
  statics.c
  strip/buffering.c
  strip/ownership.c
  strip/placement.c
  strip/quick.c
  strip/reorder.c
  strip/stretch.c
  strip/strip.c
  strip/whole.c
  temporary.c
  update.c)
