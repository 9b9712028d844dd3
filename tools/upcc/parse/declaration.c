/* Declarations and function definitions. */
#include "parse/declarator.h"
#include "parse/parser.h"

#include "syntax/attribute.h"
#include "syntax/describe.h"

#include <string.h>

/* Whichever says more. */
static const type *composite(const type *earlier, const type *later)
{
    bool says_less = later->kind == TYPE_ARRAY
                         ? !later->length
                         : later->kind == TYPE_FUNCTION && !later->has_prototype;
    return says_less && earlier->kind == later->kind ? earlier : later;
}

/* The declaration that `model` repeats, if any. */
static symbol *redeclared(const symbol *model)
{
    symbol *earlier = model->name->symbol;
    bool has_linkage = model->kind == SYMBOL_OBJECT &&
                       (model->storage == KEYWORD_EXTERN || model->type->kind == TYPE_FUNCTION);
    if (!earlier || !earlier->place || earlier->kind != model->kind)
        return NULL;
    return earlier->depth == scope_depth() || (has_linkage && earlier->depth == 0) ? earlier : NULL;
}

static const type *named_by(symbol *typedef_name, const type *plain)
{
    type *named = type_make(*plain);
    named->typedef_name = typedef_name;
    return named;
}

symbol *declare(node *declared)
{
    const declarator *facts = declared->declarator;
    symbol model = {facts->storage == KEYWORD_TYPEDEF ? SYMBOL_TYPEDEF : SYMBOL_OBJECT,
                    facts->name->name,
                    declared->type,
                    facts->name,
                    .storage = facts->storage,
                    .is_weak = facts->name->name->is_weak &&
                               (facts->place == IN_FILE || facts->storage == KEYWORD_EXTERN),
                    .alias.anchor = parser.anchor};
    symbol *earlier = redeclared(&model);
    if (!earlier) {
        symbol *fresh = scope_declare(model);
        if (model.kind == SYMBOL_TYPEDEF)
            fresh->type = named_by(fresh, model.type);
        return declared->symbol = fresh;
    }
    if ((earlier->type->mentions_shared || model.type->mentions_shared) &&
        type_compatible(earlier->type, model.type) == VERDICT_NO) {
        error_at(model.place, "conflicting types for '%s': '%s'", model.name->text,
                 describe(model.type));
        note_at(earlier->place, "it was declared here as '%s'", describe(earlier->type));
    }
    if (model.kind == SYMBOL_OBJECT)
        earlier->type = composite(earlier->type, model.type);
    else if (model.type->has_own_layout) /* a repeated typedef may add an alignment */
        earlier->type = named_by(earlier, model.type);
    return declared->symbol = earlier;
}

static void note_alignment(symbol *object, const node *value)
{
    if (!value || value->constancy != VALUE_KNOWN)
        object->alignment = -1;
    else if (object->alignment >= 0 && object->alignment < value->value)
        object->alignment = value->value;
}

static void note_promise(symbol *function, const token *word)
{
    function->is_pure |= attribute_is_among(word, "pure");
    function->is_const |= attribute_is_among(word, "const");
    function->never_returns |= attribute_is_among(word, "noreturn _Noreturn");
}

/* Those among a declarator's children, or among its specifiers. */
static void note_attributes(symbol *object, const node *parent)
{
    for (const node *child = parent->children; child; child = child->next) {
        attribute_role role = child->kind == NODE_ATTRIBUTE ? child->attribute->role : ROLE_NONE;
        object->is_weak |= role == ROLE_WEAK || role == ROLE_WEAK_ALIAS;
        object->is_alias |= role == ROLE_ALIAS || role == ROLE_WEAK_ALIAS;
        object->is_deprecated |= role == ROLE_DEPRECATED;
        if (child->kind == NODE_ATTRIBUTE
                ? !child->attribute->is_on_type
                : child->kind == NODE_KEPT && child->at->kind == KEYWORD_INLINE)
            note_promise(object, child->at);
        if (role == ROLE_ALIGNED ||
            (child->kind == NODE_KEPT && child->at->kind == KEYWORD_ALIGNAS))
            note_alignment(object, child->children);
        else if (child->kind == NODE_KEPT)
            note_attributes(object, child);
    }
}

/* Of `auto` or `__auto_type`. clang also takes `auto *p`, whose declarator only repeats a part of
 * the value's type. */
static const type *parse_inferred_value(node *declared, const specifiers *base)
{
    declarator *facts = declared->declarator;
    node *value = declared->left = parse_assignment();
    const type *inferred = typing_use(value);
    mark_lengths_captured(inferred);
    if (node_has_static_storage(declared) || base->constexpr_word) {
        typing_convert(value, inferred, BY_INITIALISER);
        value->is_initialiser = true;
    }
    inferred = type_qualify(inferred, declared->type->qualifiers % IS_SHARED, NULL);
    facts->is_inferred = true;
    if (type_is_pointer_to_shared(inferred)) {
        facts->cut = inferred;
        keep_only_name(facts);
    }
    return inferred;
}

static void make_constant(const node *declared, const token *keyword)
{
    symbol *object = declared->symbol;
    if (type_is_shared(object->type))
        error_at(keyword, "a shared object cannot be constexpr; make it const");
    else if (declared->left->traits & NEEDS_JOB)
        error_at(declared->left->first, "a constexpr object cannot depend on a shared address, "
                                        "MYTHREAD or, without -T, THREADS");
    object->type = type_qualify(object->type, IS_CONST, NULL);
    object->constant = declared->left;
}

