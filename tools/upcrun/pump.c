#include "pump.h"

#include "die.h"
#include "stream.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

static void let_go(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

void pump_start(pump *self, int from, int to)
{
    *self = (pump){.from = from, .to = to, .last_reads = -1};
    if (to >= 0)
        must(fcntl(to, F_SETFL, O_NONBLOCK), "set up a stream");
}

bool pump_is_finished(const pump *self)
{
    return self->to < 0;
}

struct pollfd pump_need(const pump *self)
{
    bool drains = self->from >= 0 && self->last_reads >= 0;
    if (self->begin < self->end || drains)
        return (struct pollfd){self->to, POLLOUT, 0};
    return (struct pollfd){self->from >= 0 ? self->from : self->to, POLLIN, 0};
}

void pump_drain(pump *self)
{
    if (self->from >= 0)
        must(fcntl(self->from, F_SETFL, O_NONBLOCK), "set up a stream");
    self->last_reads = STREAM_LAST_READS;
}

/* Whoever writes to `from` then gets SIGPIPE. */
static void finish(pump *self, int write_error)
{
    self->write_error = write_error;
    let_go(&self->from);
    let_go(&self->to);
}

static void fill(pump *self)
{
    ssize_t count = self->last_reads == 0 ? 0 : read(self->from, self->bytes, sizeof self->bytes);
    if (count > 0) {
        self->begin = 0;
        self->end = (size_t)count;
        self->last_reads -= self->last_reads > 0;
    } else if (count == 0 || errno != EAGAIN || self->last_reads >= 0) {
        self->read_error = count < 0 && errno != EAGAIN ? errno : 0;
        let_go(&self->from);
        if (shutdown(self->to, SHUT_WR) != 0)
            finish(self, errno == ENOTSOCK ? 0 : errno);
    }
}

void pump_advance(pump *self)
{
    if (self->from < 0) {
        finish(self, read(self->to, &(char){0}, 1) < 0 ? errno : 0);
        return;
    }
    if (self->begin == self->end)
        fill(self);
    if (self->begin == self->end)
        return;
    ssize_t count = write(self->to, self->bytes + self->begin, self->end - self->begin);
    if (count >= 0)
        self->begin += (size_t)count;
    else if (errno != EAGAIN)
        finish(self, errno);
}
