/* A source's whole lines go out as they come. An unfinished line waits for its end, unless it is
 * very long, or is idle and a person is watching (a prompt, a progress meter). Then it goes out as
 * far as it goes, and its source has the floor: other sources' lines wait in memory until the line
 * is finished. They cannot be left in their pipes, as that could block a rank that the first waits
 * for. On a terminal they do not wait but start a new line. */
#include "relay.h"

#include "die.h"

#include "base/clock.h"
#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * KIB,
    LONG_LINE = 1 * MIB,
    IDLE_MS = 50,
    IDLE_NS = IDLE_MS * 1000 * 1000,
    LAST_READS = 256 /* more than a pipe holds: a rank's surviving child may never stop writing */
};

typedef struct source source;

typedef struct sink {
    int descriptor;
    bool is_terminal;
    int error;           /* once set, output is discarded */
    const source *floor; /* whose unfinished line was written last, if any */
} sink;

struct source {
    int descriptor; /* -1 after its end */
    sink *to;
    char *held; /* read but not yet written */
    size_t length;
    size_t capacity;
    size_t whole;        /* how much of that is whole lines */
    uint64_t held_since; /* when `length` last rose from 0 */
};

struct relay {
    sink sinks[2];
    sink *errors; /* either of them */
    int stop;     /* an eventfd */
    pthread_t thread;
    struct pollfd *watched; /* each source, then `stop` */
    size_t count;
    source sources[];
};

/* Writing */

static void write_all(sink *to, const char *bytes, size_t count)
{
    while (count > 0 && to->error == 0) {
        ssize_t written = write(to->descriptor, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){to->descriptor, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            to->error = errno;
        }
    }
}

static void take_floor(sink *to, const source *speaker)
{
    if (to->floor && to->floor != speaker)
        write_all(to, "\n", 1);
    to->floor = NULL;
}

static size_t ready_bytes(const source *from, uint64_t now)
{
    const source *floor = from->to->floor;
    bool is_terminal = from->to->is_terminal;
    if (floor && floor != from && floor->descriptor >= 0 && !is_terminal)
        return 0;
    if (from->descriptor < 0 || from->length - from->whole >= LONG_LINE)
        return from->length;
    if (from->whole > 0)
        return from->whole;
    return floor == from || (is_terminal && now - from->held_since >= IDLE_NS) ? from->length : 0;
}

static void pass_on(source *from, uint64_t now)
{
    size_t count = ready_bytes(from, now);
    if (count == 0)
        return;
    take_floor(from->to, from);
    write_all(from->to, from->held, count);
    if (count > from->whole)
        from->to->floor = from;
    from->length -= count;
    from->whole = 0;
    from->held_since = now;
    memmove(from->held, from->held + count, from->length);
}

/* Whoever has the floor goes first, so that a line which can be finished is not broken. */
static void pass_all_on(relay *self)
{
    uint64_t now = clock_now();
    for (source *from = self->sources; from < self->sources + self->count; from++) {
        if (from->to->floor == from)
            pass_on(from, now);
    }
    for (source *from = self->sources; from < self->sources + self->count; from++)
        pass_on(from, now);
}

/* Reading */

static void end_source(source *from)
{
    if (from->descriptor >= 0)
        close(from->descriptor);
    from->descriptor = -1;
}

/* Returns whether there may be more to read now. */
static bool read_some(source *from)
{
    if (from->capacity - from->length < READ_SIZE) {
        from->capacity = 2 * from->length + READ_SIZE;
        from->held = must_have(realloc(from->held, from->capacity));
    }
    ssize_t count = read(from->descriptor, from->held + from->length, READ_SIZE);
    if (count <= 0) {
        if (count == 0 || errno != EAGAIN)
            end_source(from);
        return false;
    }
    const char *newline = memrchr(from->held + from->length, '\n', (size_t)count);
    if (newline)
        from->whole = (size_t)(newline + 1 - from->held);
    if (from->length == 0)
        from->held_since = clock_now();
    from->length += (size_t)count;
    return true;
}

