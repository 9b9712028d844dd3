#include "syntax/attribute.h"

#include "base/numbers.h"
#include "source/arena.h"
#include "syntax/symbol.h"

#include <string.h>

bool attribute_is_among(const token *word, const char *list)
{
    const char *text = word->text;
    size_t length = word->length;
    if (length > 4 && strncmp(text, "__", 2) == 0 && strncmp(text + length - 2, "__", 2) == 0)
        text += 2, length -= 4;
    for (const char *each = list; *each; each += strspn(each, " ")) {
        size_t size = strcspn(each, " ");
        if (size == length && strncmp(each, text, length) == 0)
            return true;
        each += size;
    }
    return false;
}

attribute_role attribute_role_of(const token *called)
{
    static const char *const names[] = {
        [ROLE_MODE] = "mode",
        [ROLE_VECTOR_BYTES] = "vector_size",
        [ROLE_VECTOR_LANES] = "ext_vector_type neon_vector_type",
        [ROLE_ALIGNED] = "aligned",
        [ROLE_MAY_ALIAS] = "may_alias",
        [ROLE_PACKED] = "packed",
        [ROLE_STORAGE_ORDER] = "scalar_storage_order",
        [ROLE_CONVENTION] = "ms_abi sysv_abi vectorcall regcall preserve_most preserve_all "
                            "aarch64_vector_pcs nocf_check",
        [ROLE_FUNCTION] = "noreturn const format format_arg sentinel warn_unused_result",
        [ROLE_POINTER] = "noescape align_value nonstring noderef counted_by counted_by_or_null "
                         "sized_by sized_by_or_null pass_object_size pass_dynamic_object_size",
        [ROLE_RESULT] = "malloc returns_nonnull alloc_size alloc_align assume_aligned "
                        "ownership_returns",
        [ROLE_PARAMETER] = "access nonnull_if_nonzero null_terminated_string_arg ownership_takes "
                           "ownership_holds",
        [ROLE_NONNULL] = "nonnull",
        [ROLE_CLEANUP] = "cleanup",
        [ROLE_ALIAS] = "alias",
        [ROLE_WEAK] = "weak",
        [ROLE_WEAK_ALIAS] = "weakref",
        [ROLE_DEPRECATED] = "deprecated"};
    for (attribute_role role = ROLE_MODE; role < COUNT_OF(names); role++) {
        if (attribute_is_among(called, names[role]))
            return role;
    }
    return ROLE_NONE;
}

/* `shape`, with the qualifiers and the layout of `old`. */
static const type *replacing(const type *old, type shape)
{
    shape.has_own_layout |= old->has_own_layout;
    return type_qualify(type_make(shape), old->qualifiers, old->block);
}

static const type *spelled(type model, const attribute *applied, const type *to)
{
    node *spelling = arena_copy(applied->whole, sizeof *spelling);
    spelling->type = type_unqualified(to);
    spelling->symbol = NEW(symbol, SYMBOL_TYPEDEF, .alias.anchor = applied->anchor);
    model.spelling = spelling;
    model.typedef_name = NULL;
    model.has_own_layout = true;
    return replacing(to, model);
}

static const type *with_target(const type *derived, const type *target)
{
    type model = *derived;
    model.target = target;
    model.typedef_name = NULL;
    model.spelling = NULL;
    return type_make(model);
}

static const type *with_mode(const attribute *applied, const type *to)
{
    static const struct {
        const char *names;
        type_kind kind;
    } modes[] = {{"QI byte", TYPE_SCHAR}, {"HI", TYPE_SHORT},
                 {"SI", TYPE_INT},        {"DI word pointer unwind_word", TYPE_LONG},
                 {"TI", TYPE_INT128},     {"SF", TYPE_FLOAT},
                 {"DF", TYPE_DOUBLE}};
    const token *called = applied->whole->at;
    if (to->target && to->kind != TYPE_COMPLEX)
        return to;
    /* The sign of a char or an enum is the back end's choice. */
    bool is_plain = to->kind >= TYPE_SCHAR && to->kind <= TYPE_LDOUBLE && called[1].kind == '(';
    for (size_t i = 0; is_plain && i < COUNT_OF(modes); i++) {
        const type *made = type_basic(modes[i].kind);
        if (attribute_is_among(called + 2, modes[i].names) &&
            type_is_integer(made) == type_is_integer(to))
            return replacing(to, (type){.kind = made->kind + type_is_unsigned(to)});
    }
    return spelled((type){.kind = TYPE_OPAQUE}, applied, to);
}

