target_sources(upland_internals PRIVATE
  frame.c
  inbox.c
  mailbox.c
  outbox.c
  quiet.c
  receive.c
  route.c
  send.c
  timer.c
  withheld.c)
