/* The text of a set of temporaries is kept apart until it closes, so that its declarations can come
 * first. */
#include "lower/emit.h"
#include "syntax/jumps.h"

bool needs_its_own_block(const node *any)
{
    if (any->kind == NODE_LITERAL || any->kind == NODE_NAMING ||
        (any->kind == NODE_DECLARATOR && any->declarator->lengths) ||
        (any->kind == NODE_MEMBER && !any->is_lvalue && any->type->kind == TYPE_ARRAY) ||
        (any->kind == NODE_NAME && setjmp_named(any->at)) ||
        (any->kind == NODE_STATEMENT && any->at->kind == KEYWORD_GOTO && any->children))
        return true;
    for (const node *child = any->children; child; child = child->next) {
        if (needs_its_own_block(child))
            return true;
    }
    return false;
}

void temporaries_open_in_frame(temporaries *self, const node *expression)
{
    *self = (temporaries){frame_of(expression), .out = lowering.out,
                          .outer_suppressions = lowering.own_suppressions};
    lowering.out = &self->text;
    suppress_warnings(true);
    lowering.own_suppressions = lowering.suppressions;
}

void temporaries_open(temporaries *self, const node *expression)
{
    temporaries_open_in_frame(self, expression);
    if (self->frame && (self->frame->is_outside_functions || needs_its_own_block(expression)))
        return;
    self->block = (frame){.first = expression->first, .end = expression->end};
    frame_enter(self->frame = &self->block);
}

void temporaries_close(temporaries *self)
{
    bool is_block = self->frame == &self->block;
    suppress_warnings(false);
    lowering.own_suppressions = self->outer_suppressions;
    lowering.out = self->out;
    emit(is_block ? "__extension__({ " : "__extension__(");
    frame_emit_declarations(&self->block);
    emit_pieces(&self->text);
    emit(is_block ? "; })" : ")");
    if (is_block)
        frame_leave();
}

int temporaries_pause(void)
{
    int paused = lowering.own_suppressions == lowering.suppressions ? lowering.own_suppressions : 0;
    if (paused) {
        suppress_warnings(false);
        lowering.own_suppressions = 0;
    }
    return paused;
}

void temporaries_resume(int paused)
{
    if (paused) {
        suppress_warnings(true);
        lowering.own_suppressions = paused;
    }
}

static const char *declare(frame *where, const char *stem, const char *specifiers, const char *rest)
{
    const char *called = fresh_name(stem);
    piece_list *out = lowering.out;
    lowering.out = &where->declarations;
    if (where->is_outside_functions)
        emit("__extension__ static __thread $s $s; ", specifiers, called);
    else
        emit("$s $s$s; ", specifiers, called, rest);
    lowering.out = out;
    return called;
}

const char *new_temporary(temporaries *self, const char *stem, const char *specifiers)
{
    return declare(self->frame, stem, specifiers, "");
}

const char *new_frame_temporary(const node *expression, const char *stem, const char *specifiers)
{
    return declare(frame_of(expression), stem, specifiers, "");
}

const char *new_heap_temporary(temporaries *self)
{
    return declare(self->frame, "buffer", "void *",
                   " __attribute__((cleanup(__upc_release_temporary))) = 0");
}

const char *new_typed_temporary(temporaries *self, const char *stem, const char *format, ...)
{
    const char *lvalue;
    va_list arguments;
    va_start(arguments, format);
    if (self->frame == &self->block) {
        piece_list *out = lowering.out;
        lowering.out = &self->block.declarations;
        emit_from_list(format, arguments);
        emit(" $s; ", lvalue = fresh_name(stem));
        lowering.out = out;
    } else {
        /* The type may be unknown in the frame, so only a pointer to a literal is kept there. */
        const char *pointer = new_temporary(self, stem, "void *"), *tag = fresh_name("cell");
        emit("$s = &(struct $s { char c; ", pointer, tag);
        emit_from_list(format, arguments);
        emit(" v; }){0}, ");
        lvalue = arena_printf("((struct %s *)%s)->v", tag, pointer);
    }
    va_end(arguments);
    return lvalue;
}

enum { MOST_ON_STACK = 512, WIDEST_VECTOR = 64 };

/* What is left of `bytes` after an object, but for its padding; negative if it may not fit. */
static int64_t left_after(const type *object, int64_t bytes)
{
    if (object->kind == TYPE_ARRAY && object->length) {
        int64_t count = type_count(object), left = left_after(type_element(object), bytes);
        return count < 0 || count > MOST_ON_STACK || left < 0 ? -1 : bytes - count * (bytes - left);
    }
    if (object->kind != TYPE_RECORD)
        return bytes - (type_size(object) > 0 ? type_size(object) : WIDEST_VECTOR);
    for (const member *each = object->record->members; each && bytes >= 0; each = each->next)
        bytes = left_after(each->type, bytes - 1);
    return bytes;
}

bool may_be_large(const type *object)
{
    return object->kind == TYPE_RECORD && left_after(object, MOST_ON_STACK) < 0;
}
