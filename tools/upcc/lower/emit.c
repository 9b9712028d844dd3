#include "lower/emit.h"

#include <inttypes.h>
#include <string.h>

lowering_state lowering;

bool emit_has_budget(void)
{
    return lowering.budget > 0;
}

void emit_piece(piece model)
{
    if (!emit_has_budget())
        return;
    if (--lowering.budget == 0)
        error_at(lowering.place, "the types here are too involved to translate");
    model.next = NULL;
    piece *added = arena_copy(&model, sizeof model);
    piece_list *list = lowering.out;
    *(list->last ? &list->last->next : &list->first) = added;
    list->last = added;
}

static void emit_bytes(const char *text, size_t length)
{
    if (length > 0)
        emit_piece((piece){PIECE_TEXT, (uint32_t)length, .text = text});
}

static void emit_text(const char *text)
{
    emit_bytes(text, strlen(text));
}

void emit_tokens(const token *first, const token *end)
{
    if (first < end)
        emit_piece((piece){PIECE_TOKENS, .first = first, .end = end});
}

void emit_gap(const token *before)
{
    if (before->follows_directive)
        emit_piece((piece){PIECE_GAP, .first = before});
}

void emit_place(const token *place)
{
    emit_piece((piece){PIECE_PLACE, .first = place});
}

void emit_pieces(const piece_list *detached)
{
    piece_list *list = lowering.out;
    if (detached->last) {
        *(list->last ? &list->last->next : &list->first) = detached->first;
        list->last = detached->last;
    }
}

void emit_for_target(piece_list function, const function_target *own)
{
    if (!own) {
        emit_pieces(&function);
        return;
    }
    emit_piece(
        (piece){PIECE_TARGET, .function = arena_copy(&function, sizeof function), .target = own});
}

void suppress_warnings(bool begins)
{
    if (begins ? lowering.suppressions++ == 0 : --lowering.suppressions == 0)
        emit_piece((piece){begins ? PIECE_SUPPRESS : PIECE_UNSUPPRESS, .first = NULL});
}

void emit_from_list(const char *format, va_list arguments)
{
    for (const char *sign; (sign = strchr(format, '$')) && emit_has_budget(); format = sign + 2) {
        emit_bytes(format, (size_t)(sign - format));
        const token *word;
        switch (sign[1]) {
        case 's': emit_text(va_arg(arguments, const char *)); break;
        case 'd': emit_text(arena_printf("%" PRId64, va_arg(arguments, int64_t))); break;
        case 'v': emit_value(va_arg(arguments, const node *)); break;
        case 'a': emit_address(va_arg(arguments, const node *)); break;
        case 't': emit_type(va_arg(arguments, const type *)); break;
        case 'e': emit("sizeof($t)", type_element(va_arg(arguments, const type *))); break;
        case 'c': emit_count(va_arg(arguments, const type *)); break;
        case 'b': emit_block(va_arg(arguments, const type *)); break;
        default: word = va_arg(arguments, const token *); emit_bytes(word->text, word->length);
        }
    }
    emit_text(format);
}

void emit(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit_from_list(format, arguments);
    va_end(arguments);
}

void emit_span(const node *parent, const token *first, const token *end)
{
    const token *at = first;
    for (const node *child = parent->children; child && child->first < end; child = child->next) {
        if (child->first < first || child->first == child->end || !(child->traits & HAS_UPC))
            continue;
        emit_tokens(at, child->first);
        if (child->first > at)
            emit_gap(child->first);
        emit_node(child);
        at = child->end;
        if (at < end)
            emit_gap(at);
    }
    emit_tokens(at, end);
}

const char *fresh_name(const char *stem)
{
    return arena_printf("__upc_%s%d", stem, ++lowering.names);
}

piece_list *insert_after(const token *word)
{
    piece_list *previous = lowering.out;
    piece_list **list = &lowering.code.insertions[word - unit.tokens.first];
    if (!*list)
        *list = NEW(piece_list, .first = NULL);
    lowering.out = *list;
    return previous;
}
