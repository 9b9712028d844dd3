# What only the code that upcc generates calls.
target_sources(upland_internals PRIVATE
  checked.c
  nest.c
  pipeline.c
  record.c
  setters.c
  statics.c
  temporary.c
  update.c)
