/* Declarators. They read from the name outwards, but build their type from the specifiers inwards,
 * so each is first read into a list of steps. */
#include "parse/parser.h"

typedef struct derivation {
    type_kind kind; /* pointer, array or function */
    const token *at;
    qualifiers qualifiers;
    const token *inner, *inner_end; /* the declarator that a pointer applies to */
    node *length;
    bool has_any_length; /* [*] */
    type function;       /* all but its result */
    symbol *scope;
    struct derivation *next; /* nearer the name */
} derivation;

static derivation *parse_derivations(declarator *facts, derivation *nearer);

static void parse_array(derivation *step)
{
    step->kind = TYPE_ARRAY;
    while (accept(KEYWORD_STATIC) || parse_qualifier(&step->qualifiers) || starts_attribute())
        parse_attributes();
    if (step->qualifiers.upc_word)
        error_at(step->qualifiers.upc_word, "a parameter cannot be shared");
    step->has_any_length = parser.at[1].kind == ']' && accept('*');
    if (!peek(']'))
        typing_use(step->length = parse_assignment());
    expect(']');
}

static node *parse_one_declaration(declaration_place place)
{
    mark start = begin();
    specifiers base = parse_specifiers(place);
    if (parser.at == start.first)
        fail_expecting("a type");
    mark from = begin();
    node *declared = parse_declarator(&base, place);
    if (declared->declarator->name)
        declare(declared);
    finish(declared, from);
    node *whole = node_make(NODE_DECLARATION, start.first);
    whole->type = declared->type;
    whole->left = declared;
    return finish(whole, start);
}

node *parse_type_name(void)
{
    return parse_one_declaration(IN_TYPE_NAME);
}

static void parse_parameters(derivation *step)
{
    const parameter **last = &step->function.parameters;
    step->function.has_prototype = true;
    do {
        if ((step->function.is_variadic = accept(TOKEN_ELLIPSIS)))
            break;
        const node *declared = parse_one_declaration(IN_PARAMETERS)->left;
        if (declared->type->kind == TYPE_VOID)
            continue;
        parameter *added = NEW(parameter, declared->type, .symbol = declared->symbol);
        *last = added;
        last = &added->next;
    } while (accept(','));
}

static void parse_function(derivation *step)
{
    step->kind = step->function.kind = TYPE_FUNCTION;
    scope_open();
    if (peek(TOKEN_NAME) && !starts_type_name(parser.at) &&
        (parser.at[1].kind == ',' || parser.at[1].kind == ')')) {
        do {
            const token *called = expect(TOKEN_NAME);
            scope_declare(
                (symbol){SYMBOL_OBJECT, called->name, type_basic(TYPE_INT), .place = NULL});
        } while (accept(','));
    } else if (!peek(')')) {
        parse_parameters(step);
    }
    expect(')');
    step->scope = scope_close();
}

/* Where the name may be left out, a parenthesis can also open a list of parameters. */
static bool starts_nested_declarator(const declarator *facts)
{
    if (!peek('('))
        return false;
    if (facts->place != IN_PARAMETERS && facts->place != IN_TYPE_NAME)
        return true;
    const token *open = parser.at++;
    while (accept(KEYWORD_ATTRIBUTE))
        skip_brackets();
    bool is_nested = !peek(')') && !peek(TOKEN_ELLIPSIS) && !starts_declaration();
    parser.at = open;
    return is_nested;
}

static derivation *parse_direct_declarator(declarator *facts, derivation *steps)
{
    if (starts_nested_declarator(facts)) {
        advance();
        steps = parse_derivations(facts, steps);
        expect(')');
    } else if (facts->place != IN_TYPE_NAME) {
        facts->name = accept(TOKEN_NAME);
    }
    while (peek('(') || (peek('[') && !starts_attribute())) {
        steps = NEW(derivation, .at = advance(), .next = steps);
        if (steps->at->kind == '[')
            parse_array(steps);
        else
            parse_function(steps);
    }
    return steps;
}

