#include "collective/call.h"

#include "base/face.h"
#include "base/numbers.h"
#include "collective/reduce/reducer.h"
#include "memory/types.h"

#include <inttypes.h>
#include <string.h>

enum { FACE_NAME_SIZE = (CALL_ARGUMENTS - 1) * sizeof(uint64_t) };

typedef enum argument_style {
    AS_UNSIGNED,
    AS_BYTES, /* which a face may count in elements */
    AS_SIGNED,
    AS_HEX,
    AS_TYPE,
    AS_OPS,
    AS_SYNC,    /* a upl_together */
    AS_REDUCER, /* its reducer_signature */
    AS_POINTER  /* as CALL_POINTER gives it; its second argument is no parameter of its own */
} argument_style;

typedef struct parameter {
    const char *name;
    argument_style style;
} parameter;

/* clang-format off */
#define BLOCKS   {"bytes", AS_BYTES}, {"a barrier on", AS_SYNC}, {"destination", AS_POINTER}, {"source", AS_POINTER}
#define OPERANDS {"count", AS_UNSIGNED}, {"reduction", AS_REDUCER}
#define ELEMENTS {"count", AS_UNSIGNED}, {"a barrier on", AS_SYNC}, {"destination", AS_POINTER}, {"source", AS_POINTER}, \
                 {"block size", AS_UNSIGNED}, {"reduction", AS_REDUCER}

