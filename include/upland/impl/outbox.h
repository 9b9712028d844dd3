/* The inline half of sending mail. */
#ifndef UPLAND_IMPL_OUTBOX_H
#define UPLAND_IMPL_OUTBOX_H

#include <upland/impl/compiler.h>

UPL_IMPL_BEGIN

/* A varying message's size lies in the two bytes before it. */
UPL_IMPL_HELPER size_t upl_impl_mail_size(const void *message)
{
    uint16_t size;
    __builtin_memcpy(&size, (const char *)message - sizeof size, sizeof size);
    return size;
}

/* From one varying message to the next. `mask` is their alignment less 1. */
UPL_IMPL_HELPER size_t upl_impl_mail_stride(size_t size, size_t mask)
{
    return (size + sizeof(uint16_t) + mask) & ~mask;
}

void upl_impl_mail_send(uint64_t key, int rank, const void *message, size_t size);
void *upl_impl_mail_reserve(uint64_t key, int rank, size_t most);
void upl_impl_mail_commit(uint64_t key, int rank, size_t size);

UPL_IMPL_END

#endif
