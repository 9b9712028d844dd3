target_sources(upland_internals PRIVATE
  account.c awaiting.c backtrace.c crash.c lines.c sample.c service.c site.c stall.c tasks.c)
