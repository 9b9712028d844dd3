/* A rank's inbox is a signal word and then the message, as a struct of the two would be. In the
 * work "apart", the message has cache lines of its own. */
#include "harness/pages.h"
#include "harness/serve.h"
#include "ping_pong.h"

#include <upland/upland.h>

enum { APART = 256 };

static upl_ptr inboxes, own_word;
static ptrdiff_t message_at;
static const uint64_t *own_message;
static uint64_t *source, sent, received;

static void send_message(int partner, const uint64_t *from, size_t bytes)
{
    const upl_ptr word = upl_ptr_part(inboxes, partner);
    upl_put_signal(upl_ptr_add_bytes(word, message_at), from, bytes, word, UPL_SET, ++sent);
}

static const uint64_t *receive(int partner, size_t bytes)
{
    (void)partner, (void)bytes;
    upl_wait_u64(own_word, UPL_GE, ++received);
    return own_message;
}

static double slowest(double seconds)
{
    return upl_reduce_double(seconds, UPL_MAX);
}

static double answer(const char *work, uint64_t trips)
{
    message_at = *work == 'a' ? APART : sizeof(uint64_t);
    own_message = upl_local(upl_ptr_add_bytes(own_word, message_at));
    return ping_pong((messenger){upl_rank(), source, send_message, receive, slowest}, work, trips);
}

int main(void)
{
    upl_check(upl_init());
    serve_pin(upl_rank());
    upl_check(
        upl_alloc_all((size_t)upl_ranks(), (upl_layout){APART + LARGEST_MESSAGE, 1}, &inboxes));
    own_word = upl_ptr_part(inboxes, upl_rank());
    source = huge_pages_allocate(LARGEST_MESSAGE);
    serve(upl_rank(), upl_ranks(), answer);
    return 0;
}
