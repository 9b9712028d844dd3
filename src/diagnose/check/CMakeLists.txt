target_sources(upland_internals PRIVATE
  buffers.c byte_set.c check.c epoch.c indexed_twins.c interval.c owner.c quarantine.c report.c shadow.c
  strided_twins.c twins.c uses.c wait_twins.c watchpoint.c)

# A project may define this for all its C. The twins must still call the unchecked functions.
target_compile_options(upland_internals PRIVATE -UUPLAND_CHECK)
