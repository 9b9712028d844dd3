target_sources(upland_internals PRIVATE
  flow.c
  frame.c
  inbox.c
  mailbox.c
  outbox.c
  quiet.c
  receive.c
  send.c
  timer.c
  withheld.c)
