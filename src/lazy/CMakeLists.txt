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
