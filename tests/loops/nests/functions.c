/* The functions of a case, and their variables. Each numbers its names from 0, so a callee's are
 * its caller's too, with other meanings. */
#include "loops/nests/nest.h"

#include <string.h>

const char *local_name(const char *stem)
{
    return text("%s%d", stem, nest.function->names++);
}

const char *global_name(const char *stem)
{
    return text("%s%d@", stem, nest.names++);
}

const char *declarator(const char *type, const char *name)
{
    const char *place = strchr(type, '#');
    return text("%.*s%s%s", (int)(place - type), type, name, place + 1);
}

const char *new_local(const char *type, const char *value)
{
    const char *name = local_name("v");
    append(&nest.function->locals, "%s = %s;\n", declarator(type, name), value);
    return name;
}

static const char *add_parameter(const char *type, const char *stem, const char *argument)
{
    function *self = nest.function;
    const char *name = local_name(stem), *comma = *self->parameters ? ", " : "";
    append(&self->parameters, "%s%s", comma, declarator(type, name));
    append(&self->arguments, "%s%s", comma, argument);
    return name;
}

static const char *new_parameter(const char *type, const char *value)
{
    function *self = nest.function;
    if (self->caller->caller) {
        nest.function = self->caller;
        value = new_variable(type, value);
        nest.function = self;
    }
    const char *pointer = strstr(type, " *#");
    if (pointer && chance(25))
        type = text("%.*s #[]", (int)(pointer - type), type);
    return add_parameter(type, "v", value);
}

static const char *new_global(const char *type, const char *value)
{
    const char *name = global_name("v"), *lvalue = name;
    if (chance(50)) {
        append(&nest.globals, "static %s;\n", declarator(type, name));
    } else {
        append(&nest.globals, "struct { char tag; %s; } %s[1];\n", declarator(type, "member"),
               name);
        lvalue = text("%s->member", name);
    }
    append(&nest.setup, "%s = %s;\n", lvalue, value);
    return lvalue;
}

/* It keeps its value, which uses only global names. */
const char *new_variable(const char *type, const char *value)
{
    if (chance(20))
        return new_global(type, value);
    return nest.function->is_closed || chance(45) ? new_local(type, value)
                                                  : new_parameter(type, value);
}

/* Returns an expression for the function. */
static const char *define_as(const char *name, const char *result, const char *parameters,
                             const char *body)
{
    static const char *const usual[] = {"static", "static inline", "static inline", "extern",
                                        "static OPAQUE"};
    const char *storage = wants(OBSTACLES, 25) ? "__attribute__((weak))" : ANY_OF(usual);
    const char *head =
        text("%s %s %s(%s)", storage, result, name, *parameters ? parameters : "void");
    const char *definition = text("%s\n{\n%s\n}\n", head, body);
    if (chance(25)) {
        append(&nest.early_functions, "%s;\n", head);
        append(&nest.late_functions, "%s", definition);
    } else {
        append(&nest.early_functions, "%s", definition);
    }
    if (!wants(OBSTACLES, 25))
        return name;
    append(&nest.early_functions, "static __typeof__(%s) *volatile to_%s = %s;\n", name, name,
           name);
    return text("to_%s", name);
}

/* In `body`, # stands for the function's name. */
const char *define(const char *result, const char *parameters, const char *body)
{
    const char *name = global_name("f");
    return define_as(name, result, parameters, strchr(body, '#') ? declarator(body, name) : body);
}

/* Takes the innermost counters as parameters. */
static void enter(function *callee)
{
    scope outer = nest.scope;
    *callee = (function){global_name("f"), "", "", "", "", .caller = nest.function};
    callee->is_closed = outer.counter_count > 0 && chance(30);
    nest.function = callee;
    nest.scope.counter_count = 0;
    nest.scope.jumps = MAY_RETURN;
    if (outer.own.text)
        nest.scope.own.text = add_parameter("int #", "i", outer.own.text);
    for (int i = outer.counter_count > 2 ? outer.counter_count - 2 : 0; i < outer.counter_count;
         i++) {
        term counter = outer.counters[i];
        counter.text = counter.text == outer.own.text
                           ? nest.scope.own.text
                           : add_parameter(chance(80) ? "int #" : "long #", "i", counter.text);
        add_counter(counter);
    }
}

/* The caller gives the name of an array that only its callee uses to a variable of its own. */
static const char *hiding(array *hidden, const char *call)
{
    hidden->is_reserved = true;
    append(&nest.function->locals, "int %s = 0;\n", hidden->name);
    return text("(%s + %s)", call, hidden->name);
}

static const char *outline(const char *result, const char *(*make)(void), bool is_statement)
{
    scope outer = nest.scope;
    int first_array = nest.array_count;
    function callee;
    enter(&callee);
    const char *made = make();
    const char *body = is_statement
                           ? text("unsigned long sum = 0;\n%s%s\n%s%sreturn sum;", callee.locals,
                                  made, strstr(made, "goto done") ? "done:\n" : "", callee.results)
                           : text("%sreturn %s;", callee.locals, made);
    nest.function = callee.caller;
    nest.scope = outer;
    const char *call =
        text("%s(%s)", define_as(callee.name, result, callee.parameters, body), callee.arguments);
    array *first = &nest.arrays[first_array];
    bool may_hide = callee.is_closed && nest.array_count > first_array && !first->is_reserved;
    return may_hide ? hiding(first, call) : call;
}

/* These return a call of a new function that holds what `make` writes. That of a statement gives
 * the function's own `sum`, and that of a value an int. */

const char *outline_statement(const char *(*make)(void))
{
    return outline("unsigned long", make, true);
}

const char *outline_value(const char *(*make)(void))
{
    return outline("int", make, false);
}
