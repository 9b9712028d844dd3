target_sources(upland_internals PRIVATE
  await.c
  cycle.c
  evaluate.c
  evaluator.c
  failure.c
  hashed.c
  memo.c
  notices.c
  pause.c
  pool.c
  ring.c
  scope.c
  single.c
  spread.c
  stack.c
  table.c
  unwind.c)

# These name a personality routine for some functions (unwind.h). A cold part would not have it.
set_source_files_properties(evaluate.c single.c TARGET_DIRECTORY upland_internals PROPERTIES
  COMPILE_OPTIONS "$<$<C_COMPILER_ID:GNU>:-fno-reorder-blocks-and-partition>")
