#include "mailbox/withheld.h"

#include "mailbox/mailbox.h"
#include "memory/checker.h"

#include <stdlib.h>
#include <string.h>

enum { POISON = 0xa5 };

struct withheld_reply {
    withheld_reply *next;
    unsigned char *to;
    site asked_at;
    char copy[];
};

void *withheld_add(withheld_reply **list, void *reply, size_t bytes)
{
    withheld_reply *added = mailbox_require_memory(malloc(sizeof *added + bytes));
    *added = (withheld_reply){*list, memset(reply, POISON, bytes), checker_site()};
    *list = added;
    return added->copy;
}

void withheld_deliver(const char *call, withheld_reply **list, size_t bytes)
{
    withheld_reply *oldest = NULL;
    for (withheld_reply *each; (each = *list); oldest = each) {
        *list = each->next;
        each->next = oldest;
        for (size_t at = 0; at < bytes; at++)
            if (each->to[at] != POISON)
                fatal("%s: byte %zu of the reply to upl_mailbox_ask_nbi%s was changed before this "
                      "call; leave it alone until then",
                      call, at, checker_at(each->asked_at).text);
    }
    for (withheld_reply *each; (each = oldest); free(each)) {
        oldest = each->next;
        memcpy(each->to, each->copy, bytes);
    }
}