static const struct {
    const char *name;
    call_checking checking;
    parameter parameters[CALL_ARGUMENTS];
} calls[CALL_KINDS] = {
    [CALL_BARRIER]       = {"upl_barrier_notify", CHECK_AT_BARRIER, {{"id", AS_SIGNED}}},
    [CALL_EXIT]          = {"exit", CHECK_NEVER, {{"status", AS_SIGNED}}},
    [CALL_INIT]          = {"upl_init", CHECK_AT_BARRIER, {{"UPLAND_CHECK", AS_UNSIGNED}}},
    [CALL_ALLOC_ALL]     = {"upl_alloc_all", CHECK_AT_BARRIER,
                            {{"count", AS_UNSIGNED}, {"size", AS_UNSIGNED}, {"block", AS_UNSIGNED}}},
    [CALL_ALLOC_SYMMETRIC] = {"upl_alloc_symmetric", .checking = CHECK_AT_BARRIER,
                            .parameters = {{"size", AS_UNSIGNED}, {"alignment", AS_UNSIGNED}}},
    [CALL_FREE_ALL]      = {"upl_free_all", CHECK_AT_BARRIER, {{"offset", AS_HEX}, {"rank", AS_UNSIGNED}}},
    [CALL_SHARE_STATICS] = {.name = "upl_statics_share", .checking = CHECK_AT_BARRIER},
    [CALL_DOMAIN_CREATE] = {"upl_domain_create", CHECK_AT_BARRIER,
                            {{"type", AS_TYPE}, {"ops", AS_OPS}, {"hint", AS_SIGNED}}},
    [CALL_DOMAIN_FREE]   = {"upl_domain_free", CHECK_AT_BARRIER, {{"domain", AS_HEX}}},
    [CALL_MEMO_CREATE]   = {"upl_memo_create_all", CHECK_AT_BARRIER, {{"count", AS_UNSIGNED}, {"result size", AS_UNSIGNED}}},
    [CALL_MEMO_DESTROY]  = {"upl_memo_destroy", CHECK_AT_BARRIER, {{"cells", AS_HEX}}},
    [CALL_BROADCAST]     = {"upl_broadcast", CHECK_AT_BARRIER, {{"bytes", AS_BYTES}, {"root", AS_SIGNED}}},
    [CALL_REDUCE]        = {"upl_reduce", CHECK_AT_BARRIER, {{"type", AS_TYPE}, {"op", AS_OPS}}},
    [CALL_OF_FACE]       = {.name = "a collective call", .checking = CHECK_AT_BARRIER},

    [CALL_TEAM_BARRIER]  = {.name = "upl_team_barrier"},
    [CALL_TEAM_SPLIT]    = {.name = "upl_team_split"},
    [CALL_TEAM_FREE]     = {.name = "upl_team_free"},
    [CALL_TEAM_ALLOC]    = {"upl_team_alloc", CHECK_AT_BARRIER, {{"bytes", AS_BYTES}}},
    [CALL_TEAM_DEALLOC]  = {"upl_team_dealloc", CHECK_AT_BARRIER, {{"offset", AS_HEX}}},
    [CALL_TEAM_DOMAIN_CREATE] = {"upl_team_domain_create", CHECK_AT_BARRIER,
                            {{"type", AS_TYPE}, {"ops", AS_OPS}, {"hint", AS_SIGNED}}},

    [CALL_TEAM_BROADCAST]  = {"upl_team_broadcast", CHECK_ALWAYS, {{"bytes", AS_BYTES}, {"root", AS_SIGNED}}},
    [CALL_TEAM_BROADCAST_FROM] = {"upl_team_broadcast_from", CHECK_ALWAYS, {{"bytes", AS_BYTES}, {"root", AS_SIGNED}}},
    [CALL_TEAM_GATHER]     = {"upl_team_gather", CHECK_ALWAYS, {{"bytes", AS_BYTES}, {"root", AS_SIGNED}}},
    [CALL_TEAM_GATHERV]    = {"upl_team_gatherv", CHECK_ALWAYS, {{"root", AS_SIGNED}}},
    [CALL_TEAM_SCATTER]    = {"upl_team_scatter", CHECK_ALWAYS, {{"bytes", AS_BYTES}, {"root", AS_SIGNED}}},
    [CALL_TEAM_SCATTERV]   = {"upl_team_scatterv", CHECK_ALWAYS, {{"root", AS_SIGNED}}},
    [CALL_TEAM_ALLGATHER]  = {"upl_team_allgather", CHECK_ALWAYS, {{"bytes", AS_BYTES}}},
    [CALL_TEAM_ALLGATHERV] = {"upl_team_allgatherv", CHECK_ALWAYS, {{"total bytes", AS_UNSIGNED}, {"sizes with the checksum", AS_HEX}}},
    [CALL_TEAM_ALLTOALL]   = {"upl_team_alltoall", CHECK_ALWAYS, {{"bytes", AS_BYTES}}},
    [CALL_TEAM_ALLTOALLV]  = {.name = "upl_team_alltoallv"},

    [CALL_ARRAY_BROADCAST]  = {"upl_array_broadcast", CHECK_ALWAYS, {BLOCKS}},
    [CALL_ARRAY_SCATTER]    = {"upl_array_scatter", CHECK_ALWAYS, {BLOCKS}},
    [CALL_ARRAY_GATHER]     = {"upl_array_gather", CHECK_ALWAYS, {BLOCKS}},
    [CALL_ARRAY_GATHER_ALL] = {"upl_array_gather_all", CHECK_ALWAYS, {BLOCKS}},
    [CALL_ARRAY_EXCHANGE]   = {"upl_array_exchange", CHECK_ALWAYS, {BLOCKS}},
    [CALL_ARRAY_PERMUTE]    = {"upl_array_permute", CHECK_ALWAYS, {BLOCKS, {"permutation", AS_POINTER}}},

    [CALL_ARRAY_REDUCE]        = {"upl_array_reduce", CHECK_ALWAYS, {ELEMENTS}},
    [CALL_ARRAY_REDUCE_ALL]    = {"upl_array_reduce_all", CHECK_ALWAYS, {ELEMENTS}},
    [CALL_ARRAY_PREFIX_REDUCE] = {"upl_array_prefix_reduce", CHECK_ALWAYS, {ELEMENTS}},

    [CALL_VALUE_REDUCE]        = {"bupc_allv_reduce", CHECK_ALWAYS, {{"reduction", AS_REDUCER}, {"root", AS_SIGNED}}},
    [CALL_VALUE_REDUCE_ALL]    = {"bupc_allv_reduce_all", CHECK_ALWAYS, {{"reduction", AS_REDUCER}}},
    [CALL_VALUE_PREFIX_REDUCE] = {"bupc_allv_prefix_reduce", CHECK_ALWAYS, {{"reduction", AS_REDUCER}}},

    [CALL_TEAM_REDUCE]       = {"upl_team_reduce", CHECK_ALWAYS, {OPERANDS, {"root", AS_SIGNED}}},
    [CALL_TEAM_ALLREDUCE]    = {"upl_team_allreduce", CHECK_ALWAYS, {OPERANDS}},
    [CALL_TEAM_SCAN]         = {"upl_team_scan", CHECK_ALWAYS, {OPERANDS}},
    [CALL_TEAM_EXSCAN]       = {"upl_team_exscan", CHECK_ALWAYS, {OPERANDS}},
    [CALL_TEAM_ALLREDUCE_NB] = {"upl_team_allreduce_nb", CHECK_ALWAYS, {OPERANDS}},
    [CALL_TEAM_BARRIER_NB]   = {.name = "upl_team_barrier_nb"},

    [CALL_MAILBOX_CREATE] = {"upl_mailbox_create", CHECK_AT_BARRIER,
                             {{"size", AS_UNSIGNED}, {"is_varying", AS_UNSIGNED}, {"alignment", AS_UNSIGNED},
                              {"reply_size", AS_UNSIGNED}, {"buffer_size", AS_UNSIGNED}}},
    [CALL_MAILBOX_QUIET]  = {"upl_mailbox_quiet", CHECK_ALWAYS, {{"mailbox", AS_HEX}}},
    [CALL_MAILBOX_FREE]   = {"upl_mailbox_free", CHECK_ALWAYS, {{"mailbox", AS_HEX}}},
};
/* clang-format on */

