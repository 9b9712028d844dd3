target_sources(upland_internals PRIVATE
  awaiting.c backtrace.c crash.c daemon.c lines.c routine.c sample.c service.c signal_stack.c
  site.c stall.c symbols.c tasks.c thread_dump.c)
