#include "shmem/atomic.h"

#include "shmem/check.h"
#include "shmem/context.h"
#include "shmem/word.h"

/* This hint queues nothing for this host, and batches what is for others. */
void amo_start(void)
{
    const upl_ops ops =
        UPL_GET | UPL_SET | UPL_CSWAP | UPL_AND | UPL_OR | UPL_XOR | UPL_ADD | UPL_INC;
    upl_check(upl_domain_create(ops, UPL_HINT_NEAR, &this_library.narrow_words));
    upl_check(upl_domain_create(ops, UPL_HINT_NEAR, &this_library.wide_words));
}

UPL_IMPL_HELPER void start(shmem_ctx_t ctx, upl_op op, const void *dest, size_t size, uint64_t a,
                           uint64_t b, int pe, void *fetched, upl_completion completion)
{
    const int world_pe = context_world_pe(ctx, pe);
    const upl_ptr target =
        op == UPL_GET ? word_to_read(dest, size, world_pe) : word_to_write(dest, size, world_pe);
    const bool is_wide = size == sizeof(uint64_t);
    const upl_domain domain = is_wide ? this_library.wide_words.any : this_library.narrow_words.any;
    const upl_impl_request request = {op, is_wide ? UPL_U64 : UPL_U32, false, (uint16_t)completion};
    const upl_impl_value operands[2] = {{is_wide ? a : (uint32_t)a}, {is_wide ? b : (uint32_t)b}};
    if (completion != UPL_BLOCKING && program_is_checked())
        upl_impl_checked_atomic_start_any(
            domain, op, target, op & (UPL_GET | UPL_INC) ? NULL : &operands[0],
            op == UPL_CSWAP ? &operands[1] : NULL, fetched, UPL_RELAXED, completion);
    else
        upl_impl_atomic(domain, request, target, operands, fetched);
}

void amo_update(const char *call, shmem_ctx_t ctx, upl_op op, void *dest, size_t size, uint64_t a,
                int pe)
{
    UPL_IMPL_FACE(call);
    start(ctx, op, dest, size, a, 0, pe, NULL, UPL_BLOCKING);
}

uint64_t amo_fetch(const char *call, shmem_ctx_t ctx, upl_op op, const void *dest, size_t size,
                   uint64_t a, uint64_t b, int pe)
{
    UPL_IMPL_FACE(call);
    uint64_t old = 0;
    start(ctx, op, dest, size, a, b, pe, &old, UPL_BLOCKING);
    return old;
}

void amo_fetch_nbi(const char *call, shmem_ctx_t ctx, upl_op op, void *fetch, const void *dest,
                   size_t size, uint64_t a, uint64_t b, int pe)
{
    UPL_IMPL_FACE(call);
    if (!fetch)
        upl_impl_fatal("%s: the place for the fetched value is at NULL", call);
    start(ctx, op, dest, size, a, b, pe, fetch, UPL_BY_SYNC_PENDING);
}
