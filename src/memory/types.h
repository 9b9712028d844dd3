/* The types and operations, for code that meets them at run time. */
#ifndef MEMORY_TYPES_H
#define MEMORY_TYPES_H

#include "base/phrase.h"

#include <upland/types.h>

typedef struct type_facts {
    const char *name;
    size_t size;
    upl_impl_kind kind;
    upl_ops ops; /* that it allows */
} type_facts;

/* By any four bits. Where there is no such type, all is zero. */
enum { TYPE_TABLE_SIZE = 16 };
extern const type_facts type_table[TYPE_TABLE_SIZE];

/* NULL if there is no such type. */
const type_facts *type_find(upl_type type);

/* Fails unless the type is known and `ops` is a set, not empty, of operations that it allows. */
upl_status type_check_ops(const char *call, upl_type type, upl_ops ops);

typedef struct op_facts {
    const char *name; /* as in the enumeration */
    const char *verb; /* as in function names */
    int operands;
} op_facts;

/* NULL unless `op` is exactly one operation. */
const op_facts *op_find(upl_op op);

/* An operation's `operands`, with no call. */
static inline size_t operand_count(upl_op op)
{
    return op == UPL_CSWAP ? 2 : !(op & (UPL_GET | UPL_INC | UPL_DEC));
}

/* The unsigned type of that size, or 0. */
static inline upl_type word_type(size_t bytes)
{
    static const upl_type by_size[] = {[1] = UPL_U8, [2] = UPL_U16, [4] = UPL_U32, [8] = UPL_U64};
    return bytes <= sizeof(uint64_t) ? by_size[bytes] : (upl_type)0;
}

/* upl_impl_bits, with no call for a size that is not a constant. */
static inline uint64_t word_bits(const void *number, size_t size)
{
    switch (size) {
    case 1: return upl_impl_bits(number, 1);
    case 2: return upl_impl_bits(number, 2);
    case 4: return upl_impl_bits(number, 4);
    default: return upl_impl_bits(number, 8);
    }
}

phrase type_phrase(upl_type type);
phrase ops_phrase(upl_ops ops);
phrase pointer_phrase(upl_ptr pointer);

#endif
