/* What a rank's exit does to the mailboxes that are left. Its mail still leaves, since an owner may
 * be polling for it, but it handles no more. */
#include "base/status.h"
#include "mailbox/mailbox.h"
#include "memory/checker.h"

static bool is_connected(const mailbox *box)
{
    return box && box->inbox;
}

static void begin_exit(mailbox *box)
{
    mutex_lock(&box->sending);
    outboxes_seal(box);
    flows_announce_exit(box);
    mutex_unlock(&box->sending);
}

static bool describe_backlog(void *to, wait_description *out)
{
    out->what = phrase_of("in exit for rank %u to handle its mail", *(const uint32_t *)to);
    return true;
}

static void await_backlog(mailbox *box)
{
    for (;;) {
        news_wait news = {box->inbox, box->inbox->news};
        mutex_lock(&box->sending);
        flows_pump(box);
        const flow *awaited = flows_find_awaited(box);
        mutex_unlock(&box->sending);
        if (!awaited)
            return;
        uint32_t owner = awaited->to.global.rank;
        AWAITING(AWAITED_MAIL, describe_backlog, &owner);
        wait_until(&box->inbox->changed, WAIT_ALL_CHANNELS, mailbox_has_news, &news);
    }
}

static _Noreturn void report_loss(const char *what, uint32_t rank)
{
    status_end(1, phrase_of("exit: %s rank %u; call upl_mailbox_quiet or upl_mailbox_free first",
                            what, rank)
                      .text);
}

static void check_sent(mailbox *box)
{
    mutex_lock(&box->sending);
    for (const flow *each = box->flows; each < box->flows + box->members; each++) {
        if (each->replies.first != each->replies.end)
            report_loss("a reply is still due from", each->to.global.rank);
        if (each->backlog)
            report_loss("mail has yet to leave for", each->to.global.rank);
    }
    mutex_unlock(&box->sending);
}

/* It announces on every mailbox before it waits on any, so ranks that exit never wait for each
 * other. */
void mailboxes_stop(mailbox_table *table, int exit_status)
{
    if (mailbox_is_in_handler())
        status_end(exit_status ? exit_status : 1,
                   "exit: it was called in a mailbox's handler; end the job with upl_abort");
    for (size_t slot = 0; slot < UPL_IMPL_MAILBOXES; slot++)
        if (is_connected(table->live[slot]))
            begin_exit(table->live[slot]);
    for (size_t slot = 0; slot < UPL_IMPL_MAILBOXES; slot++) {
        mailbox *box = table->live[slot];
        if (!is_connected(box))
            continue;
        await_backlog(box);
        if (checker && exit_status == 0)
            check_sent(box);
        mailbox_close(box);
    }
}

void mailboxes_check_handled(mailbox_table *table, int exit_status)
{
    for (size_t slot = 0; checker && exit_status == 0 && slot < UPL_IMPL_MAILBOXES; slot++) {
        const mailbox *box = table->live[slot];
        for (int member = 0; is_connected(box) && member < box->members; member++)
            if (box->inbox->links[member].written != box->inbox->links[member].consumed)
                report_loss("mail was never handled that came from",
                            box->flows[member].to.global.rank);
    }
}
