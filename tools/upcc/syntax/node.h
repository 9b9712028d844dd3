/* The typed syntax tree. A node is a range of tokens, and its children are the nodes within that
 * range, in order; the tokens between them belong to no child. So any node can be written out
 * without knowing its kind, and only UPC's own constructs need rules. */
#ifndef UPCC_NODE_H
#define UPCC_NODE_H

#include "syntax/type.h"

typedef enum node_kind {
    /* Expressions. */
    NODE_OTHER,   /* a literal, a builtin, or another that never needs rewriting itself */
    NODE_NAME,    /* `symbol`, or NULL if it is undeclared */
    NODE_THREADS, /* if `constancy` is KNOWN, it is a shared array's factor and stands for 1 */
    NODE_MYTHREAD,
    NODE_PARENTHESES, /* (left), or __extension__ left */
    NODE_CHOICE,      /* _Generic or __builtin_choose_expr, which chose `left` */
    NODE_INDEX,       /* left[right], whichever way round it was written */
    NODE_CALL,        /* left(...) */
    NODE_MEMBER,      /* left.member or left->member */
    NODE_PART,        /* __real__ left or __imag__ left */
    NODE_DEREFERENCE, /* *left */
    NODE_ADDRESS,     /* &left */
    NODE_UNARY,       /* + - ~ ! left */
    NODE_STEP,        /* ++ or --, before or after `left` */
    NODE_SIZE,        /* any sizeof, alignof or _Countof, of the expression or type name `left` */
    NODE_CAST,        /* (right)left */
    NODE_LITERAL,     /* (right){left} */
    NODE_BINARY,      /* left op right, the comma too */
    NODE_CONDITIONAL, /* condition ? left : right, where GNU C may omit `left` */
    NODE_ASSIGN,      /* left = right, or left op= right */
    NODE_SAME_TYPES,  /* __builtin_types_compatible_p(left, right) */

    /* Declarations. */
    NODE_DECLARATION, /* also a parameter, a line of members, a type name or a function definition
                       */
    NODE_SPECIFIERS,
    NODE_KEPT,       /* a specifier that is no part of the type, such as `static` */
    NODE_QUALIFIER,  /* restrict, or one of UPC's with its layout */
    NODE_NAMING,     /* a type specifier that declares or uses a name, so it must not be lost */
    NODE_TYPEOF,     /* of `left` */
    NODE_ATTRIBUTE,  /* one of a list */
    NODE_DECLARATOR, /* with its initialiser `left` */
    NODE_BRACES,     /* an initialiser list */

    /* Statements. `at` is the keyword, if there is one. */
    NODE_STATEMENT,
    NODE_LOOP, /* for or upc_forall */
    NODE_SYNC  /* upc_barrier and its like, with `left` */
} node_kind;

typedef enum constancy {
    VALUE_VARIES,
    VALUE_CONSTANT, /* but only the C compiler knows it */
    VALUE_KNOWN     /* an integer, or a null pointer */
} constancy;

/* What a node or any of its descendants does. */
typedef enum trait {
    HAS_UPC = 1 << 0,  /* may need checking or rewriting */
    HAS_READ = 1 << 1, /* reads an object */
    HAS_WRITE = 1 << 2,
    HAS_CALL = 1 << 3,
    HAS_FORALL = 1 << 4,
    NEEDS_JOB = 1 << 5, /* has no value until the job has started */

    /* These are the node's own. */
    STAYS_A_CALL = 1 << 12,  /* see lower/atomic.c */
    REGAINS_CONST = 1 << 13, /* see lower/statics.c */
    IS_HOISTED = 1 << 14,    /* these two: lower/definition.c */
    IS_HOST = 1 << 15
} trait;
typedef unsigned trait_set;

/* Why a value changes type. */
typedef enum conversion {
    BY_CAST,
    BY_ASSIGNMENT,
    BY_INITIALISER,
    BY_ARGUMENT,
    BY_RETURN,
    BY_OPERATOR,
    BY_TEST
} conversion;

typedef enum declaration_place {
    IN_FILE,
    IN_BLOCK,
    IN_FOR,
    IN_PARAMETERS,
    IN_OLD_PARAMETERS, /* between a K&R function's parentheses and its body */
    IN_RECORD,
    IN_TYPE_NAME
} declaration_place;

/* A pointer-to-shared becomes a struct, so what it points to is cut from the declaration:
 *
 *     shared [4] int (*const table[8])[2]   becomes   const __upc_ptr table[8]
 *
 * A shared object becomes a pointer-to-shared to its storage, so only its name is kept. */
typedef struct declarator {
    declaration_place place;
    token_kind storage;
    bool is_thread_local;
    const token *name;
    const type *cut; /* the pointer-to-shared nearest the name, or NULL */
    const token *kept, *kept_end;
    const token *end;          /* of the declarator proper, before any attribute or initialiser */
    bool is_derived;           /* it has more than array dimensions */
    const token *own_const;    /* then, the `const` of the object itself */
    extent *lengths;           /* the variable ones that are written in it */
    bool is_inferred;          /* its type is its initialiser's */
    symbol *parameters;        /* if it declares a function, the scope of its parameters */
    const token *skipped_body; /* if it defines one that has not been parsed, where that begins */
} declarator;

typedef struct loop {
    const node *start, *step, *affinity, *body; /* any but the body may be NULL */
    const token *third_semicolon;               /* of a upc_forall */
    const token *close;
} loop;

struct node {
    node_kind kind;
    trait_set traits;
    const token *first, *end;
    const token *at; /* the operator, or the best place for a message */
    node *children, *next;
    node *left, *right, *condition;
    const node *block_value; /* the expression that ends a statement expression */
    uint32_t height;

    const type *type;
    const type *converted; /* what its value becomes, if UPC has a part in that */
    conversion conversion;
    constancy constancy;
    int64_t value;
    bool is_lvalue;
    bool is_discarded;
    bool is_initialiser;  /* so that it may be written with braces */
    bool opens_aggregate; /* braces before it were omitted, so its own would be taken for those */

    const struct rewrite *rewrites; /* the optimiser's: see syntax/rewrite.h */
    symbol *symbol;
    union {
        const member *member;
        declarator *declarator;
        const loop *loop;
        struct attribute *attribute;
        const struct contents *contents; /* of the outermost NODE_BRACES */
    };
};

/* Looks through parentheses and choices. */
const node *node_bare(const node *expression);

/* Whether it is an lvalue that is read when it is used as a value, as an array is not. */
bool node_is_read(const node *expression);

/* Whether it is a constexpr object, or a member of one. */
bool node_is_constexpr(const node *expression);

/* Whether it needs where its operand is, and not its value: & and . do. */
bool node_takes_place(const node *operation);

bool node_is_shared_lvalue(const node *expression);
bool node_is_strict(const node *lvalue); /* that is shared */
bool node_is_null_constant(const node *expression);
bool node_is_bit_field(const node *expression);

/* The record that a member belongs to. */
const type *node_record_of(const node *access);

/* Whether its value is a pointer-to-shared, once an array has decayed. */
bool node_yields_pointer_to_shared(const node *expression);

/* A while or do statement, other than do ... while (0). */
bool node_is_while(const node *statement);

/* The parts of a loop of any of the four kinds. Its condition may be NULL. */
loop loop_parts(const node *statement);
const node *loop_condition(const node *statement);

/* An if or a switch whose first child is a declaration, as C2y allows. */
bool node_is_declaring_selection(const node *statement);

/* For a NODE_DECLARATOR. */
bool node_declares_shared_object(const node *declared);
bool node_has_static_storage(const node *declared);

#endif
