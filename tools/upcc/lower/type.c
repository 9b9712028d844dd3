/* Writing types and their extents in C, far from where they were declared. A shared type is written
 * as the private one of the same shape, with a dynamic THREADS as 1. */
#include "lower/say.h"

#include "syntax/describe.h"

static bool is_in_reach(const alias *of)
{
    const anchor *spot = of->anchor;
    return spot && spot->after && spot->after < lowering.place &&
           (!spot->until || lowering.place < spot->until);
}

/* Extents */

/* The alias is an array type, whose size keeps the value even if it varies. */
static void declare_extent(extent *size, bool is_block)
{
    if (size->alias.name)
        return;
    const token *place = lowering.place;
    /* Its own parts' aliases must be declared first, so it is gathered apart. */
    piece_list text = {0}, *previous = lowering.out;
    lowering.out = &text;
    const char *called = fresh_name("extent");
    say(" typedef char $s[(unsigned long)($v) + 1] __attribute__((unused));", called,
        size->expression);
    if (is_block)
        say(" __extension__ _Static_assert(sizeof($s) - 1 <= $d, \"the block size is not from 0 to "
            "UPC_MAX_BLOCK_SIZE\");",
            called, (int64_t)MOST_BLOCK_SIZE);
    insert_after(size->alias.anchor->after);
    say_pieces(&text);
    lowering.out = previous;
    lowering.place = place;
    size->alias.name = called;
}

static void say_extent(extent *size, bool is_block)
{
    const token *place = lowering.place;
    if (size->kind == EXTENT_KNOWN) {
        say("$d", size->value);
    } else if (size->kind == EXTENT_STRING) {
        say("(sizeof($v) / $e)", size->expression, size->whole);
    } else if (size->kind == EXTENT_EVEN && size->whole) {
        int64_t threads = unit.threads ? unit.threads : 1;
        say("(($c + $d) / $d)", size->whole, threads - 1, threads);
    } else if (!size->expression) {
        say("1");
    } else if (is_in_reach(&size->alias)) {
        declare_extent(size, is_block);
        say("(sizeof($s) - 1)", size->alias.name);
    } else {
        say("((unsigned long)($v))", size->expression);
    }
    lowering.place = place;
}

void say_block(const type *object)
{
    if (object->block)
        say_extent(object->block, true);
    else
        say("1");
}

void say_count(const type *object)
{
    if (type_count(object) >= 0 || object->kind != TYPE_ARRAY || !object->length) {
        say("$d", type_count(object));
        return;
    }
    say("((unsigned long)");
    say_extent(object->length, false);
    say(" * $c)", object->target);
}

static bool can_pin(const extent *size, extent_kind kind)
{
    return size && size->kind == kind && size->expression && size->alias.anchor &&
           size->alias.anchor->after && size->alias.anchor->after >= lowering.place;
}

void pin_extents(const type *declared)
{
    for (const type *part = declared; part && part->kind != TYPE_FUNCTION; part = part->target) {
        if (can_pin(part->block, EXTENT_CONSTANT))
            declare_extent(part->block, true);
        if (type_is_shared(part) && can_pin(part->length, EXTENT_VARIABLE))
            declare_extent(part->length, false);
    }
}

/* Types */

/* By its own name, unless something may hide that. */
static void say_named(symbol *named, const char *keyword)
{
    if (!named->is_hidden_somewhere || !is_in_reach(&named->alias)) {
        say("$s$s", keyword, named->name->text);
        return;
    }
    if (!named->alias.name) {
        named->alias.name = fresh_name("type");
        piece_list *previous = insert_after(named->alias.anchor->after);
        say(" typedef $s$s $s;", keyword, named->name->text, named->alias.name);
        lowering.out = previous;
    }
    say("$s", named->alias.name);
}

static void say_record(record *whole)
{
    const char *keyword = arena_printf("%s ", describe_keyword(whole));
    if (whole->tag) {
        say_named(whole->tag, keyword);
        return;
    }
    if (!whole->given_tag) {
        whole->given_tag = fresh_name("tag");
        piece_list *previous = insert_after(whole->open - 1);
        say(" $s ", whole->given_tag);
        lowering.out = previous;
    }
    say("$s$s", keyword, whole->given_tag);
}

static void say_function(const type *function)
{
    say("__typeof__($t (", function->target);
    for (const parameter *each = function->parameters; each; each = each->next)
        say("$t$s", each->type, each->next ? ", " : "");
    if (function->is_variadic)
        say(", ...");
    say("$s))", function->has_prototype && !function->parameters ? "void" : "");
}

static void say_opaque(const type *unknown)
{
    const token *place = lowering.place;
    if (unknown->spelling)
        say_node(unknown->spelling);
    else
        error_at(place, "the translator cannot name this type; give it a typedef");
    lowering.place = place;
}

/* Always as a specifier, so that a name or a star may follow. */
static void say_shape(const type *any)
{
    if (any->typedef_name) {
        say_named(any->typedef_name, "");
    } else if (type_is_pointer_to_shared(any)) {
        say("__upc_ptr");
    } else if (any->kind == TYPE_POINTER) {
        say("__typeof__(");
        say_qualified_type(any->target);
        say(" *)");
    } else if (any->kind == TYPE_ARRAY) {
        say("__typeof__(");
        say_qualified_type(any->target);
        say("[");
        if (any->length)
            say_extent(any->length, false);
        say("])");
    } else if (any->kind == TYPE_FUNCTION) {
        say_function(any);
    } else if (any->record) {
        say_record(any->record);
    } else if (any->kind == TYPE_COMPLEX) {
        say("_Complex $t", any->target);
    } else if (any->kind == TYPE_OPAQUE) {
        say_opaque(any);
    } else {
        say("$s", describe_basic(any->kind));
    }
}

void say_type(const type *any)
{
    if (say_has_room())
        say_shape(type_unqualified(any));
}

void say_qualified_type(const type *any)
{
    qualifier_set own = any->kind == TYPE_ARRAY && !any->typedef_name ? 0 : any->qualifiers;
    if (any->typedef_name)
        own &= ~any->typedef_name->type->qualifiers;
    say("$s", describe_qualifiers(own & (IS_CONST | IS_VOLATILE | IS_ATOMIC)));
    if (say_has_room())
        say_shape(any);
}
