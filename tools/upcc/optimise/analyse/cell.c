/* Translating lvalues, and the accesses to them. */
#include "optimise/analyse/builder.h"

#include "syntax/attribute.h"
#include "syntax/layout.h"
#include "syntax/symbol.h"

enum { LONGEST_LIST = 16 };

/* Layouts */

/* Generated code cannot name a type that only a callee uses. */
static const expr *fact(const builder *self, expr_kind kind, const type *of, int64_t known)
{
    if (known >= 0)
        return expr_word((uint64_t)known);
    const type *element = type_element(of);
    if (self->frame->call || type_has_variable_size(of) ||
        (element->kind == TYPE_OPAQUE && !element->spelling) || element->kind == TYPE_FUNCTION)
        return expr_unknown(SCALAR_U64);
    if (kind == EXPR_SIZE && !type_is_complete_at(element, self->nest->function->end))
        return expr_unknown(SCALAR_U64);
    return expr_make((expr){kind, SCALAR_U64, .of = kind == EXPR_COUNT ? of : element});
}

static const expr *size_of(const builder *self, const type *object)
{
    const type *element = type_element(object);
    return fact(self, EXPR_SIZE, element, element->kind == TYPE_VOID ? 1 : layout_size(element));
}

static const expr *block_of(const builder *self, const type *object)
{
    return fact(self, EXPR_BLOCK, object, type_is_shared(object) ? type_block(object) : 0);
}

/* How many elements so many objects have, as a SCALAR_I64. */
static const expr *elements_in(const builder *self, const type *object, const expr *count)
{
    count = expr_convert(SCALAR_I64, count);
    if (object->kind != TYPE_ARRAY)
        return count;
    const expr *each = fact(self, EXPR_COUNT, object, type_count(object));
    count = expr_binary(EXPR_MULTIPLY, count, expr_convert(SCALAR_I64, each));
    return type_threads_factors(object) > 0
               ? expr_binary(EXPR_MULTIPLY, count, expr_convert(SCALAR_I64, expr_threads()))
               : count;
}

static const expr *element_at(const builder *self, const expr *pointer, const type *of,
                              const expr *index)
{
    return expr_make((expr){EXPR_ELEMENT, pointer->type,
                            .operands = {pointer, index, size_of(self, of), block_of(self, of)}});
}

const expr *build_sum(builder *self, const expr *pointer, const type *target, const expr *count)
{
    return element_at(self, pointer, target, elements_in(self, target, count));
}

const expr *build_difference(builder *self, const expr *a, const expr *b, const type *target)
{
    const expr *elements =
        expr_make((expr){EXPR_DIFFERENCE, SCALAR_I64,
                         .operands = {a, b, size_of(self, target), block_of(self, target)}});
    return expr_binary(EXPR_DIVIDE, elements, elements_in(self, target, expr_word(1)));
}

/* Cells */

static cell *new_cell(builder *self, const node *lvalue, const type *of, const expr *address)
{
    cell *made = NEW(cell, self->nest->cell_count++, lvalue, .type = of, .address = address);
    made->size = of ? size_of(self, of) : expr_unknown(SCALAR_U64);
    made->block = of ? block_of(self, of) : expr_unknown(SCALAR_U64);
    return made;
}

const cell *cell_at(builder *self, const expr *address, const type *of)
{
    return new_cell(self, NULL, of, address);
}

static const expr *unknown_address(const node *lvalue)
{
    return expr_unknown(type_is_shared(lvalue->type) ? SCALAR_GLOBAL : SCALAR_U64);
}

static const expr *build_pointer(builder *self, const node *pointer, const node *lvalue)
{
    const expr *value = build_value(self, pointer);
    return value->type == SCALAR_NONE ? unknown_address(lvalue) : value;
}

/* The subscripts of a[i][j] add up to one index. */
static const cell *build_element(builder *self, const node *element)
{
    const node *left = node_bare(element->left);
    const cell *array = left->type->kind == TYPE_ARRAY ? build_cell(self, left) : NULL;
    const expr *root = array ? array->address : build_pointer(self, left, element);
    const expr *index = elements_in(self, element->type, build_value(self, element->right));
    bool is_row = array && array->root;
    if (is_row) {
        root = array->root;
        index = expr_binary(EXPR_ADD, array->index, index);
    }
    cell *made =
        new_cell(self, element, element->type, element_at(self, root, element->type, index));
    made->root = root;
    made->index = index;
    made->whole = array;
    return made;
}

