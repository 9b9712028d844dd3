target_sources(upland_internals PRIVATE
  account.c awaiting.c lines.c sample.c service.c site.c stall.c tasks.c)
