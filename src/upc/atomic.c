/* <upc_atomic.h>. A domain's pointer holds the C API's key as its offset. */
#include "access/atomic.h"
#include "access/domain.h"
#include "access/handle.h"
#include "access/lanes.h"
#include "access/nest.h"
#include "access/pipeline.h"
#include "base/numbers.h"
#include "diagnose/check/twins.h"
#include "memory/types.h"
#include "upc/compiler_support/atomic_interface.h"
#include "upc/compiler_support/checked_interface.h"
#include "upc/face.h"

#include <upc/upc_atomic.h>
#include <upland/atomic.h>

#include <assert.h>
#include <string.h>

static_assert(UPC_GET == UPL_GET && UPC_SET == UPL_SET && UPC_CSWAP == UPL_CSWAP &&
                  UPC_AND == UPL_AND && UPC_OR == UPL_OR && UPC_XOR == UPL_XOR &&
                  UPC_ADD == UPL_ADD && UPC_SUB == UPL_SUB && UPC_MULT == UPL_MULT &&
                  UPC_INC == UPL_INC && UPC_DEC == UPL_DEC && UPC_MIN == UPL_MIN &&
                  UPC_MAX == UPL_MAX,
              "operations pass through unchanged");
static_assert(UPC_ATOMIC_HINT_LATENCY == UPL_HINT_LATENCY &&
                  UPC_ATOMIC_HINT_FAVOR_NEAR == UPL_HINT_NEAR &&
                  UPC_ATOMIC_HINT_FAVOR_FAR == UPL_HINT_FAR &&
                  UPC_ATOMIC_HINT_THROUGHPUT == UPL_HINT_THROUGHPUT,
              "hints pass through unchanged");

#define SAME(ours, theirs) ((int)(ours) == (int)(theirs))
static_assert(SAME(__upc_type_i8, UPL_I8) && SAME(__upc_type_u8, UPL_U8) &&
                  SAME(__upc_type_i16, UPL_I16) && SAME(__upc_type_u16, UPL_U16) &&
                  SAME(__upc_type_i32, UPL_I32) && SAME(__upc_type_u32, UPL_U32) &&
                  SAME(__upc_type_i64, UPL_I64) && SAME(__upc_type_u64, UPL_U64) &&
                  SAME(__upc_type_float, UPL_FLOAT) && SAME(__upc_type_double, UPL_DOUBLE),
              "generated code must have the C API's types");
static_assert(sizeof *__upc_domain_keys == sizeof *upl_impl_domain_keys &&
                  sizeof __upc_incomplete == sizeof upl_impl_pending.reasons &&
                  sizeof __upc_queued == sizeof upl_impl_queued,
              "generated code must read the C API's state as it does");

#define TYPE(name, same) [name] = {#name, same}
static const struct {
    const char *name;
    upl_type same;
} types[] = {
    TYPE(UPC_CHAR, UPL_I8),     TYPE(UPC_UCHAR, UPL_U8),      TYPE(UPC_SHORT, UPL_I16),
    TYPE(UPC_USHORT, UPL_U16),  TYPE(UPC_INT, UPL_I32),       TYPE(UPC_UINT, UPL_U32),
    TYPE(UPC_LONG, UPL_I64),    TYPE(UPC_ULONG, UPL_U64),     TYPE(UPC_LLONG, UPL_I64),
    TYPE(UPC_ULLONG, UPL_U64),  TYPE(UPC_INT8, UPL_I8),       TYPE(UPC_UINT8, UPL_U8),
    TYPE(UPC_INT16, UPL_I16),   TYPE(UPC_UINT16, UPL_U16),    TYPE(UPC_INT32, UPL_I32),
    TYPE(UPC_UINT32, UPL_U32),  TYPE(UPC_INT64, UPL_I64),     TYPE(UPC_UINT64, UPL_U64),
    TYPE(UPC_FLOAT, UPL_FLOAT), TYPE(UPC_DOUBLE, UPL_DOUBLE), TYPE(UPC_PTS, UPL_PTR),
};

static upl_type require_type(const char *call, upc_type_t type, upc_op_t ops)
{
    if (type == UPC_LDOUBLE)
        fatal("%s: UPC_LDOUBLE has no atomic operations; use UPC_DOUBLE, or a lock", call);
    if ((size_t)type >= COUNT_OF(types) || !types[type].name)
        fatal("%s: %d is not a type; give one such as UPC_INT", call, type);
    upl_ops allowed = type_table[types[type].same].ops;
    if ((upl_ops)ops & ~allowed)
        fatal("%s: %s does not allow %s, only %s", call, types[type].name,
              ops_phrase((upl_ops)ops & ~allowed).text, ops_phrase(allowed).text);
    return types[type].same;
}