static const expr *offset_of(const builder *self, const node *selection)
{
    const type *whole = node_record_of(selection);
    if (!selection->member || selection->member->width)
        return expr_unknown(SCALAR_U64);
    bool is_direct = record_step(whole->record, selection->at[1].name) == selection->member;
    int64_t known = is_direct ? layout_offset(whole->record, selection->member) : -1;
    if (known >= 0 || self->frame->call)
        return known >= 0 ? expr_word((uint64_t)known) : expr_unknown(SCALAR_U64);
    return expr_make((expr){EXPR_OFFSET, SCALAR_U64, .source = selection});
}

static const cell *build_part(builder *self, const node *part)
{
    const cell *whole;
    if (part->kind == NODE_MEMBER && part->at->kind != '.') {
        cell *pointee =
            new_cell(self, part, node_record_of(part), build_pointer(self, part->left, part));
        pointee->is_pointee = true;
        whole = pointee;
    } else {
        whole = build_cell(self, part->left);
    }
    const expr *offset =
        part->kind == NODE_MEMBER ? offset_of(self, part) : expr_unknown(SCALAR_U64);
    cell *made = new_cell(
        self, part, part->type,
        expr_make((expr){EXPR_MEMBER, whole->address->type, .operands = {whole->address, offset}}));
    made->whole = whole;
    return made;
}

static bool is_lane(const node *bare)
{
    return bare->kind == NODE_INDEX && bare->left->type->kind == TYPE_OPAQUE &&
           bare->left->is_lvalue && vector_element(bare->left->type);
}

/* A literal, a call's result, or what only the C compiler understands. */
static const cell *build_anonymous(builder *self, const node *bare)
{
    if (!bare->is_lvalue)
        build_value(self, bare);
    else
        build_possible(self, bare);
    return new_cell(self, NULL, NULL, unknown_address(bare));
}

const cell *build_cell(builder *self, const node *lvalue)
{
    const node *bare = node_bare(lvalue);
    if (is_lane(bare)) {
        build_value(self, bare->right);
        return build_part(self, bare);
    }
    if (bare->kind == NODE_INDEX)
        return build_element(self, bare);
    if (bare->kind == NODE_MEMBER || bare->kind == NODE_PART)
        return build_part(self, bare);
    if (bare->kind == NODE_DEREFERENCE)
        return new_cell(self, bare, bare->type, build_pointer(self, bare->left, bare));
    if (bare->kind != NODE_NAME || !bare->symbol)
        return build_anonymous(self, bare);
    variable *named = variable_for(self, bare->symbol);
    if (named) /* __real__ of a real number */
        self->nest->obstacle.cause = "it has an lvalue that the translator does not understand";
    scalar pointer = type_is_shared(bare->type) ? SCALAR_GLOBAL : SCALAR_U64;
    return new_cell(self, bare, bare->type,
                    expr_make((expr){EXPR_OBJECT, pointer, .object = bare->symbol}));
}

/* Accesses */

static void note_order(builder *self, const node *at, qualifier_set qualifiers, bool is_strict)
{
    const char *kind = is_strict ? "strict" : qualifiers & IS_ATOMIC ? "_Atomic" : "volatile";
    reason why = {arena_printf("'%s' on line %u is %s", quote(at), at->first->line, kind),
                  is_strict ? "use relaxed accesses in the loop, and a upc_fence after it" : NULL};
    if (is_strict || (qualifiers & IS_ATOMIC))
        add_synchronisation(self, at, why);
    else if (qualifiers & IS_SHARED)
        add_effects(self, (effects){.synchronisation = why});
    else
        add_access(self, (access){.at = at, .writes = true, .is_isolated = true});
}