call_checking call_checking_of(call_kind kind)
{
    return calls[kind].checking;
}

collective_call call_of_face(const char *name, uint64_t hash)
{
    collective_call call = {CALL_OF_FACE, .arguments = {hash}};
    memcpy(&call.arguments[1], name, strnlen(name, FACE_NAME_SIZE - 1));
    return call;
}

const char *call_name(call_kind kind)
{
    return calls[kind].name;
}

const char *call_name_as_made(const collective_call *call)
{
    const char *carried = (const char *)&call->arguments[1];
    if (call->kind == CALL_OF_FACE && carried[FACE_NAME_SIZE - 1] == '\0')
        return carried;
    const char *routine = routine_name(call->routine);
    if (routine)
        return routine;
    return call_is_anonymous(call) ? "upl_barrier" : calls[call->kind].name;
}

static phrase value_phrase(argument_style style, const uint64_t *value, size_t element_size)
{
    static const char *const syncs[] = {"neither side", "entering", "leaving", "both sides"};
    switch (style) {
    case AS_BYTES: return phrase_of("%" PRIu64, *value / larger(element_size, 1));
    case AS_SIGNED: return phrase_of("%" PRId64, (int64_t)*value);
    case AS_HEX: return phrase_of("0x%" PRIx64, *value);
    case AS_TYPE: return type_phrase((upl_type)*value);
    case AS_OPS: return ops_phrase((upl_ops)*value);
    case AS_SYNC: return phrase_of("%s", syncs[*value % COUNT_OF(syncs)]);
    case AS_REDUCER: return reducer_phrase(*value);
    case AS_POINTER: {
        const phrase place = pointer_phrase((upl_ptr){value[0], (uint32_t)value[1], 0});
        return value[1] >> 32 ? phrase_of("%s, phase %" PRIu64, place.text, value[1] >> 32) : place;
    }
    default: return phrase_of("%" PRIu64, *value);
    }
}

/* All the arguments, or if there is an `other`, the first that differs from its. */
static phrase list_arguments(const collective_call *call, const collective_call *other)
{
    const parameter *each = calls[call->kind].parameters;
    phrase list = {""};
    for (int i = 0, last; i < CALL_ARGUMENTS && each->name; i = last + 1, each++) {
        last = i + (each->style == AS_POINTER);
        if (other && call->arguments[i] == other->arguments[i] &&
            call->arguments[last] == other->arguments[last])
            continue;
        const char *name = face_parameter(routine_name(call->routine), each->name);
        if (*name || other)
            list =
                phrase_of("%s%s%s %s", list.text, *list.text ? ", " : "", *name ? name : each->name,
                          value_phrase(each->style, &call->arguments[i], call->element_size).text);
        if (other)
            break;
    }
    return list;
}

phrase call_difference(const collective_call *call, const collective_call *other)
{
    return list_arguments(call, other);
}

/* Two pointers would crowd the rest out of a message. A routine's own arguments may be unknown. */
phrase call_phrase(const collective_call *call)
{
    if (calls[call->kind].parameters[2].style == AS_POINTER ||
        (routine_name(call->routine) && call->element_size == 0))
        return phrase_of("%s", call_name_as_made(call));
    return phrase_of("%s(%s)", call_name_as_made(call),
                     call_is_anonymous(call) ? "" : list_arguments(call, NULL).text);
}
