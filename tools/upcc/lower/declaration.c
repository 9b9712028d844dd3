/* Declarations. `declarator` in syntax/node.h says what is cut from each. Where the declarators of
 * one declaration come to need different specifiers, or something must go between them, it is
 * split into several. */
#include "lower/emit.h"

#include "syntax/describe.h"

static bool is_declarator(const node *child)
{
    return child && child->kind == NODE_DECLARATOR;
}

/* Whether other declarations can be put before it. */
static bool stands_alone(const node *declared)
{
    return declared->declarator->place <= IN_FOR;
}

static bool is_kept(const declarator *facts, const token *word)
{
    return word && word >= facts->kept && word < facts->kept_end;
}

/* The specifiers that a declarator needs */

typedef struct base {
    enum { BASE_WRITTEN, BASE_POINTER, BASE_WITHOUT_CONST, BASE_INFERRED } kind;
    qualifier_set qualifiers; /* of a pointer */
} base;

static base base_of(const node *declared)
{
    const declarator *facts = declared->declarator;
    if (node_declares_shared_object(declared))
        return (base){BASE_POINTER, 0};
    if (!facts->cut && facts->is_inferred && declared->symbol->is_set_at_start)
        return (base){BASE_INFERRED, 0};
    if (!facts->cut)
        return (base){symbol_loses_const(declared->symbol) && !facts->is_derived
                          ? BASE_WITHOUT_CONST
                          : BASE_WRITTEN,
                      0};
    qualifier_set kept = IS_VOLATILE | IS_ATOMIC;
    if (!symbol_loses_const(declared->symbol) || is_kept(facts, facts->own_const))
        kept |= IS_CONST;
    return (base){BASE_POINTER, facts->cut->qualifiers & kept};
}

bool replaces_specifiers(const node *declaration)
{
    return base_of(declaration->children->next).kind != BASE_WRITTEN || lost_typeof(declaration);
}

const node *local_name_in(const node *list)
{
    for (const node *child = list->children; child; child = child->next) {
        if (child->kind == NODE_TYPEOF ||
            (child->kind == NODE_NAMING && child->at->kind == TOKEN_NAME))
            return child;
    }
    return NULL;
}

/* Attributes */

static bool is_pointer_qualifier(const token *word)
{
    return word->kind == KEYWORD_RESTRICT ||
           (word->kind == KEYWORD_NULLABILITY && word->text[1] == 'N');
}

/* The tokens between two children, but for the qualifiers that a struct cannot have. */
static void emit_between(const node *parent, const token *first, const token *end)
{
    bool is_struct =
        parent->kind == NODE_SPECIFIERS && type_is_pointer_to_shared(type_element(parent->type));
    for (const token *word = first; is_struct && word < end; word++) {
        if (is_pointer_qualifier(word)) {
            emit_tokens(first, word);
            emit(" ");
            first = word + 1;
        }
    }
    emit_tokens(first, end);
}

/* gcc lets no tag be defined in the value of a C23 `auto`, and generated code defines some. */
static bool forbids_tags(const node *specifier, const node *declared)
{
    return specifier->kind == NODE_KEPT && specifier->at->kind == KEYWORD_AUTO &&
           declared->declarator->is_inferred && !unit.language.is_clang;
}

/* As emit_span, with what applies to `declared` made to suit it. */
static void emit_suited(const node *parent, const token *first, const token *end,
                        const node *declared)
{
    const token *at = first;
    for (const node *child = parent->children; child && child->first < end; child = child->next) {
        if (child->first < first || child->first == child->end ||
            child->at->kind == KEYWORD_RESTRICT)
            continue;
        emit_between(parent, at, child->first);
        if (child->first > first)
            emit_gap(child->first);
        if (child->kind == NODE_ATTRIBUTE)
            emit_attribute(child, declared);
        else if (child->kind == NODE_KEPT && child->children)
            emit_suited(child, child->first, child->end, declared);
        else if (forbids_tags(child, declared))
            emit(" __auto_type ");
        else if (child->traits & HAS_UPC)
            emit_node(child);
        else
            emit_tokens(child->first, child->end);
        at = child->end;
        if (at < end && !(child->next && child->next->first == at))
            emit_gap(at);
    }
    emit_between(parent, at, end);
    if (parent->at->kind == KEYWORD_ALIGNAS && parent->kind == NODE_KEPT &&
        (becomes_struct(declared) || type_holds_pointer_to_shared(declared->type)))
        emit(" _Alignas(__upc_ptr) ");
}