static derivation *parse_derivations(declarator *facts, derivation *nearer)
{
    derivation *steps;
    descend();
    parse_attributes();
    if (peek('*') || peek('^')) {
        steps = NEW(derivation, TYPE_POINTER, .at = advance());
        while (parse_qualifier(&steps->qualifiers) || starts_attribute())
            parse_attributes();
        steps->inner = parser.at;
        steps->next = parse_derivations(facts, nearer);
        steps->inner_end = parser.at;
    } else {
        steps = parse_direct_declarator(facts, nearer);
    }
    ascend();
    return steps;
}

static const type *point_at(const type *target, const token *place)
{
    if (target->block && target->block->kind == EXTENT_EVEN && !target->block->whole) {
        error_at(place, "the layout [*] cannot be used in a pointer's type");
        target = type_qualify(target, 0, extent_known(1));
    } else if (target->block && target->kind == TYPE_VOID) {
        error_at(place, "'shared void' cannot have a layout");
    }
    return type_pointer(target);
}

static const type *derive(const type *from, derivation *step, declarator *facts)
{
    facts->parameters = step->scope;
    if (step->kind == TYPE_ARRAY) {
        extent *length = step->has_any_length ? NEW(extent, .kind = EXTENT_VARIABLE) : NULL;
        return type_array(from, step->length ? extent_of_length(step->length, from) : length);
    }
    facts->is_derived = true;
    facts->own_const = step->qualifiers.const_word;
    if (step->kind == TYPE_FUNCTION) {
        if (type_is_shared(from))
            error_at(step->at, "a function's result cannot be shared");
        step->function.target = type_unqualified(from);
        return type_make(step->function);
    }
    const type *pointer = apply_qualifiers(point_at(from, step->at), &step->qualifiers);
    if (type_is_shared(from)) {
        facts->cut = pointer;
        facts->kept = step->inner;
        facts->kept_end = step->inner_end;
    }
    return pointer;
}

static void keep_only_name(declarator *facts)
{
    facts->kept = facts->name ? facts->name : facts->end;
    facts->kept_end = facts->name ? facts->name + 1 : facts->end;
}

static const type *adjust_parameter(const type *written, node *declared)
{
    if (written->kind == TYPE_FUNCTION)
        return type_pointer(written);
    if (written->kind != TYPE_ARRAY)
        return written;
    const type *pointer = point_at(written->target, declared->at);
    if (type_is_shared(written)) {
        declared->declarator->cut = pointer;
        keep_only_name(declared->declarator);
    }
    return pointer;
}

/* An assembler name and attributes. Returns whether they make a type that is not understood. */
static bool parse_trimmings(void)
{
    bool alters_type = parse_attributes();
    if (accept(KEYWORD_ASM))
        skip_brackets();
    return parse_attributes() || alters_type;
}

node *parse_declarator(const specifiers *base, declaration_place place)
{
    declarator *facts =
        NEW(declarator, place, base->storage, base->is_thread_local, .kept = parser.at);
    derivation *steps = parse_derivations(facts, NULL);
    facts->end = facts->kept_end = parser.at;
    node *declared = node_make(NODE_DECLARATOR, facts->name ? facts->name : base->first);
    declared->declarator = facts;

    const type *built = base->type;
    if (parse_trimmings())
        built = type_qualify(type_basic(TYPE_OPAQUE), built->qualifiers, built->block);
    for (; steps; steps = steps->next)
        built = bounded(derive(built, steps, facts));
    if (base->storage != KEYWORD_TYPEDEF)
        built = settle_even_layout(built, declared->at);
    declared->type = built;
    if (place == IN_PARAMETERS || place == IN_OLD_PARAMETERS)
        declared->type = adjust_parameter(built, declared);
    else if (node_declares_shared_object(declared))
        keep_only_name(facts);
    return declared;
}
