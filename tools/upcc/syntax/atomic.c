#include "syntax/atomic.h"

#include "base/numbers.h"
#include "source/names.h"
#include "syntax/attribute.h"
#include "syntax/symbol.h"
#include "syntax/unit.h"

#include <string.h>

static bool is_redeclared(const symbol *function)
{
    for (const node *outer = unit.declarations; outer; outer = outer->next) {
        for (const node *part = outer->children ? outer->children->children : NULL; part;
             part = part->next) {
            if (part->kind == NODE_DECLARATOR && part->symbol == function &&
                part->declarator->name != function->place)
                return true;
        }
    }
    return false;
}

/* A program may have its own function of the same name. Only <upc_atomic.h> may call a parameter
 * __domain, and a definition would be a second declaration. */
static bool is_from_library(const symbol *function)
{
    const parameter *first = function->type->parameters;
    return first && first->symbol && strcmp(first->symbol->name->text, "__domain") == 0 &&
           !is_redeclared(function);
}

/* What follows "upc_atomic_" in the name of one of the library's operations; otherwise NULL. */
static const char *form_of(const node *callee)
{
    static const char *const names[] = {"upc_atomic_relaxed", "upc_atomic_strict",
                                        "upc_atomic_relaxed_nb", "upc_atomic_relaxed_nbi"};
    for (size_t i = 0; callee->kind == NODE_NAME && callee->symbol && i < COUNT_OF(names); i++) {
        if (strcmp(callee->symbol->name->text, names[i]) == 0 && is_from_library(callee->symbol))
            return names[i] + strlen("upc_atomic_");
    }
    return NULL;
}

bool atomic_call_of(const node *call, atomic_call *found)
{
    const node *next = call->left->next;
    int count = 0;
    found->form = form_of(node_bare(call->left));
    for (; next && count < ATOMIC_ARGUMENTS; next = next->next)
        found->arguments[count++] = next;
    return found->form && count == ATOMIC_ARGUMENTS && !next;
}

bool atomic_call_blocks(const atomic_call *call)
{
    return !strstr(call->form, "_nb");
}

static bool is_word(const type *number)
{
    return (number->kind >= TYPE_CHAR && number->kind <= TYPE_ULLONG) ||
           number->kind == TYPE_FLOAT || number->kind == TYPE_DOUBLE;
}

const type *atomic_guess_type(const atomic_call *call)
{
    static const atomic_argument pointers[] = {ATOMIC_TARGET, ATOMIC_FETCHED, ATOMIC_FIRST_OPERAND,
                                               ATOMIC_SECOND_OPERAND};
    const type *guess = NULL;
    for (size_t i = 0; i < COUNT_OF(pointers); i++) {
        const type *pointer = type_decayed(call->arguments[pointers[i]]->type);
        const type *number = pointer->kind == TYPE_POINTER ? type_element(pointer->target) : NULL;
        if (!number || !is_word(number))
            continue;
        if (!guess || guess->kind == TYPE_CHAR)
            guess = number;
        else if (number->kind != TYPE_CHAR && type_size(number) != type_size(guess))
            return NULL;
    }
    return guess;
}

static bool changes_relaxed_number(const node *update)
{
    if ((update->kind != NODE_ASSIGN && update->kind != NODE_STEP) || !update->is_discarded)
        return false;
    const node *target = update->left;
    return node_is_shared_lvalue(target) && !node_is_strict(target) &&
           !(target->type->qualifiers & (IS_VOLATILE | IS_ATOMIC | IS_CONST)) &&
           !node_is_bit_field(target) && !node_is_reversed(target);
}

bool node_is_word_assignment(const node *update)
{
    return changes_relaxed_number(update) && update->at->kind == '=' &&
           (is_word(update->left->type) || update->left->type->kind == TYPE_BOOL);
}

/* The owner has its own rounding mode and exception flags, and no excess precision. A file that
 * has <fenv.h> may care about the first two. */
static bool has_default_reals(void)
{
    return !unit.optimising.has_special_reals && !unit.language.lacks_vectors &&
           !name_of("fesetround")->symbol;
}

/* For integers, each of these operators commutes with reducing modulo a power of two. For real
 * numbers, C itself converts the operand to the target's type unless it is of a wider one. */
bool node_is_owners_update(const node *update)
{
    if (!changes_relaxed_number(update) || !is_word(update->left->type))
        return false;
    const type *of = update->left->type;
    const type *operand = update->kind == NODE_STEP ? of : update->right->type;
    const char sign = *update->at->text;
    if (type_is_integer(of))
        return type_is_integer(operand) &&
               strchr(unit.optimising.checks_overflow ? "&|^" : "+-*&|^", sign);
    return (type_is_integer(operand) || (is_word(operand) && operand->kind <= of->kind)) &&
           strchr("+-*", sign) && has_default_reals();
}
