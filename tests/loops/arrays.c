/* The shared arrays of a loop: their types, layouts and declarations. */
#include "loops/plan.h"

#include <err.h>

static const number_type types[] = {
    {"int", "INT32", false, false},          {"char", "INT8", false, false},
    {"unsigned char", "INT8", false, false}, {"short", "INT16", false, false},
    {"unsigned", "INT32", false, true},      {"long", "INT64", false, false},
    {"unsigned long", "INT64", false, true}, {"float", "FLOAT", true, false},
    {"double", "DOUBLE", true, false},       {"double", "DOUBLE", true, false},
};

const number_type *const int_type = &types[0];

const number_type *any_type(bool may_be_floating)
{
    const number_type *type = &ANY_OF(types);
    return type->is_floating && !may_be_floating ? int_type : type;
}

int any_block(void)
{
    switch (below(12)) {
    case 0: return INDEFINITE;
    case 1: return STAR;
    case 2: return 1 << between(4, 12);
    case 3: return chance(50) ? between(13, 100) : between(101, 5000);
    case 4:
    case 5: return 1 << between(1, 3);
    case 6:
    case 7: return between(2, 12);
    default: return 1;
    }
}

array *new_array(const number_type *type, shape form, int block)
{
    if (loop.array_count == MOST_ARRAYS)
        errx(2, "a loop needs more than %d arrays", MOST_ARRAYS);
    array *made = &loop.arrays[loop.array_count++];
    *made = (array){text("%s@", fresh_name("a")), "", type, form, block, .rows = 1};
    if (form == DIRECTORY && block == STAR)
        made->block = 1;
    if (loop.is_wild && chance(12))
        made->qualifier = chance(50) ? "strict " : "volatile ";
    return made;
}

/* A floating input would not always fit an integer. */
array *new_input(void)
{
    if (loop.is_tidy || chance(40))
        return new_array(loop.type, loop.shape, loop.block);
    shape form = loop.is_heavy || chance(60) ? VECTOR : (shape)below(DIRECTORY + 1);
    const number_type *type = form == RECORDS ? loop.type : any_type(loop.type->is_floating);
    return new_array(type, form, any_block());
}

const char *element_type(const array *of)
{
    return of->shape == RECORDS ? "struct record@" : of->type->name;
}

const char *block_size(const array *of, int block)
{
    return block == STAR ? text("upc_blocksizeof(%s)", of->name) : text("%d", block);
}

const char *layout(const array *of, int block)
{
    if (block == 1)
        return "shared";
    return text("shared [%s]", block == INDEFINITE ? "" : block_size(of, block));
}

static const char *dimensions(const array *of)
{
    const char *scale = of->block == INDEFINITE ? "" : " * THREADS";
    switch (of->shape) {
    case FLATTENED: return text("[%d%s]", of->rows * loop.width, scale);
    case DIRECTORY:
    case MATRIX: return text("[%d%s][%d]", of->rows, scale, loop.width);
    case TRANSPOSED: return text("[%d][%d%s]", loop.width, of->rows, scale);
    default: return text("[%d%s]", of->rows, scale);
    }
}

/* The entries point at the rows of a matrix, which may be on other threads. */
static const char *declare_directory(const array *of)
{
    const char *count = text("%d%s", of->rows, of->block == INDEFINITE ? "" : " * THREADS");
    const char *pointer = text("%sshared [] %s *", of->qualifier, of->type->name);
    append(&loop.setup,
           "    upc_forall (int r = 0; r < %s; r++; &%s_rows[r])\n"
           "        %s_rows[r].data = (%s)%s[(r + %d) %% (%s)];\n",
           count, of->name, of->name, pointer, of->name, loop.is_tidy ? 0 : below(3), count);
    return text("%s struct { char tag; %sdata; } %s_rows[%s];\n", layout(of, of->block), pointer,
                of->name, count);
}

static const char *declare(array *of)
{
    /* Whole blocks give each thread the same number of rows. */
    if (of->block > 1)
        of->rows += (of->block - of->rows % of->block) % of->block;
    int block = of->shape == DIRECTORY ? of->block * loop.width : of->block;
    const char *storage = chance(50) ? "static " : "";
    const char *declaration = text("%s%s%s %s %s%s;\n", storage, of->qualifier,
                                   block == STAR ? "shared [*]" : layout(of, block),
                                   element_type(of), of->name, dimensions(of));
    append(&loop.setup, "    USE(%s, %s);\n", of->name,
           of->has_outliers ? "OUTLIERS" : of->type->kind);
    if (of->shape == DIRECTORY)
        append(&declaration, "%s", declare_directory(of));
    return declaration;
}

const char *declare_arrays(void)
{
    array *end = loop.arrays + loop.array_count;
    int star_rows = 0; /* the same for all, or they would never be aligned */
    bool has_records = false;
    for (const array *each = loop.arrays; each < end; each++) {
        if (each->block == STAR && each->rows > star_rows)
            star_rows = each->rows;
        has_records |= each->shape == RECORDS;
    }
    const char *all =
        has_records ? text("struct record@ { %s x, y[%d]; };\n", loop.type->name, loop.width) : "";
    const char *later_setup = loop.setup;
    loop.setup = "";
    for (array *each = loop.arrays; each < end; each++) {
        if (each->block == STAR)
            each->rows = star_rows;
        append(&all, "%s", declare(each));
    }
    append(&loop.setup, "%s", later_setup);
    return all;
}