/* Waits for output, and returns false when told to stop. */
static bool relay_once(relay *self, struct pollfd *watched)
{
    int timeout = -1;
    for (size_t i = 0; i < self->count; i++) {
        source *from = &self->sources[i];
        if (from->to->error != 0)
            end_source(from); /* the rank gets SIGPIPE, as it would without upcrun */
        if (from->length > 0 && from->to->is_terminal)
            timeout = IDLE_MS;
        watched[i] = (struct pollfd){from->descriptor, POLLIN, 0};
    }
    watched[self->count] = (struct pollfd){self->stop, POLLIN, 0};
    poll(watched, self->count + 1, timeout);
    for (size_t i = 0; i < self->count; i++) {
        if (watched[i].revents)
            read_some(&self->sources[i]);
    }
    pass_all_on(self);
    return watched[self->count].revents == 0;
}

static void *relay_thread(void *context)
{
    relay *self = context;
    while (relay_once(self, self->watched)) {}

    for (source *from = self->sources; from < self->sources + self->count; from++) {
        for (int i = 0; i < LAST_READS && from->descriptor >= 0 && read_some(from); i++) {}
        end_source(from);
    }
    pass_all_on(self);
    return NULL;
}

/* Setting up and finishing */

static bool streams_are_one(void)
{
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

relay *relay_create(int ranks)
{
    relay *self = must_have(calloc(1, sizeof *self + 2 * (size_t)ranks * sizeof(source)));
    self->sinks[0] = (sink){.descriptor = STDOUT_FILENO, .is_terminal = isatty(STDOUT_FILENO)};
    self->sinks[1] = (sink){.descriptor = STDERR_FILENO, .is_terminal = isatty(STDERR_FILENO)};
    self->errors = &self->sinks[streams_are_one() ? 0 : 1];
    self->stop = must(eventfd(0, EFD_CLOEXEC), "create an eventfd");
    return self;
}

/* A terminal like upcrun's, which leaves the bytes as they are. The host may have none to spare. */
static bool open_terminal(const sink *like, int ends[2])
{
    struct termios modes;
    struct winsize size;
    if (tcgetattr(like->descriptor, &modes) != 0 || ioctl(like->descriptor, TIOCGWINSZ, &size) != 0)
        return false;
    cfmakeraw(&modes);
    return openpty(&ends[0], &ends[1], NULL, &modes, &size) == 0;
}

static int add_source(relay *self, sink *to)
{
    int ends[2];
    if (!to->is_terminal || !open_terminal(to, ends))
        must(pipe(ends), "create a pipe for another rank (see ulimit -n)");
    must(fcntl(ends[0], F_SETFD, FD_CLOEXEC), "set up a pipe");
    must(fcntl(ends[1], F_SETFD, FD_CLOEXEC), "set up a pipe");
    must(fcntl(ends[0], F_SETFL, O_NONBLOCK), "set up a pipe");
    self->sources[self->count++] = (source){.descriptor = ends[0], .to = to};
    return ends[1];
}

rank_streams relay_connect(relay *self)
{
    int out = add_source(self, &self->sinks[0]);
    return (rank_streams){out, self->errors == self->sinks ? out : add_source(self, self->errors)};
}

void relay_start(relay *self)
{
    self->watched = must_have(calloc(self->count + 1, sizeof *self->watched));
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    errno = pthread_create(&self->thread, NULL, relay_thread, self);
    must(errno ? -1 : 0, "start a thread");
}

static void say(relay *self, const char *what, const char *detail)
{
    take_floor(self->errors, NULL);
    dprintf(self->errors->descriptor, "upland: %s%s\n", what, detail);
}

int relay_finish(relay *self, int exit_status, const char *message)
{
    eventfd_write(self->stop, 1);
    pthread_join(self->thread, NULL);

    /* A reader that has seen enough, such as head, is no news; a full disk is. */
    int error = self->sinks[0].error ? self->sinks[0].error : self->sinks[1].error;
    bool is_effect = error != 0 && exit_status == 128 + SIGPIPE;
    if (*message && !is_effect)
        say(self, message, "");
    if (error != 0 && error != EPIPE) {
        say(self, "cannot write the job's output: ", strerror(error));
        exit_status = exit_status == 0 || is_effect ? 1 : exit_status;
    }

    for (size_t i = 0; i < self->count; i++)
        free(self->sources[i].held);
    free(self->watched);
    free(self);
    return exit_status;
}