static void require_live(const char *call, upl_domain domain)
{
    if (!domain_is_live(domain))
        fatal("%s: the domain is null or was freed; make one with upc_all_atomicdomain_alloc",
              call);
}

EXPORTED upl_ptr upc_all_atomicdomain_alloc(upc_type_t type, upc_op_t ops, upc_atomichint_t hints)
{
    COLLECTIVE_FACE(__func__);
    upl_type same = require_type(__func__, type, ops);
    /* A hint may be ignored, so one that is not known is no error. */
    upl_hint hint = (unsigned)hints <= UPL_HINT_THROUGHPUT ? (upl_hint)hints : UPL_HINT_DEFAULT;
    upl_domain domain;
    upl_check(upl_domain_create_any(same, (upl_ops)ops, hint, &domain));
    return (upl_ptr){.offset = domain.upl_impl_key};
}

EXPORTED void upc_all_atomicdomain_free(upl_ptr domain)
{
    COLLECTIVE_FACE(__func__);
    upl_domain_free_any((upl_domain){domain.offset});
}

EXPORTED int upc_atomic_isfast(upc_type_t type, upc_op_t ops, upl_ptr address)
{
    FACE(__func__);
    bool is_fast = false;
    return upl_atomic_is_fast(require_type(__func__, type, ops), (upl_ops)ops, address, &is_fast) ==
               UPL_OK &&
           is_fast;
}

EXPORTED upl_mechanism upl_atomicdomain_mechanism(upl_ptr domain)
{
    FACE(__func__);
    const upl_domain key = {domain.offset};
    require_live(__func__, key);
    return domain_mechanism(key);
}

typedef struct request {
    const char *call;
    upl_order order;
    upl_completion completion;
} request;

static void require_use(const char *call, upl_domain domain, const void *fetched, upc_op_t op,
                        const void *a, const void *b)
{
    const op_facts *facts = op_find((upl_op)op);
    if (!facts)
        fatal("%s: %s is not a single operation; give one, such as UPC_ADD", call,
              ops_phrase((upl_ops)op).text);
    if (!domain_allows(domain, domain_type(domain), (upl_op)op)) {
        require_live(call, domain);
        fatal("%s: the domain does not allow %s, only %s; add it in upc_all_atomicdomain_alloc",
              call, ops_phrase((upl_ops)op).text, ops_phrase(domain_ops(domain)).text);
    }
    if (op == UPC_GET && !fetched)
        fatal("%s: fetch_ptr must not be null for UPC_GET", call);
    if ((a != NULL) != (facts->operands > 0))
        fatal("%s: operand1 must %sbe null for %s", call, a ? "" : "not ",
              ops_phrase((upl_ops)op).text);
    if ((b != NULL) != (facts->operands > 1))
        fatal("%s: operand2 must %sbe null for %s", call, b ? "" : "not ",
              ops_phrase((upl_ops)op).text);
}

/* For a relaxed atomic that does not fetch, while the thread's lanes are open. Unless it returns
 * true, they are closed. */
static bool defer(upl_type type, upl_op op, upl_ptr target, uint64_t operand)
{
    if (lanes_take_atomics && type != UPL_PTR && op != UPL_CSWAP)
        return lanes_append(update_code_of(type, op), target, operand);
    lanes_close();
    return false;
}

static bool take(upl_domain domain, upl_op op, upl_ptr target, const void *a, const void *b,
                 void *fetched)
{
    const size_t size = type_table[domain_type(domain)].size;
    const uint64_t *old = pipeline_take(domain, op, fetched, target, a ? word_bits(a, size) : 0,
                                        b ? word_bits(b, size) : 0);
    if (old && fetched)
        memcpy(fetched, old, size);
    return old;
}

/* Whether a nest has performed a blocking relaxed atomic already, or will later. This one may be
 * marked, and so must follow all that the lanes hold. */
static bool is_left_to_nest(upl_domain domain, upl_op op, upl_ptr target, const void *a,
                            const void *b, void *fetched)
{
    const upl_type type = domain_type(domain);
    if (pipeline_is_busy() && type != UPL_PTR && take(domain, op, target, a, b, fetched))
        return true;
    if (fetched)
        return false;
    if (domain_uses_card(domain)) { /* lanes end in the processor's instructions */
        lanes_close();
        return false;
    }
    if (window_is_remote(target, 1))
        lanes_count_sent();
    return own_lanes.are_open &&
           defer(type, op, target, a && type != UPL_PTR ? word_bits(a, type_table[type].size) : 0);
}

