target_sources(upland_internals PRIVATE
  monitor.c
  mutex.c
  semaphore.c
  thread.c
  worker.c)
