/* A call of upc_atomic_relaxed or upc_atomic_strict with a constant operation goes to the prelude's
 * __upc_atomic, with a guess at the domain's type. That is always legal: the guess and all else are
 * checked at run time, and a call that fails a check still reaches the library. */
#include "lower/say.h"

#include "base/numbers.h"

#include <string.h>

enum { DOMAIN, FETCHED, OPERATION, TARGET, FIRST_OPERAND, SECOND_OPERAND, ARGUMENTS };

static const char *const domain_types[TYPE_RECORD + 1] = {
    [TYPE_CHAR] = "i8",      [TYPE_SCHAR] = "i8",  [TYPE_UCHAR] = "u8",   [TYPE_SHORT] = "i16",
    [TYPE_USHORT] = "u16",   [TYPE_INT] = "i32",   [TYPE_UINT] = "u32",   [TYPE_LONG] = "i64",
    [TYPE_ULONG] = "u64",    [TYPE_LLONG] = "i64", [TYPE_ULLONG] = "u64", [TYPE_FLOAT] = "float",
    [TYPE_DOUBLE] = "double"};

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

/* NULL unless it is one of the library's two functions. */
static const char *order_of(const node *callee)
{
    if (callee->kind != NODE_NAME || !callee->symbol)
        return NULL;
    const char *called = callee->symbol->name->text;
    const char *order = strcmp(called, "upc_atomic_relaxed") == 0  ? "__upc_relaxed"
                        : strcmp(called, "upc_atomic_strict") == 0 ? "__upc_strict"
                                                                   : NULL;
    return order && is_from_library(callee->symbol) ? order : NULL;
}

/* Returns false if there are too few or too many, which is for the C compiler to report. */
static bool list_arguments(const node *call, const node *arguments[ARGUMENTS])
{
    const node *next = call->left->next;
    int count = 0;
    for (; next && count < ARGUMENTS; next = next->next)
        arguments[count++] = next;
    return count == ARGUMENTS && !next;
}

/* The first number that an argument points to, before its conversion; or NULL if there is none, or
 * if their sizes differ. A plain char gives way to any other, since it may stand for raw bytes. */
static const type *guess_type(const node *const arguments[ARGUMENTS])
{
    static const int pointers[] = {TARGET, FETCHED, FIRST_OPERAND, SECOND_OPERAND};
    const type *guess = NULL;
    for (size_t i = 0; i < COUNT_OF(pointers); i++) {
        const type *pointer = type_decayed(arguments[pointers[i]]->type);
        const type *number = pointer->kind == TYPE_POINTER ? type_element(pointer->target) : NULL;
        if (!number || !domain_types[number->kind])
            continue;
        if (!guess || guess->kind == TYPE_CHAR)
            guess = number;
        else if (number->kind != TYPE_CHAR && type_size(number) != type_size(guess))
            return NULL;
    }
    return guess;
}

bool say_atomic(const node *call)
{
    if (unit.optimising.is_off || lowering.is_unevaluated)
        return false;
    const node *callee = node_bare(call->left), *arguments[ARGUMENTS];
    const char *order = order_of(callee);
    if (!order || !list_arguments(call, arguments) ||
        arguments[OPERATION]->constancy == VALUE_VARIES)
        return false;
    const type *guess = guess_type(arguments);
    if (!guess)
        return false;

    /* The call's own arguments keep their places, for the C compiler's messages. */
    lowering.code.needs[PRELUDE_ATOMICS] = true;
    say("__upc_atomic");
    say_span(call, call->at, call->end - 1);
    say(", $w, $s, __upc_type_$s)", callee->at, order, domain_types[guess->kind]);
    return true;
}