static upl_handle start(request how, upl_ptr domain, void *fetched, upc_op_t op, upl_ptr target,
                        const void *a, const void *b)
{
    FACE(how.call);
    const upl_domain key = {domain.offset};
    require_use(how.call, key, fetched, op, a, b);
    if (nest_is_open() && how.order == UPL_RELAXED && how.completion == UPL_BLOCKING &&
        is_left_to_nest(key, (upl_op)op, target, a, b, fetched))
        return (upl_handle){0};
    return upl_atomic_start_any(key, (upl_op)op, target, a, b, fetched, how.order, how.completion);
}

static inline bool is_well_formed(upc_op_t op, const void *fetched, const void *a, const void *b)
{
    return (fetched || op != UPC_GET) && !a == !!(op & (UPC_GET | UPC_INC | UPC_DEC)) &&
           !b == (op != UPC_CSWAP);
}

UPL_IMPL_HELPER bool try_as(upl_impl_kind kind, size_t size, upl_order order, void *fetched,
                            upl_op op, upl_ptr target, const void *a, const void *b)
{
    void *word;
    if (!upl_impl_find(target, size, &word))
        return false;
    const upl_impl_value none = {0}, x = a ? upl_impl_value_of(a, size) : none,
                         y = b ? upl_impl_value_of(b, size) : none;
    upl_impl_execute(kind, size, op, order, word, &x, &y, fetched);
    return true;
}

/* Performs a call as prelude/atomics.h would have, if that needs only the instruction. */
UPL_IMPL_HELPER bool try_here(upl_order order, upl_domain domain, void *fetched, upc_op_t op,
                              upl_ptr target, const void *a, const void *b)
{
    const upl_type type = domain_type(domain);
    const bool must_wait = order == UPL_STRICT
                               ? upl_impl_is_incomplete()
                               : upl_impl_queued || (!fetched && own_lanes.are_open);
    if (must_wait || upl_impl_domain_objection(domain, type, (upl_op)op) ||
        !is_well_formed(op, fetched, a, b))
        return false;
#define TRY_AS(T, tag, kind, ...)                                                                  \
    case tag: return try_as(kind, sizeof(T), order, fetched, (upl_op)op, target, a, b);
    switch (type) {
        UPL_IMPL_TYPES(TRY_AS)
    default: return false;
    }
}

/* Apart, and with the pointers in parts, or its callers would first copy those to their stacks. */
__attribute__((noinline)) static void perform_slowly(upl_order order, uint64_t key, void *fetched,
                                                     upc_op_t op, uint64_t offset, uint32_t rank,
                                                     uint32_t phase, const void *a, const void *b)
{
    const char *call = order == UPL_STRICT ? "upc_atomic_strict" : "upc_atomic_relaxed";
    start((request){call, order, UPL_BLOCKING}, (upl_ptr){.offset = key}, fetched, op,
          (upl_ptr){offset, rank, phase}, a, b);
}

EXPORTED void upc_atomic_strict(upl_ptr domain, void *fetched, upc_op_t op, upl_ptr target,
                                const void *a, const void *b)
{
    if (!try_here(UPL_STRICT, (upl_domain){domain.offset}, fetched, op, target, a, b))
        perform_slowly(UPL_STRICT, domain.offset, fetched, op, target.offset, target.rank,
                       target.phase, a, b);
}

EXPORTED void upc_atomic_relaxed(upl_ptr domain, void *fetched, upc_op_t op, upl_ptr target,
                                 const void *a, const void *b)
{
    if (!try_here(UPL_RELAXED, (upl_domain){domain.offset}, fetched, op, target, a, b))
        perform_slowly(UPL_RELAXED, domain.offset, fetched, op, target.offset, target.rank,
                       target.phase, a, b);
}

/* Apart, so that its caller needs no stack frame to queue an update. */
__attribute__((noinline)) static uint64_t perform_anywhere(uint64_t key, struct __upc_request asked,
                                                           uint64_t offset, uint32_t rank,
                                                           uint64_t a, uint64_t b)
{
    FACE(asked.is_strict ? "upc_atomic_strict" : "upc_atomic_relaxed");
    const upl_impl_value operands[2] = {{a}, {b}};
    const upl_ptr target = {offset, rank, 0};
    uint64_t old = 0, *fetched = asked.fetches ? &old : NULL;
    atomic_start((upl_domain){key},
                 (upl_impl_request){asked.op, asked.type, asked.is_strict, UPL_BLOCKING}, target,
                 operands, fetched);
    if (!fetched && window_is_remote(target, 1))
        lanes_count_sent();
    return old;
}