static void parse_initial_value(node *declared, const specifiers *base)
{
    symbol *object = declared->symbol;
    const type *complete = object->type;
    if (base->is_inferred)
        complete = parse_inferred_value(declared, base);
    else
        declared->left = parse_initialiser(&complete);
    if (object->kind == SYMBOL_OBJECT)
        declared->type = object->type = settle_even_layout(complete, declared->at);
    if (base->constexpr_word)
        make_constant(declared, base->constexpr_word);
    object->is_set_at_start |= node_has_static_storage(declared) && !type_is_shared(complete) &&
                               (declared->left->traits & NEEDS_JOB);
}

static void move_alias(alias *moved, const anchor *from, const anchor *to)
{
    if (moved->anchor == from)
        moved->anchor = to;
}

/* What a function's result is written with stays in use after the function, unlike its parameters.
 */
static void anchor_result(const node *function, const anchor *parameters)
{
    const anchor *later = NEW(anchor, .after = parser.at - 1);
    for (const type *part = function->type->target; part; part = part->target) {
        if (part->record && part->record->tag)
            move_alias(&part->record->tag->alias, parameters, later);
        if (part->block)
            move_alias(&part->block->alias, parameters, later);
        if (part->length)
            move_alias(&part->length->alias, parameters, later);
    }
}

/* Whether a const object that is named there may turn out to be set when the job starts. */
static bool may_name_late_const(const token *first, const token *end)
{
    for (const token *word = first; word < end && !first->file->is_system; word++) {
        const symbol *meaning = word->kind == TOKEN_NAME ? word->name->symbol : NULL;
        if (word->kind == KEYWORD_EXTERN ||
            (meaning && meaning->type->qualifiers & IS_CONST &&
             (meaning->is_set_at_start || meaning->storage == KEYWORD_EXTERN)))
            return true;
    }
    return false;
}

/* A body that cannot touch anything shared is skipped, not parsed. */
static void parse_body(const node *function)
{
    anchor *parameters = parser.anchor;
    const type *outer_result = parser.result;
    scope_reopen(function->declarator->parameters);
    while (!peek('{'))
        parse_declaration(IN_OLD_PARAMETERS);

    parameters->after = parser.at;
    bool is_nested = function->declarator->place != IN_FILE;
    if (!is_nested)
        skip_brackets();
    if (is_nested || unit.parses_everything || touches_upc(function->declarator->name, parser.at) ||
        function->type->mentions_shared || may_name_late_const(parameters->after, parser.at)) {
        parser.at = parameters->after;
        parser.result = function->type->target;
        parser.anchor = NULL;
        parse_block();
    } else {
        function->declarator->skipped_body = parameters->after;
    }
    parameters->until = parser.at;
    if (!is_nested)
        anchor_result(function, parameters);
    parser.result = outer_result;
    function->declarator->parameters = scope_close();
    for (const token *word = parameters->after; is_nested && word < parser.at; word++) {
        if (word->kind == TOKEN_NAME && word->name->symbol)
            word->name->symbol->has_escaped = true;
    }
    unit.defines_main |= strcmp(function->symbol->name->text, "main") == 0;
}

static bool starts_body(const node *declared)
{
    const declarator *facts = declared->declarator;
    if (declared->type->kind != TYPE_FUNCTION || facts->place > IN_BLOCK)
        return false;
    return peek('{') ||
           (facts->parameters && !declared->type->has_prototype && starts_declaration());
}

/* One that declares a pointer-to-shared is lowered as a declaration before its loop, unless a
 * #pragma needs the loop to stay as it is. */
static bool moves_before_loop(const specifiers *base, bool has_pointer)
{
    const token *keyword = base->first - 2;
    return has_pointer && (keyword->kind == KEYWORD_FOR || keyword->kind == KEYWORD_FORALL) &&
           !keyword->follows_directive;
}

/* Returns the function, if they turn out to define one. */
static node *parse_declarators(const specifiers *base, declaration_place place)
{
    bool has_pointer = false;
    for (bool more = !peek(';'); more; more = accept(',')) {
        mark from = begin();
        node *declared = parse_declarator(base, place);
        if (!declared->declarator->name)
            fail_expecting("an identifier");
        declare(declared);
        if (starts_body(declared)) {
            note_attributes(declared->symbol, finish(declared, from));
            note_attributes(declared->symbol, base->list);
            parse_body(declared);
            return declared;
        }
        if (accept('='))
            parse_initial_value(declared, base);
        note_attributes(declared->symbol, finish(declared, from));
        note_attributes(declared->symbol, base->list);
        has_pointer |= type_is_pointer_to_shared(declared->type);
    }
    if (place == IN_FOR && peek(')')) /* of an if or a switch */
        return NULL;
    const token *end = expect(';');
    if (place <= IN_BLOCK || (place == IN_FOR && moves_before_loop(base, has_pointer)))
        *parser.anchor = (anchor){end, place == IN_FILE ? NULL : scope_end(end)};
    return NULL;
}

node *parse_declaration(declaration_place place)
{
    mark start = begin();
    anchor *outer = parser.anchor;
    if (place != IN_OLD_PARAMETERS)
        parser.anchor = NEW(anchor, .after = NULL);
    descend();
    node *whole = node_make(NODE_DECLARATION, parser.at);
    specifiers base = parse_specifiers(place);
    for (const node *child = base.list->children; child; child = child->next) {
        if (child->kind == NODE_NAMING && child->type->record && child->type->record->tag)
            note_attributes(child->type->record->tag, child);
    }
    whole->right = parse_declarators(&base, place);
    if (whole->right)
        whole->right->symbol->definition = whole;
    ascend();
    parser.anchor = outer;
    return finish(whole, start);
}