/* It applies to the innermost type, wherever it stands. */
static const type *with_vectors(const attribute *applied, const type *to)
{
    if (to->target && to->kind != TYPE_COMPLEX)
        return with_target(to, with_vectors(applied, to->target));
    return spelled((type){.kind = TYPE_OPAQUE}, applied, to);
}

static const type *with_convention(const attribute *applied, const type *to)
{
    if (to->kind == TYPE_FUNCTION)
        return spelled(*to, applied, to);
    return to->target ? with_target(to, with_convention(applied, to->target)) : to;
}

bool attribute_is_big_endian(const attribute *order)
{
    const token *called = order->whole->at;
    return called[1].kind == '(' && strncmp(called[2].text, "\"big", strlen("\"big")) == 0;
}

/* On a typedef, it makes another record of the same members. */
static const type *with_order(const attribute *applied, const type *to)
{
    if (to->kind != TYPE_RECORD || to->record->is_big_endian == attribute_is_big_endian(applied))
        return to;
    type model = *to;
    model.record = arena_copy(to->record, sizeof *to->record);
    model.record->is_big_endian = !to->record->is_big_endian;
    return type_make(model);
}

bool node_is_reversed(const node *lvalue)
{
    const node *bare = node_bare(lvalue);
    while (bare->kind == NODE_PART ||
           ((bare->kind == NODE_INDEX || bare->kind == NODE_DEREFERENCE) &&
            bare->left->type->kind == TYPE_ARRAY))
        bare = node_bare(bare->left);
    if (bare->kind != NODE_MEMBER || !bare->member || bare->member->width ||
        lvalue->type->kind >= TYPE_POINTER)
        return false;
    const record *whole = node_record_of(bare)->record;
    for (const member *step; (step = record_step(whole, bare->at[1].name)) && step != bare->member;)
        whole = step->type->record;
    return whole->is_big_endian;
}

const type *attribute_apply(const attribute *applied, const type *to)
{
    switch (applied->role) {
    case ROLE_MODE: return with_mode(applied, to);
    case ROLE_VECTOR_BYTES:
    case ROLE_VECTOR_LANES: return with_vectors(applied, to);
    case ROLE_STORAGE_ORDER: return with_order(applied, to);
    case ROLE_CONVENTION: return with_convention(applied, to);
    case ROLE_ALIGNED:
    case ROLE_MAY_ALIAS:
        return applied->is_on_type && to->kind != TYPE_ARRAY && to->kind != TYPE_FUNCTION
                   ? spelled(*to, applied, to)
                   : to;
    default: return to;
    }
}

/* The attribute that made it a vector, or NULL. */
static const node *vector_spelling(const type *any)
{
    const node *made = any->kind == TYPE_OPAQUE ? any->spelling : NULL;
    if (!made || made->kind != NODE_ATTRIBUTE)
        return made && made->kind == NODE_TYPEOF ? vector_spelling(made->left->type) : NULL;
    attribute_role role = made->attribute->role;
    return role == ROLE_VECTOR_BYTES || role == ROLE_VECTOR_LANES ? made
                                                                  : vector_spelling(made->type);
}

const type *vector_element(const type *any)
{
    const node *made = vector_spelling(any);
    return made ? made->type : NULL;
}

attribute_role vector_role(const type *vector)
{
    return vector_spelling(vector)->attribute->role;
}

int64_t vector_lanes(const type *vector)
{
    const node *made = vector_spelling(vector), *count = made->children;
    int64_t each = made->attribute->role == ROLE_VECTOR_BYTES ? type_size(made->type) : 1;
    return count && count->constancy == VALUE_KNOWN && each > 0 ? count->value / each : -1;
}
