/* What a checked file calls in the place of <upland/strided.h>. Each element is an access of its
 * own, so the gaps between them may be anyone's. */
#include "access/strided.h"
#include "base/face.h"
#include "diagnose/check/buffers.h"
#include "diagnose/check/owner.h"
#include "diagnose/check/twins.h"

typedef struct section {
    const char *call;
    uintptr_t caller;
    touch_kind what; /* is done to the global side */
    upl_ptr global;
    const char *local;
    transfer_shape shape;
} section;

static bool touch_global(void *context, ptrdiff_t offset, size_t size)
{
    const section *self = context;
    owner_touch(self->caller, self->what, upl_ptr_add_bytes(self->global, offset), size, 0);
    return true;
}

static bool touch_local(void *context, ptrdiff_t offset, size_t size)
{
    const section *self = context;
    results_access(self->caller, self->local + offset, size, self->what == TOUCH_READ);
    return true;
}

static void check_global(section *self, size_t size, const upl_dimension *dimensions, size_t count)
{
    shape_require(self->call, &self->shape, size, dimensions, count);
    shape_visit(&self->shape, self->what == TOUCH_READ ? SHAPE_FROM : SHAPE_TO, touch_global, self);
}

static void check_both(section *self, size_t size, const upl_dimension *dimensions, size_t count)
{
    check_global(self, size, dimensions, count);
    if (self->local)
        shape_visit(&self->shape, self->what == TOUCH_READ ? SHAPE_TO : SHAPE_FROM, touch_local,
                    self);
}

static buffer buffer_of(const section *self)
{
    return (buffer){self->caller, self->local, self->shape.bytes, &self->shape};
}

/* The arguments of a signal, after its word. */
typedef struct signalling {
    upl_ptr word;
    upl_op op;
    uint64_t value;
} signalling;

/* `signal` may be NULL. */
static upl_handle put(section *self, size_t size, const upl_dimension *dimensions, size_t count,
                      const signalling *signal, upl_completion completion)
{
    FACE(self->call);
    check_both(self, size, dimensions, count);
    if (signal)
        check_signal(self->caller, signal->word);
    upl_handle started =
        signal ? upl_put_strided_signal_nb(self->global, self->local, size, dimensions, count,
                                           signal->word, signal->op, signal->value)
               : strided_put(self->call, self->global, self->local, &self->shape, NET_BUFFER);
    return completion == UPL_BLOCKING ? started
                                      : buffers_watch_source(buffer_of(self), started, completion);
}

static upl_handle get_nb(section *self, size_t size, const upl_dimension *dimensions, size_t count,
                         upl_completion completion)
{
    check_global(self, size, dimensions, count);
    withheld_result got = result_begin(buffer_of(self));
    if (got.watch)
        shape_make_packed(&self->shape, SHAPE_TO);
    return result_withhold(
        got, strided_get(self->call, got.room, self->global, &self->shape, NET_BUFFER), completion);
}

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
UPL_IMPL_BEGIN

#define PUT(name) (&(section){name, CALLER, TOUCH_WRITE, to, .local = from})
#define GET(name) (&(section){name, CALLER, TOUCH_READ, from, .local = to})

void upl_impl_checked_put_strided(upl_ptr to, const void *from, size_t size,
                                  const upl_dimension *dimensions, size_t count)
{
    put(PUT("upl_put_strided"), size, dimensions, count, NULL, UPL_BLOCKING);
}

upl_handle upl_impl_checked_put_strided_nb(upl_ptr to, const void *from, size_t size,
                                           const upl_dimension *dimensions, size_t count)
{
    return put(PUT("upl_put_strided_nb"), size, dimensions, count, NULL, UPL_BY_HANDLE);
}

void upl_impl_checked_put_strided_nbi(upl_ptr to, const void *from, size_t size,
                                      const upl_dimension *dimensions, size_t count)
{
    put(PUT("upl_put_strided_nbi"), size, dimensions, count, NULL, UPL_BY_SYNC_PENDING);
}

void upl_impl_checked_put_strided_signal(upl_ptr to, const void *from, size_t size,
                                         const upl_dimension *dimensions, size_t count,
                                         upl_ptr word, upl_op op, uint64_t value)
{
    put(PUT("upl_put_strided_signal"), size, dimensions, count, &(signalling){word, op, value},
        UPL_BLOCKING);
}

upl_handle upl_impl_checked_put_strided_signal_nb(upl_ptr to, const void *from, size_t size,
                                                  const upl_dimension *dimensions, size_t count,
                                                  upl_ptr word, upl_op op, uint64_t value)
{
    return put(PUT("upl_put_strided_signal_nb"), size, dimensions, count,
               &(signalling){word, op, value}, UPL_BY_HANDLE);
}

void upl_impl_checked_put_strided_signal_nbi(upl_ptr to, const void *from, size_t size,
                                             const upl_dimension *dimensions, size_t count,
                                             upl_ptr word, upl_op op, uint64_t value)
{
    put(PUT("upl_put_strided_signal_nbi"), size, dimensions, count, &(signalling){word, op, value},
        UPL_BY_SYNC_PENDING);
}

void upl_impl_checked_get_strided(void *to, upl_ptr from, size_t size,
                                  const upl_dimension *dimensions, size_t count)
{
    section *self = GET("upl_get_strided");
    check_both(self, size, dimensions, count);
    strided_get(self->call, to, from, &self->shape, NET_AWAIT);
}

upl_handle upl_impl_checked_get_strided_nb(void *to, upl_ptr from, size_t size,
                                           const upl_dimension *dimensions, size_t count)
{
    return get_nb(GET("upl_get_strided_nb"), size, dimensions, count, UPL_BY_HANDLE);
}

void upl_impl_checked_get_strided_nbi(void *to, upl_ptr from, size_t size,
                                      const upl_dimension *dimensions, size_t count)
{
    get_nb(GET("upl_get_strided_nbi"), size, dimensions, count, UPL_BY_SYNC_PENDING);
}

UPL_IMPL_END
