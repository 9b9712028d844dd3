/* Mistakes with mailboxes, and the messages that they leave. It is built twice, once checked. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "observe/jobs.h"

#define IF(name) if (strcmp(mistake, name) == 0)

enum { FLOOD = 1000 }; /* more than an owner has room for */

static const char *mistake;
static upl_mailbox box, other;
static uint64_t word, reply, handled;
static upl_semaphore never_posted;
static upl_monitor monitor;
static upl_ptr words, lock;

static void flood(upl_mailbox to, int member)
{
    for (uint64_t i = 0; i < FLOOD; i++)
        upl_mailbox_send(to, member, &i, sizeof i);
}

static void misbehave(void *unused, const upl_mail *mail)
{
    (void)unused;
    IF("poll_in_handler") upl_mailbox_poll(other);
    IF("ask_in_handler") upl_mailbox_ask(mail->mailbox, 0, &word, sizeof word, &reply);
    IF("quiet_in_handler") upl_mailbox_quiet(other);
    IF("barrier_in_handler") upl_team_barrier(upl_team_strided(upl_rank(), 1, 1));
    IF("semaphore_in_handler") upl_semaphore_wait(&never_posted);
    IF("monitor_in_handler") upl_monitor_lock(&monitor);
    IF("lock_in_handler") upl_lock(lock);
    IF("killed") raise(SIGKILL);
    IF("exit_in_handler") exit(0);
    IF("spill_and_exit") upl_rank() == 0 ? flood(mail->mailbox, 1) : (void)0;
    IF("spill_unhandled") flood(mail->mailbox, !upl_rank());
    IF("put_in_handler") upl_put_u64(upl_ptr_part(words, !upl_rank()), 1, UPL_RELAXED);
    IF("get_in_handler") upl_get_u64(upl_ptr_part(words, !upl_rank()), UPL_RELAXED);
    IF("slow_handler")
    {
        for (const uint64_t end = upl_now() + 2500000000; word == 0 && upl_now() < end;)
            nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        word = 1;
    }
    handled += mail->count;
    if (mail->replies)
        *(uint64_t *)mail->replies = 7;
}

static upl_mailbox create(bool is_varying, size_t reply_size)
{
    const upl_mailbox_options options = {misbehave, .size = sizeof word, .is_varying = is_varying,
                                         .reply_size = reply_size, .buffer_size = 64};
    upl_mailbox made;
    upl_check(upl_mailbox_create(upl_team_world(), &options, &made));
    return made;
}

/* The polls send each ask by itself, so the thread never fills a batch. */
static void trickle_asks(int member)
{
    static uint64_t replies[1000];
    for (size_t i = 0; i < COUNT_OF(replies); i++) {
        upl_mailbox_ask_nbi(box, member, &word, sizeof word, &replies[i]);
        upl_mailbox_poll(box), upl_mailbox_poll(box);
    }
}

static void *hold_monitor(void *held)
{
    upl_monitor_lock(&monitor);
    upl_semaphore_post(held);
    upl_semaphore_wait(&never_posted);
    return NULL;
}

static void *reserve_only(void *unused)
{
    upl_mailbox_reserve(box, upl_rank(), sizeof word);
    return unused;
}

static void *send_only(void *unused)
{
    upl_mailbox_send(box, upl_rank(), &word, sizeof word);
    return unused;
}

static void run_thread(void *(*function)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    pthread_join(thread, NULL);
}

/* A first send that is right opens the inline path. */
static void make_bad_call(void)
{
    upl_mailbox_send(box, 0, &word, sizeof word);
    upl_mailbox_send(other, 0, &word, 1);
    IF("member") upl_mailbox_send(box, 2, &word, sizeof word);
    IF("negative") upl_mailbox_send(box, -1, &word, sizeof word);
    IF("size") upl_mailbox_send(box, 0, &word, 4);
    IF("empty") upl_mailbox_send(box, 0, &word, 0);
    IF("too_large") upl_mailbox_reserve(other, 0, 9);
    IF("null") upl_mailbox_send((upl_mailbox){0}, 0, &word, sizeof word);
    IF("freed") upl_mailbox_free(box), create(false, 0), flood(box, 0);
    IF("no_replies") upl_mailbox_ask(other, 0, &word, 1, &reply);
    IF("no_room") upl_mailbox_ask(box, 0, &word, sizeof word, NULL);
    IF("unreserved") upl_mailbox_commit(box, 0, sizeof word);
    IF("uncommitted") upl_mailbox_reserve(box, 0, sizeof word), upl_mailbox_quiet(box);
    IF("overcommitted") upl_mailbox_reserve(other, 0, 2), upl_mailbox_commit(other, 0, 3);
    IF("overrun") memset(upl_mailbox_reserve(other, 0, 2), 0, 3), upl_mailbox_commit(other, 0, 2);
    IF("interrupted")
    upl_mailbox_reserve(other, 0, 2), flood(box, 0), upl_mailbox_commit(other, 0, 2);
    IF("abandoned") run_thread(reserve_only), run_thread(send_only);
    IF("no_options") upl_check(upl_mailbox_create(upl_team_world(), NULL, &box));
    IF("another_mailbox") upl_mailbox_quiet(upl_rank() ? box : other);
    IF("another_call") upl_rank() ? upl_mailbox_quiet(box) : upl_barrier();
}

