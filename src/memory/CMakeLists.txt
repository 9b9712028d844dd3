target_sources(upland_internals PRIVATE
  alloc.c
  checker.c
  free_list.c
  freeing.c
  heap.c
  image.c
  locality.c
  lookup.c
  memory.c
  part.c
  pinned.c
  promoter.c
  registrar.c
  types.c
  window.c)
