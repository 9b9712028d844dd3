/* Typed expression trees. They have no effects, and every conversion is explicit. Equal trees are
 * one object, so their addresses compare them. A tree that would grow too large is unknown instead,
 * which bounds every walk; but an address always keeps the pointer that it is worked out from.
 *
 * A private pointer is a SCALAR_U64, its address. */
#ifndef UPCC_ANALYSE_EXPR_H
#define UPCC_ANALYSE_EXPR_H

#include "syntax/node.h"

/* Each signed integer comes before its unsigned twin. */
typedef enum scalar {
    SCALAR_NONE, /* any other type; such a value is unknown */
    SCALAR_BOOL,
    SCALAR_I8,
    SCALAR_U8,
    SCALAR_I16,
    SCALAR_U16,
    SCALAR_I32,
    SCALAR_U32,
    SCALAR_I64,
    SCALAR_U64,
    SCALAR_I128,
    SCALAR_U128,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_GLOBAL /* a pointer-to-shared */
} scalar;

/* a, b, c and d are the operands. */
typedef enum expr_kind {
    EXPR_UNKNOWN,  /* equal to no other */
    EXPR_CONSTANT, /* `number`, extended to 64 bits as its type is; or a null pointer */

    /* Constants that only the C compiler, or the running program, knows. */
    EXPR_SOURCE, /* the value of `source` */
    EXPR_OFFSET, /* of the member that `source` selects */
    EXPR_SIZE,   /* these three: of the type `of`, as in syntax/rewrite.h */
    EXPR_COUNT,
    EXPR_BLOCK,
    EXPR_THREADS,
    EXPR_MYTHREAD,
    EXPR_NESTED, /* whether the nest is within the body of a upc_forall */

    EXPR_VARIABLE,
    EXPR_OBJECT, /* the address of `object` */

    EXPR_CONVERT,
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_REMAINDER,
    EXPR_AND,
    EXPR_OR,
    EXPR_XOR,
    EXPR_SHIFT_LEFT,
    EXPR_SHIFT_RIGHT,
    EXPR_LESS, /* these four give a SCALAR_BOOL */
    EXPR_AT_MOST,
    EXPR_EQUAL,
    EXPR_UNEQUAL,
    EXPR_SELECT, /* a ? b : c */

    /* For elements of size c, in blocks of d. A private pointer's block is 0. */
    EXPR_ELEMENT,    /* the pointer a + b */
    EXPR_DIFFERENCE, /* the pointers' a - b */
    EXPR_MEMBER,     /* b bytes after a, with phase 0 */

    EXPR_INTRINSIC, /* a call of `name`, from the prelude or a builtin, which cannot fail */
    EXPR_CALL,      /* of `object`, a function that reads only its arguments */

    /* Only in the values of an evolution. */
    EXPR_LOAD,      /* `load`, from the address a */
    EXPR_ITERATION, /* the number of `loop`'s iteration, from 0 */
    EXPR_INDUCTION, /* an inner loop's `induction` variable, a + b * c, where c is its iteration */
    EXPR_BOUNDED    /* some number from 0 to `number`, equal to no other */
} expr_kind;

enum { MOST_OPERANDS = 4 };

typedef struct expr {
    expr_kind kind;
    scalar type;
    uint64_t number;
    union {
        const node *source;
        const type *of;
        struct variable *variable;
        const symbol *object;
        const char *name;
        struct load *load;
        const struct loop_ir *loop;
        const struct induction *induction;
        uintptr_t identity; /* whichever of those */
    };
    const struct expr *operands[MOST_OPERANDS]; /* NULL after the last */

    unsigned serial;         /* in order of making, so that sorting by it is repeatable */
    unsigned size;           /* of the tree */
    const struct expr *next; /* in its hash chain */
} expr;

/* Forgets all trees, for a new file. */
void exprs_start(void);

scalar scalar_of(const type *value);
int scalar_bits(scalar integer);
const char *scalar_name(scalar any); /* in C */

static inline bool scalar_is_integer(scalar any)
{
    return any >= SCALAR_BOOL && any <= SCALAR_U128;
}

static inline bool scalar_is_signed(scalar integer)
{
    return (integer - SCALAR_I8) % 2 == 0;
}

static inline bool scalar_is_real(scalar any)
{
    return any == SCALAR_FLOAT || any == SCALAR_DOUBLE;
}

/* The tree that equals `model`, simplified. The rest of these are its usual cases. */
const expr *expr_make(expr model);

const expr *expr_unknown(scalar of);
const expr *expr_constant(scalar of, uint64_t number);
const expr *expr_word(uint64_t number); /* a SCALAR_U64 */
const expr *expr_threads(void);
const expr *expr_variable(struct variable *any, scalar of);
const expr *expr_convert(scalar to, const expr *a);
const expr *expr_binary(expr_kind kind, const expr *a,
                        const expr *b); /* of one type, but a shift */
const expr *expr_select(const expr *condition, const expr *a, const expr *b);
const expr *expr_not(const expr *condition);
const expr *expr_least(const expr *a, const expr *b);
const expr *expr_is_negative(const expr *word); /* as a SCALAR_I64 */

/* The same operation on other operands. */
const expr *expr_with(const expr *model, const expr *const operands[MOST_OPERANDS]);

static inline bool expr_is(const expr *any, uint64_t number)
{
    return any->kind == EXPR_CONSTANT && any->number == number;
}

static inline bool expr_is_intrinsic(const expr *any, const char *called)
{
    return any->kind == EXPR_INTRINSIC && any->name == called;
}

/* The first part of a tree, from the top, that passes the test; or NULL. */
typedef bool expr_test(const expr *part, const void *context);
const expr *expr_find(const expr *tree, expr_test *test, const void *context);

/* The prelude's functions that the analysis knows. */
extern const char intrinsic_rank[];

#endif
