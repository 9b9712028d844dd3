#include "observe/awaiting.h"

#include "base/status.h"

HOT_DATA awaiting_timer *_Atomic awaiting_timed_by;

bool awaiting_describe_text(void *text, wait_description *out)
{
    out->what = phrase_of("%s", (const char *)text);
    return true;
}

const wait_subject awaiting_forbidden = {wait_on_futex};

#define HANDLERS_RULE "a handler may only send, and use this host's memory"

void awaiting_refuse(const awaiting *wait)
{
    wait_description description = {{""}, 0};
    wait_current = &wait_unobserved;
    wait->describe(wait->object, &description);
    fatal("a mailbox's handler waits %s; " HANDLERS_RULE, description.what.text);
}

void awaiting_refuse_call(const char *call)
{
    fatal("%s: it was called in a mailbox's handler; " HANDLERS_RULE, call);
}
