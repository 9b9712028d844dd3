/* The generated C, as a list of pieces: ranges of the input, and new text between them. */
#ifndef UPCC_PIECES_H
#define UPCC_PIECES_H

#include "source/token.h"

#include <stdio.h>

typedef enum piece_kind {
    PIECE_TEXT,       /* `length` bytes at `text`, on one line */
    PIECE_TOKENS,     /* from `first` to before `end`, with all that lies between them */
    PIECE_GAP,        /* the directives just before `first` */
    PIECE_PLACE,      /* nothing, but what follows is marked as standing where `first` does */
    PIECE_SUPPRESS,   /* what follows is marked as a system header's, */
    PIECE_UNSUPPRESS, /* up to here */
    PIECE_TARGET      /* the pieces of `function`, which has a `target` of its own */
} piece_kind;

typedef struct piece {
    piece_kind kind;
    uint32_t length;
    union {
        const char *text;
        const token *first;
        const struct piece_list *function;
    };
    union {
        const token *end;
        const struct function_target *target;
    };
    struct piece *next;
} piece;

typedef struct piece_list {
    piece *first, *last;
} piece_list;

/* The files of src/upc/prelude. */
typedef enum prelude_part {
    PRELUDE_BASE,
    PRELUDE_CHECKED, /* includes the base and the atomics */
    PRELUDE_LOOPS,
    PRELUDE_ATOMICS,
    PRELUDE_UPDATES, /* needs the atomics */
    PRELUDE_PARTS
} prelude_part;

typedef struct generated {
    bool needs[PRELUDE_PARTS];
    piece_list body;
    piece_list **insertions; /* by token: what follows every copy of it, or NULL */
} generated;

/* Writes the prelude and then `code`, with line markers that keep each token on its own line. If
 * `keeps_columns`, more markers keep it in its column too, for the back end's messages. */
void write_output(FILE *out, const generated *code, bool keeps_columns);

#endif
