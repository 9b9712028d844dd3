/* Attributes, as far as they change a type or depend on one that the lowering changes. */
#ifndef UPCC_SYNTAX_ATTRIBUTE_H
#define UPCC_SYNTAX_ATTRIBUTE_H

#include "syntax/node.h"

typedef enum attribute_role {
    ROLE_NONE,

    /* These change a type. */
    ROLE_MODE,
    ROLE_VECTOR_BYTES,
    ROLE_VECTOR_LANES,
    ROLE_ALIGNED,
    ROLE_MAY_ALIAS,
    ROLE_PACKED,
    ROLE_STORAGE_ORDER,
    ROLE_CONVENTION, /* of calls */

    /* These suit only what is still a function, or a C pointer, once it is lowered. */
    ROLE_FUNCTION,
    ROLE_POINTER,
    ROLE_RESULT,    /* of a function that returns a pointer */
    ROLE_PARAMETER, /* its first number is a pointer parameter's position */
    ROLE_NONNULL,   /* all its numbers are */

    ROLE_CLEANUP,
    ROLE_ALIAS,
    ROLE_WEAK,
    ROLE_WEAK_ALIAS,
    ROLE_DEPRECATED
} attribute_role;

/* Of a NODE_ATTRIBUTE, whose children are those of its arguments that were parsed. */
typedef struct attribute {
    attribute_role role;
    bool is_standard; /* written in [[ ]] */
    bool is_on_type;  /* it belongs to one step of a type, not to what is declared */
    const node *whole;
    const anchor *anchor;
    struct attribute *next; /* in the same place */
} attribute;

/* Whether `list` has the word, with or without underscores around it. */
bool attribute_is_among(const token *word, const char *list);

attribute_role attribute_role_of(const token *called);

/* The type as `applied` makes it. One that only the C compiler can make has a `spelling`: a
 * NODE_ATTRIBUTE whose own type is what it was applied to. */
const type *attribute_apply(const attribute *applied, const type *to);

/* For a scalar_storage_order. */
bool attribute_is_big_endian(const attribute *order);

/* Whether the lvalue is a number whose bytes lie in the opposite order to the target's. */
bool node_is_reversed(const node *lvalue);

/* NULL unless an attribute made it a vector. */
const type *vector_element(const type *any);

/* -1 if only the C compiler knows. */
int64_t vector_lanes(const type *vector);

/* Of the attribute that made it. */
attribute_role vector_role(const type *vector);

#endif