access *access_to(builder *self, const node *at, const cell *object)
{
    bool is_shared = object->address->type == SCALAR_GLOBAL;
    qualifier_set qualifiers = at->is_lvalue ? at->type->qualifiers : 0;
    bool is_strict = is_shared && at->is_lvalue && node_is_strict(at);
    bool is_ordered = is_strict || (qualifiers & (IS_VOLATILE | IS_ATOMIC));
    if (is_ordered)
        note_order(self, at, qualifiers, is_strict);
    if (at->is_lvalue && at->kind == NODE_INDEX && at->left->type->kind == TYPE_OPAQUE &&
        !is_lane(at))
        add_synchronisation(self, at,
                            (reason){.cause = arena_printf(
                                         "the translator does not know the type of '%s' on line %u",
                                         quote(at), at->first->line)});
    return add_access(self, (access){.at = at,
                                     .cell = object,
                                     .type = object->type,
                                     .is_shared = is_shared,
                                     .is_ordered = is_ordered});
}

/* Whether its bytes are its value. */
static bool is_plain_number(const access *any)
{
    const node *lvalue = any->cell->lvalue;
    return any->type && !any->is_ordered && scalar_of(any->type) != SCALAR_NONE &&
           !(lvalue && (node_is_bit_field(lvalue) || node_is_reversed(lvalue)));
}

const expr *build_read(builder *self, access *from)
{
    scalar of = from->type ? scalar_of(from->type) : SCALAR_NONE;
    variable *target = is_plain_number(from) ? new_temporary_variable(self, of) : NULL;
    const statement *made =
        add_statement(self, (statement){STATEMENT_READ, .target = target, .access = from});
    from->reads = true;
    if (!target) {
        const expr *value = expr_unknown(of);
        if (from->type && from->type->kind == TYPE_RECORD && !from->is_ordered)
            self->record_reads = NEW(record_read, value, from, self->record_reads);
        return value;
    }
    note_occurrence(target, (occurrence){made->position, .writes = true});
    return expr_variable(target, of);
}

void build_write(builder *self, access *to, const expr *value)
{
    const record_read *same = value->type == SCALAR_NONE ? self->record_reads : NULL;
    while (same && same->value != value)
        same = same->earlier;
    to->writes = true;
    add_statement(self,
                  (statement){STATEMENT_WRITE, .access = to, .copied = same ? same->from : NULL,
                              .value = is_plain_number(to) ? value : expr_unknown(SCALAR_NONE)});
}

void initialise(builder *self, const node *at, const symbol *object, const expr *value)
{
    variable *named = variable_for(self, object);
    if (named) {
        assign(self, named, value);
        return;
    }
    const expr *address = expr_make((expr){EXPR_OBJECT, SCALAR_U64, .object = object});
    const cell *whole = cell_at(self, address, object->type);
    build_write(self, add_access(self, (access){.at = at, .cell = whole, .type = whole->type}),
                value);
}

bool initialise_array(builder *self, const node *declared)
{
    const type *of = declared->symbol->type;
    const node *list = declared->left, *each = list->children;
    int64_t count =
        of->kind == TYPE_ARRAY && scalar_of(of->target) != SCALAR_NONE ? type_count(of) : -1;
    for (int64_t i = 0; each && i < count; i++, each = each->next) {
        if (each->kind >= NODE_DECLARATION || each->type->kind == TYPE_ARRAY ||
            each->at->kind == TOKEN_NUMBERS ||
            (each->first[-1].kind != '{' && each->first[-1].kind != ','))
            return false;
    }
    if (list->kind != NODE_BRACES || each || count < 1 || count > LONGEST_LIST ||
        (of->qualifiers & (IS_VOLATILE | IS_ATOMIC)))
        return false;
    variable_for(self, declared->symbol);
    const expr *array = expr_make((expr){EXPR_OBJECT, SCALAR_U64, .object = declared->symbol});
    each = list->children;
    for (uint64_t i = 0; i < (uint64_t)count; i++, each = each ? each->next : NULL) {
        const expr *value = each ? build_converted(self, each, of->target)
                                 : expr_constant(scalar_of(of->target), 0);
        const cell *element =
            cell_at(self, build_sum(self, array, of->target, expr_word(i)), of->target);
        build_write(self,
                    add_access(self, (access){.at = declared, .cell = element, .type = of->target}),
                    value);
    }
    return true;
}
