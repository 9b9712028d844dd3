/* A team so large that its buffers shrink, and its inboxes have more than one word of ready bits.
 */
#include "support/ranks.h"

enum { EACH = 2000 };

static void count_by_source(void *context, const upl_mail *mail)
{
    uint32_t *seen = (uint32_t *)context + mail->source;
    const uint32_t *numbers = mail->messages;
    bool is_in_order = true;
    for (size_t i = 0; i < mail->count; i++)
        is_in_order &= numbers[i] == (*seen)++;
    assert_true(is_in_order);
}

TEST(everyone_sends_to_everyone)
{
    const int ranks = upl_ranks();
    uint32_t *seen = test_calloc((size_t)ranks, sizeof *seen);
    const upl_mailbox_options options = {count_by_source, seen, .size = sizeof *seen};
    upl_mailbox box;
    assert_ok(upl_mailbox_create(upl_team_world(), &options, &box));
    for (uint32_t number = 0; number < EACH; number++)
        for (int owner = 0; owner < ranks; owner++)
            upl_mailbox_send(box, owner, &number, sizeof number);
    upl_mailbox_free(box);
    for (int source = 0; source < ranks; source++)
        assert_int_equal(seen[source], EACH);
    test_free(seen);
}

int main(void)
{
    ranks_join();
    const struct CMUnitTest tests[] = {cmocka_unit_test(everyone_sends_to_everyone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