static void emit_bracketed(const node *applied, const node *declared)
{
    bool is_standard = applied->attribute->is_standard;
    emit(is_standard ? " [[" : " __attribute__((");
    emit_attribute(applied, declared);
    emit(is_standard ? "]] " : ")) ");
}

/* GNU C passes an attribute within a declarator on to what is declared, so it must outlive the cut.
 */
static bool is_moved(const node *child, const node *declared)
{
    const declarator *facts = declared->declarator;
    if (child->kind != NODE_ATTRIBUTE || child->attribute->is_standard ||
        child->first >= facts->kept || facts->place == IN_TYPE_NAME)
        return false;
    const token *next = child->end;
    while (next < facts->kept && next->kind != '*')
        next++;
    return !child->attribute->is_on_type || next == facts->kept;
}

/* Whether its specifiers will not do for a neighbour. */
static bool has_own_specifiers(const node *list, const node *declared)
{
    for (const node *child = declared->children; child; child = child->next) {
        if (is_moved(child, declared))
            return true;
    }
    for (const node *kept = list->children; kept; kept = kept->next) {
        if (kept->at->kind == KEYWORD_ALIGNAS && declared->type->mentions_shared)
            return true;
        for (const node *child = kept->children; child; child = child->next) {
            if (kept->kind == NODE_KEPT && child->kind == NODE_ATTRIBUTE &&
                attribute_changes(child, declared))
                return true;
        }
    }
    return false;
}

/* Specifiers */

/* The storage class and its like, and the attributes of what is declared; or else those of the
 * type. */
static void emit_kept(const node *list, const node *declared, bool is_on_type)
{
    for (const node *kept = list->children; kept; kept = kept->next) {
        if (kept->kind != NODE_KEPT)
            continue;
        token_kind keyword = kept->at->kind;
        bool has_attributes = keyword == KEYWORD_ATTRIBUTE || keyword == '[';
        for (const node *child = kept->children; child && has_attributes; child = child->next) {
            if (child->attribute->is_on_type == is_on_type)
                emit_bracketed(child, declared);
        }
        if (!has_attributes && !is_on_type &&
            !(keyword == KEYWORD_AUTO && declared->declarator->is_inferred)) {
            emit_suited(list, kept->first, kept->end, declared);
            emit(" ");
        }
    }
}

static void emit_base(const node *list, const node *declared)
{
    base wanted = base_of(declared);
    const type *of = wanted.kind == BASE_INFERRED ? declared->type : list->type;
    if (wanted.kind == BASE_POINTER)
        emit("__upc_ptr $s", describe_qualifiers(wanted.qualifiers));
    else if (wanted.kind == BASE_WRITTEN)
        emit_qualified_type(of);
    else
        emit("$t $s", of, describe_qualifiers(of->qualifiers & (IS_VOLATILE | IS_ATOMIC)));
}

/* Where no declaration can come before them, they also hold the definitions that were hoisted. */
static void emit_new_specifiers(const node *list, const node *declared)
{
    bool is_first = declared == list->next;
    const node *used = is_first ? local_name_in(list) : NULL;
    bool defines = !stands_alone(declared) &&
                   (declared->traits & IS_HOST || (is_first && list->traits & IS_HOST));
    emit_kept(list, declared, false);
    emit_place(list->first);
    emit(used || defines ? "__typeof__(*__builtin_choose_expr(0, " : "");
    if (defines && is_first) {
        emit_hoisted(list);
        emit(" + ");
    }
    if (defines)
        emit_hoisted(declared);
    if (used) {
        emit(defines ? " + sizeof(" : "sizeof(");
        emit_node(used);
        emit(" *)");
    }
    lowering.place = declared->first;
    emit(used || defines ? ", (" : "");
    emit_base(list, declared);
    emit(used || defines ? " *)0)) " : " ");
    if (base_of(declared).kind != BASE_POINTER)
        emit_kept(list, declared, true);
    for (const node *child = declared->children; child; child = child->next) {
        if (is_moved(child, declared))
            emit_bracketed(child, declared);
    }
}

