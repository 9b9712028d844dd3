#include "terms.h"

#include "base/numbers.h"

#include <string.h>

#define BATCH_THEM "bulk transfers, or start many operations and then sync once."

/* clang-format off */
static const profile_terms all[] = {
    {"", "rank", "threads", "upl_init", "Use " BATCH_THEM, .get = "get", .cswap = "cswap"},
    {"UPC", "thread", "pthreads", "the start",
     "upcc --report-loops says why a loop does this, and what to change.\n"
     "    Otherwise use " BATCH_THEM,
     .types = {[UPL_I8] = "UPC_INT8", [UPL_U8] = "UPC_UINT8",
               [UPL_I16] = "UPC_INT16", [UPL_U16] = "UPC_UINT16",
               [UPL_I32] = "UPC_INT32", [UPL_U32] = "UPC_UINT32",
               [UPL_I64] = "UPC_INT64", [UPL_U64] = "UPC_UINT64",
               [UPL_FLOAT] = "UPC_FLOAT", [UPL_DOUBLE] = "UPC_DOUBLE", [UPL_PTR] = "UPC_PTS"},
     .get = "get", .cswap = "cswap"},
    {"OpenSHMEM", "PE", "threads", "shmem_init",
     "Get many elements at once, or start many _nbi operations and then call shmem_quiet once.",
     .has_fixed_domains = true, .types = {[UPL_U32] = "32-bit words", [UPL_U64] = "64-bit words"},
     .get = "fetch", .cswap = "compare_swap"},
};
/* clang-format on */

const profile_terms *terms_of(const char *face)
{
    const profile_terms *found = all + COUNT_OF(all) - 1;
    while (found > all && strcmp(found->face, face) != 0)
        found--;
    return found;
}

const char *terms_type(const profile_terms *terms, upl_type type)
{
    return terms->types[type] ? terms->types[type] : type_find(type)->name;
}

const char *terms_op(const profile_terms *terms, upl_op op)
{
    return op == UPL_GET ? terms->get : op == UPL_CSWAP ? terms->cswap : op_find(op)->verb;
}