static _Noreturn void exit_after_handling(uint64_t count)
{
    while (handled < count)
        upl_mailbox_poll(box);
    exit(0);
}

static void exit_with_mail(void)
{
    const bool is_first = upl_rank() == 0;
    IF("send_and_exit")
    is_first ? upl_mailbox_send(box, 1, &word, 8), exit(0) : exit_after_handling(1);
    IF("spill_and_exit")
    is_first                   ? upl_mailbox_send(box, 0, &word, 8),
        exit_after_handling(1) : exit_after_handling(FLOOD);
    IF("spill_unhandled")
    is_first ? upl_mailbox_send(box, 0, &word, 8), exit_after_handling(1) : exit(0);
}

static void leave_unfinished(void)
{
    const bool is_first = upl_rank() == 0;
    IF("owner_in_barrier") is_first ? flood(box, 1) : upl_barrier();
    IF("killed") is_first ? flood(box, 1) : upl_mailbox_quiet(box);
    IF("crossed") flood(is_first ? box : other, is_first);
    IF("unanswered") is_first ? upl_mailbox_ask(box, 1, &word, 8, &reply) : upl_barrier();
    IF("trickle") is_first ? trickle_asks(1) : upl_barrier();
    IF("slow_handler") is_first ? flood(box, 1) : (void)0;
    IF("unhandled") is_first ? upl_mailbox_send(box, 1, &word, 8) : (void)0, exit(0);
    IF("unread") is_first ? upl_mailbox_ask_nbi(box, 1, &word, 8, &reply) : (void)0, exit(0);
    IF("early_write")
    {
        upl_mailbox_ask_nbi(box, 0, &word, sizeof word, &reply);
        reply = 0;
    }
    IF("early_read")
    {
        upl_mailbox_ask_nbi(box, upl_rank(), &word, sizeof word, &reply);
        upl_mailbox_ask(box, upl_rank(), &word, sizeof word, &word);
        const uint64_t early = reply;
        upl_mailbox_sync(box);
        printf("%d %d\n", early == 7, reply == 7);
    }
}

static void play(void)
{
    upl_check(upl_init());
    upl_check(upl_alloc_all(2, (upl_layout){8, 1}, &words));
    upl_check(upl_alloc(sizeof(upl_lock_state), &lock));
    box = create(false, sizeof reply), other = create(true, 0);
    IF("monitor_in_handler")
    {
        static upl_semaphore held;
        pthread_t holder;
        pthread_create(&holder, NULL, hold_monitor, &held);
        upl_semaphore_wait(&held);
    }
    exit_with_mail();
    leave_unfinished();
    if (strcmp(mistake, "slow_handler") != 0)
        make_bad_call();
    upl_mailbox_free(box);
    upl_mailbox_free(other);
}

static outcome make(const char *name)
{
    return run_shell("%s -n 2 %s %s", launcher, scenario_program(), name);
}

static void assert_refused_with(const char *name, const char *const *parts)
{
    const outcome ended = make(name);
    assert_mentions_all(ended.err, parts);
    assert_int_equal(ended.status, 1);
}

#define assert_refused(name, ...) assert_refused_with(name, (const char *[]){__VA_ARGS__, NULL})

TEST(bad_arguments)
{
    assert_refused("member", "upl_mailbox_send: there is no member 2", "0 to 1");
    assert_refused("negative", "upl_mailbox_send: there is no member -1");
    assert_refused("size", "upl_mailbox_send: the message has 4 bytes, but this mailbox's have 8");
    assert_refused("empty", "upl_mailbox_send: the message has 0 bytes");
    assert_refused("too_large", "upl_mailbox_reserve: the message has 9 bytes", "at most 8");
    assert_refused("null", "upl_mailbox_send: the mailbox is null");
    assert_refused("freed", "upl_mailbox_send: the mailbox has been freed");
    assert_refused("no_replies", "upl_mailbox_ask: this mailbox has no replies");
    assert_refused("no_room", "upl_mailbox_ask: `reply` is NULL");
    assert_refused("unreserved", "upl_mailbox_commit: this thread has not reserved 8 bytes");
    assert_refused("uncommitted", "upl_mailbox_quiet: this thread has reserved a message");
    assert_refused("no_options", "upl_mailbox_create: the options are at NULL");
    assert_refused("another_mailbox", "upl_mailbox_quiet", "mailbox 0x", "rank 0", "rank 1");
    assert_refused("another_call", "upl_mailbox_quiet", "upl_barrier");
}

TEST(a_reservation_ends_with_its_thread)
{
    assert_printed(make("abandoned"), "");
}