/* Declarators */

static void emit_declarator(const node *declared)
{
    const declarator *facts = declared->declarator;
    const node *value = declared->left;
    const token *kept = facts->kept;
    if (symbol_loses_const(declared->symbol) && is_kept(facts, facts->own_const)) {
        emit_suited(declared, kept, facts->own_const, declared);
        kept = facts->own_const + 1;
    }
    emit_suited(declared, kept, facts->kept_end, declared);
    emit_suited(declared, facts->end, value ? value->first : declared->end, declared);
    if (value && node_declares_shared_object(declared)) {
        emit_blank(type_pointer(declared->type));
    } else if (value) {
        bool was_blanking = lowering.is_blanking;
        lowering.is_blanking = declared->symbol->is_set_at_start;
        emit_node(value);
        lowering.is_blanking = was_blanking;
    }
    if (stands_alone(declared) || facts->place == IN_OLD_PARAMETERS) {
        lowering.place = declared->first;
        check_blocks(declared->type);
    }
}

static void emit_hoisting_typedef(const node *host)
{
    if (host->traits & IS_HOST) {
        emit("__extension__ typedef char $s[", fresh_name("types"));
        emit_hoisted(host);
        emit("] __attribute__((unused)); ");
    }
}

static bool has_preface(const node *declaration, const node *declared)
{
    const node *list = declaration->children;
    return declared->traits & IS_HOST || (declared == list->next && list->traits & IS_HOST) ||
           (stands_alone(declared) && loses_evaluations(declaration, declared));
}

/* The declarations that go before a declarator's own. */
static void emit_preface(const node *declaration, const node *declared)
{
    emit_place(declared->first);
    if (declared == declaration->children->next)
        emit_hoisting_typedef(declaration->children);
    emit_hoisting_typedef(declared);
    emit_lost_evaluations(declaration, declared, AS_DECLARATIONS);
}

/* Whether it cannot continue the declaration of `previous`. */
static bool starts_anew(const node *declaration, const node *previous, const node *declared)
{
    const node *list = declaration->children;
    base old = base_of(previous), wanted = base_of(declared);
    return wanted.kind != old.kind || wanted.qualifiers != old.qualifiers ||
           has_preface(declaration, declared) || has_own_specifiers(list, previous) ||
           has_own_specifiers(list, declared);
}

static void emit_start(const node *declaration, const node *declared)
{
    const node *list = declaration->children;
    bool is_first = declared == list->next, has_more = has_preface(declaration, declared);
    emit(is_first ? "" : "; ");
    if (has_more && stands_alone(declared))
        emit_preface(declaration, declared);
    if (list->first[-1].kind == KEYWORD_EXTENSION && (has_more || !is_first))
        emit("__extension__ ");
    if (!is_first || replaces_specifiers(declaration) || (has_more && !stands_alone(declared)))
        emit_new_specifiers(list, declared);
    else
        emit_suited(list, list->first, list->end, declared);
}

/* Functions */

static bool is_parameter_of(const node *declared, const node *function)
{
    for (const parameter *each = function->type->parameters; each; each = each->next) {
        if (each->type == declared->type && each->symbol == declared->symbol)
            return true;
    }
    return declared->declarator->place == IN_OLD_PARAMETERS;
}

/* The declarator after `previous`, or the first, of the parameters among the children of a node.
 * `*declaration` starts as its first child, and follows along. */
static const node *next_parameter(const node **declaration, const node *previous,
                                  const node *function)
{
    for (; *declaration; *declaration = (*declaration)->next, previous = NULL) {
        if ((*declaration)->kind != NODE_DECLARATION)
            continue;
        const node *declared = previous ? previous->next : (*declaration)->children->next;
        if (is_declarator(declared) && is_parameter_of(declared, function))
            return declared;
    }
    return NULL;
}