ALWAYS_INLINE uint64_t defer_or_perform(uint64_t key, struct __upc_request asked, uint64_t offset,
                                        uint32_t rank, uint64_t a, uint64_t b)
{
    const upl_impl_request wanted = {asked.op, asked.type, asked.is_strict, UPL_BLOCKING};
    const upl_ptr target = {offset, rank, 0};
    if (!asked.fetches && !asked.is_strict) {
        if (lanes_take_atomics && defer(asked.type, asked.op, target, a))
            return 0;
        if (asked.op != UPL_CSWAP && upl_impl_may_buffer((upl_domain){key}, wanted, NULL) &&
            update_try_send(asked.type, type_table[asked.type].size, asked.op, target, a)) {
            lanes_count_sent();
            return 0;
        }
    }
    return perform_anywhere(key, asked, offset, rank, a, b);
}

/* For one that the nest's inspector may have performed. It is apart for the same reason. */
__attribute__((noinline)) static uint64_t take_or_perform(uint64_t key, struct __upc_request asked,
                                                          uint64_t offset, uint32_t rank,
                                                          uint64_t a, uint64_t b)
{
    const uint64_t *old = asked.is_strict
                              ? NULL
                              : pipeline_take((upl_domain){key}, asked.op, asked.fetches,
                                              (upl_ptr){offset, rank, 0}, a, b);
    return old ? *old : defer_or_perform(key, asked, offset, rank, a, b);
}

/* For misuse, a domain of another type than the request's, or one that uses the card. */
UPL_IMPL_COLD static uint64_t perform_as_domain_says(uint64_t key, struct __upc_request asked,
                                                     uint64_t offset, uint32_t rank, uint64_t a,
                                                     uint64_t b)
{
    const op_facts *facts = op_find((upl_op)asked.op);
    const int count = facts ? facts->operands : 0;
    upl_impl_value x = {.halves = {a}}, y = {.halves = {b}}, old = {.halves = {0}};
    perform_slowly(asked.is_strict, key, asked.fetches ? &old : NULL, (upc_op_t)asked.op, offset,
                   rank, 0, count > 0 ? &x : NULL, count > 1 ? &y : NULL);
    return old.bits;
}

unsigned long __upc_atomic_anywhere(unsigned long key, struct __upc_request asked,
                                    unsigned long offset, unsigned rank, unsigned long a,
                                    unsigned long b)
{
    if (upl_impl_domain_objection((upl_domain){key}, asked.type, asked.op))
        return perform_as_domain_says(key, asked, offset, rank, a, b);
    return UPL_IMPL_UNLIKELY(pipeline_is_busy()) ? take_or_perform(key, asked, offset, rank, a, b)
                                                 : defer_or_perform(key, asked, offset, rank, a, b);
}

EXPORTED upc_handle_t upc_atomic_relaxed_nb(upl_ptr domain, void *fetched, upc_op_t op,
                                            upl_ptr target, const void *a, const void *b)
{
    return handle_issue(
        start((request){__func__, UPL_RELAXED, UPL_BY_HANDLE}, domain, fetched, op, target, a, b));
}

EXPORTED void upc_atomic_relaxed_nbi(upl_ptr domain, void *fetched, upc_op_t op, upl_ptr target,
                                     const void *a, const void *b)
{
    handle_imply(start((request){__func__, UPL_RELAXED, UPL_BY_SYNC_PENDING}, domain, fetched, op,
                       target, a, b));
}

unsigned long __upc_checked_fetch(upl_ptr domain, void *fetched, int op, upl_ptr target,
                                  const void *a, const void *b, int has_handle)
{
    const request how = has_handle
                            ? (request){"upc_atomic_relaxed_nb", UPL_RELAXED, UPL_BY_HANDLE}
                            : (request){"upc_atomic_relaxed_nbi", UPL_RELAXED, UPL_BY_SYNC_PENDING};
    withheld_result got = check_begin_fetch(CALLER, (upl_domain){domain.offset}, fetched);
    upl_handle handle =
        result_withhold(got, start(how, domain, got.room, op, target, a, b), how.completion);
    if (has_handle)
        return handle_issue(handle);
    handle_imply(handle);
    return HANDLE_COMPLETE;
}