TEST(a_handler_must_not_block)
{
    assert_refused("poll_in_handler", "upl_mailbox_poll: it was called in a mailbox's handler");
    assert_refused("ask_in_handler", "upl_mailbox_ask: it was called in a mailbox's handler");
    assert_refused("quiet_in_handler", "upl_mailbox_quiet: it was called in a mailbox's handler");
    assert_refused("barrier_in_handler", "upl_team_barrier: it was called in a mailbox's handler");
    assert_refused("semaphore_in_handler", "upl_semaphore_wait: it was called in a mailbox's");
    assert_refused("lock_in_handler", "upl_lock: it was called in a mailbox's handler");
    assert_refused("exit_in_handler", "exit: it was called in a mailbox's handler");
    assert_refused("monitor_in_handler", "a mailbox's handler waits ", "monitor");
}

TEST(a_handler_must_not_wait_for_another_host)
{
    assert_refused("get_in_handler", "another host's memory", "in a mailbox's handler");
    if (UPL_IMPL_CHECKS)
        assert_refused("put_in_handler", "another host's memory", "in a mailbox's handler");
}

/* The jobs spend their time asleep, so they run together. */
TEST(a_sender_that_is_blocked_for_ever_is_reported_and_no_other)
{
    if (!TEST_IS_PLAIN)
        skip();
    const char *const names[] = {"owner_in_barrier", "crossed", "unanswered", "trickle",
                                 "slow_handler"};
    const char *const reports[] = {"in upl_mailbox_send for rank 1 to handle its mail",
                                   "in upl_mailbox_send for rank 0 to handle its mail",
                                   "in upl_mailbox_ask for the reply of rank 1",
                                   "in upl_mailbox_ask_nbi for rank 1 to handle its mail", NULL};
    process jobs[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        jobs[i] = start_shell(1, "%s -n 2 %s %s", launcher, scenario_program(), names[i]);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const outcome ended = finish_shell(jobs[i]);
        if (reports[i])
            assert_mentions(ended.err, "deadlock", reports[i]);
        assert_int_equal(ended.status, reports[i] != NULL);
    }
}

TEST(a_killed_owner_ends_the_job)
{
    const outcome ended = make("killed");
    assert_mentions(ended.err, "rank 1");
    assert_int_not_equal(ended.status, 0);
    assert_null(strstr(ended.err, "deadlock"));
}

TEST(mail_leaves_a_rank_that_exits_unless_its_owner_exits_too)
{
    assert_printed(make("send_and_exit"), "");
    assert_printed(make("spill_and_exit"), "");
    if (UPL_IMPL_CHECKS)
        assert_refused("spill_unhandled", "exit: mail has yet to leave for rank 1");
    else
        assert_printed(make("spill_unhandled"), "");
}

TEST(a_check_finds_the_rest)
{
    assert_refused("member", "misuse.c:", "there is no member 2");
    assert_refused("overcommitted", "upl_mailbox_commit: this thread has not reserved 3 bytes");
    assert_refused("overrun", "upl_mailbox_commit: byte 2 of the message was written, but only 2");
    assert_refused("interrupted", "upl_mailbox_send: this thread has reserved a message");
    assert_refused("unhandled", "exit: mail was never handled that came from rank 0");
    assert_refused("unread", "exit: a reply is still due from rank 1");
    assert_refused("early_write", "was changed before its sync", "byte 0", "misuse.c:");
    assert_printed(make("early_read"), "0 1\n0 1\n");
}

int main(int argc, char **argv)
{
    const bool has_hosts = argc > 1 && strcmp(argv[1], "--hosts") == 0;
    if (argc > 1 && !has_hosts) {
        mistake = argv[1];
        play();
        return 0;
    }
    const struct CMUnitTest plain[] = {
        cmocka_unit_test(bad_arguments),
        cmocka_unit_test(a_reservation_ends_with_its_thread),
        cmocka_unit_test(a_handler_must_not_block),
        cmocka_unit_test(a_killed_owner_ends_the_job),
        cmocka_unit_test(a_sender_that_is_blocked_for_ever_is_reported_and_no_other),
        cmocka_unit_test(mail_leaves_a_rank_that_exits_unless_its_owner_exits_too),
    };
    const struct CMUnitTest checked[] = {
        cmocka_unit_test(a_check_finds_the_rest),
        cmocka_unit_test(mail_leaves_a_rank_that_exits_unless_its_owner_exits_too),
    };
    const struct CMUnitTest between_hosts[] = {
        cmocka_unit_test(a_handler_must_not_wait_for_another_host),
        cmocka_unit_test(a_killed_owner_ends_the_job),
        cmocka_unit_test(a_sender_that_is_blocked_for_ever_is_reported_and_no_other),
        cmocka_unit_test(mail_leaves_a_rank_that_exits_unless_its_owner_exits_too),
    };
    if (has_hosts) {
        launcher = UPCRUN " --no-bind --hosts h0,h1";
        return cmocka_run_group_tests(between_hosts, NULL, NULL);
    }
    return UPL_IMPL_CHECKS ? cmocka_run_group_tests(checked, NULL, NULL)
                           : cmocka_run_group_tests(plain, NULL, NULL);
}