/* What was cut from the parameters among the children of `parent` is evaluated on entry. */
static void emit_entry(const node *parent, const node *function, const token *body)
{
    const node *declaration = parent->children;
    for (const node *each = NULL; (each = next_parameter(&declaration, each, function));) {
        for (const node *rest = declaration, *later = each;
             each->declarator->lengths && (later = next_parameter(&rest, later, function));)
            check_length_order(each, later);
        lowering.place = each->first;
        check_blocks(each->type);
        diversion text = open_diversion();
        emit_lost_evaluations(declaration, each, AS_DECLARATIONS);
        close_diversion(text, body);
    }
}

/* Emits any old-style declarations too. Returns the brace that opens the body. */
static const token *emit_parameters(const node *definition)
{
    const node *function = definition->right;
    const token *body = function->end;
    for (const node *child = function->next; child && child->kind == NODE_DECLARATION;
         child = child->next)
        body = child->end;
    emit_span(definition, function->end, body);
    if (body > function->end)
        emit_gap(body);
    emit_entry(function, function, body);
    emit_entry(definition, function, body);
    return body;
}

/* Declarations */

static void emit_whole(const node *declaration)
{
    const node *list = declaration->children, *first = list->next, *previous = NULL;
    if (!is_declarator(first)) {
        emit_span(declaration, declaration->first, declaration->end);
        return;
    }
    for (const node *declared = first; is_declarator(declared); declared = declared->next) {
        if (!previous || starts_anew(declaration, previous, declared))
            emit_start(declaration, declared);
        else
            emit_tokens(previous->end, declared->first);
        emit_declarator(previous = declared);
    }
    emit_span(declaration, declaration->right ? emit_parameters(declaration) : previous->end,
              declaration->end);
    for (const node *declared = first; is_declarator(declared); declared = declared->next) {
        if (!declared->symbol || !declared->symbol->is_alias)
            emit_static(declared);
    }
}

static bool precedes_loop(const node *declaration)
{
    const node *first = declaration->children->next;
    if (!is_declarator(first) || first->declarator->place != IN_FOR ||
        !(declaration->traits & HAS_UPC))
        return false;
    /* Temporaries may define a tag, which a for cannot; but a #pragma may need it whole. */
    bool may_define_tag = !declaration->first[-2].follows_directive && !lowering.is_in_fixed_nest &&
                          needs_its_own_block(declaration);
    bool is_split =
        first->symbol->alias.anchor->after || has_preface(declaration, first) || may_define_tag;
    for (const node *each = first; is_declarator(each->next); each = each->next)
        is_split |= starts_anew(declaration, each, each->next);
    return is_split;
}

void emit_declaration(const node *declaration)
{
    if (precedes_loop(declaration))
        emit(";");
    else
        emit_whole(declaration);
}

void emit_whole_loop(const node *whole)
{
    const node *start = whole->kind == NODE_LOOP ? whole->loop->start : NULL;
    if (!start || start->kind != NODE_DECLARATION || !precedes_loop(start)) {
        emit_loop(whole);
        return;
    }
    emit_place(whole->first);
    /* A #pragma that has been emitted already may need a loop. */
    if (whole->first->follows_directive) {
        const char *once = fresh_name("once");
        emit("for (int $s = 1; $s; $s = 0) ", once, once, once);
    }
    emit("{ ");
    emit_whole(start);
    lowering.place = whole->first;
    emit_loop(whole);
    emit(" }");
}

/* The declaration moves before the statement, where it may be split. */
void emit_declaring_selection(const node *whole)
{
    const node *start = whole->children, *tested = start->children->next;
    bool has_test = start->end[-1].kind == ';';
    emit_place(whole->first);
    emit("{ ");
    emit_whole(start);
    emit(has_test ? "" : "; ");
    emit_tokens(whole->first, start->first);
    if (!has_test)
        emit(type_is_pointer_to_shared(tested->symbol->type) ? "__upc_is_set($w)" : "$w",
             tested->at);
    emit_span(whole, start->end, whole->end);
    emit(" }");
}
