/* What the lowering's files share. Each `emit` function appends to the generated C. Nothing in the
 * tree is changed by emitting it, so a node can be emitted more than once, in different ways. */
#ifndef UPCC_EMIT_H
#define UPCC_EMIT_H

#include "lower/declaration.h"
#include "lower/initialiser.h"
#include "lower/pieces.h"
#include "lower/rewrite.h"
#include "lower/statement.h"
#include "lower/statics.h"
#include "lower/target.h"
#include "lower/temporary.h"
#include "lower/type.h"
#include "source/arena.h"
#include "source/diagnose.h"
#include "syntax/symbol.h"
#include "syntax/unit.h"

#include <stdarg.h>

typedef struct lowering_state {
    generated code;
    piece_list *out;
    const token *place; /* of the node being emitted */
    int names;          /* made so far */
    size_t budget;      /* of pieces */
    bool is_unevaluated;
    bool is_blanking;     /* an initialiser's values that need the job are emitted as zeros */
    int suppressions;     /* how many suppress_warnings calls are open */
    int own_suppressions; /* how many were, once the innermost temporaries had made theirs */
    const function_target *target; /* of the function being emitted, or NULL */
    bool is_in_fixed_nest;         /* a #pragma needs the loops here to stay as they are */
    const version *version;        /* whose rewrites hold */
} lowering_state;

extern lowering_state lowering;

/* emit.c */

/* Appends `format`, in which each of these takes an argument:
 *
 *     $s  const char *     the text
 *     $d  int64_t          the number
 *     $w  const token *    the word
 *     $v  const node *     its value, converted
 *     $a  const node *     the address of this shared lvalue
 *     $t  const type *     its C type, with no qualifiers
 *     $e  const type *     the size of its elements
 *     $c  const type *     how many elements it has, with a dynamic THREADS as 1
 *     $b  const type *     its block size
 */
void emit(const char *format, ...);
void emit_from_list(const char *format, va_list arguments);

void emit_tokens(const token *first, const token *end);
void emit_gap(const token *before);
void emit_place(const token *place);
void emit_piece(piece model); /* a copy */
void emit_pieces(const piece_list *detached);
void emit_for_target(piece_list function, const function_target *own);

/* Between true and false, the back end gives no warnings. They nest. */
void suppress_warnings(bool begins);

/* The part of `parent` between two tokens, with the children there lowered. */
void emit_span(const node *parent, const token *first, const token *end);

/* A new identifier. */
const char *fresh_name(const char *stem);

/* Until the previous list is put back in `lowering.out`, text goes after `word`. Returns that list.
 */
piece_list *insert_after(const token *word);

/* Whether the budget allows more. Constants that name one another can grow without bound. */
bool emit_has_budget(void);

/* lower.c */

void emit_node(const node *any);

/* expression.c */

void emit_value(const node *expression);
void emit_unconverted(const node *expression);

/* The operand of sizeof or typeof, as an expression or a type name of the right C type. */
void emit_operand(const node *whole);

/* pointer.c */

/* A pointer or an offset: an expression, or else a name or a number of the translator's. */
typedef struct operand {
    const node *expression;
    const char *text;
} operand;

void emit_sum(const type *target, operand pointer, operand offset, bool subtracts);

/* An element a[i][j] as its root, a, and the number of elements from there. */
const node *subscripted_root(const node *element);
void emit_subscripts(const node *element);

void emit_conversion(const node *value);
void emit_pointer_binary(const node *operation);
void emit_pointer_update(const node *update);
void emit_pointer_fallback(const node *conditional);

bool update_yields_old(const node *update);

/* The two halves of ++, --, += or -= on a pointer, as operands of a comma expression: finding how
 * far it moves, and moving it. The second returns the variable that has the result. */
operand emit_distance(temporaries *within, const node *update);
const char *emit_step(temporaries *within, const node *update, operand pointer, operand distance);

/* access.c */

void emit_address(const node *lvalue);
void emit_record_address(const node *access);     /* of the record that a member belongs to */
const char *accessor_for(const type *object);     /* the suffix of its functions, or NULL */
const char *relaxed_order_of(const node *lvalue); /* which tells a static object's zone */
const char *order_of(const node *lvalue);
void emit_load(const node *lvalue);
void emit_shared_update(const node *update);

/* A plain lvalue of the same type, for sizeof. */
void emit_unevaluated(const node *lvalue);

/* The `s` of `s.a.b`. */
const node *outermost_object(const node *lvalue);

/* Emits an assignment of a whole struct to or from shared memory, if this is one. */
bool emit_record_copy(const node *assignment);

/* copy.c */

/* Whether it is an element of a shared vector. Its type does not say so. */
bool is_shared_lane(const node *lvalue);

/* An update's operator, and its right operand if it has one. */
void emit_operator(const node *update);

/* assembly.c */

/* Emits an asm statement that has shared outputs, if this is one. */
bool emit_assembly(const node *statement);

/* bit_field.c */

void emit_bit_field_load(const node *lvalue);
void emit_bit_field_update(const node *update);

/* atomic.c */

/* Decides which of its atomics are too many to be inline. */
void limit_inline_atomics(node *external);

/* Emits a call of an atomic operation that can be inline, if this is one. */
bool emit_atomic(const node *call);

#endif
