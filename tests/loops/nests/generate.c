/* Chooses the features of a nest, and puts its text together. */
#include "loops/nests/nest.h"

#include <setjmp.h>

nest_state nest;
static jmp_buf beginning;

void start_again(void)
{
    longjmp(beginning, 1);
}

static void choose_features(void)
{
    for (int count = between(1, 5); count > 0; count--)
        nest.features |= 1u << below(FEATURE_COUNT);
    nest.features |= chance(20) ? DIVISION : 0;
    nest.features |= chance(20) ? POINTERS : 0;
    nest.features |= chance(15) ? OUTLINING : 0;
    nest.features |= chance(6) ? FETCHES : 0;
    nest.features |= chance(15) ? DEPENDENCES : 0;
    nest.features |= chance(has(SPARSE_ROWS) ? 70 : 10) ? GATHERS : 0;
    nest.features |= chance(15) ? INNER_LOOPS : 0;
    do
        nest.type = any_type();
    while ((has(ATOMICS) || has(FETCHES)) && !nest.type->has_atomics);
    nest.features |= nest.type->features;
}

static void choose_sizes(void)
{
    nest.block = any_block();
    nest.takes_turns = chance(20);
    nest.scope.budget = chance(75)   ? between(8, 300)
                        : chance(88) ? between(300, 2000)
                                     : between(2000, 20000);
    nest.table_size = chance(35)   ? between(1, 16)
                      : chance(85) ? between(17, 3000)
                                   : between(3000, 100000);
    nest.span = nest.planes = nest.grid_rows = nest.grid_columns = 1;
}

static const char *write_nest(unsigned seed, bool checks_itself)
{
    (void)checks_itself;
    static function caller;
    setjmp(beginning);
    nest = (nest_state){.function = &caller};
    caller = (function){.locals = ""};
    nest.globals = nest.early_functions = nest.late_functions = nest.setup = nest.results = "";
    choose_features();
    choose_sizes();
    const char *call = outline_statement(outer_loop), *all = declare_arrays();
    append(&all, "%s%s%s", nest.globals, nest.early_functions, nest.late_functions);
    append(&all, "static OPAQUE void run@(void)\n{\n%skeep(%s);\n}\n", nest.setup, call);
    append(&all, "static void finish@(void)\n{\n%s}\n", nest.results);
    append(&all, "static void test@(void)\n{\n%srun(%u, run@, finish@, %s);\n}\n", share_arrays(),
           seed, nest.takes_turns ? "IN_TURNS" : "TOGETHER");
    return indented(all);
}

int main(int argc, char **argv)
{
    static const generator nests = {
        .name = "loops/nests",
        .purpose = "Compile random loop nests as UPC and as plain C, and compare them.",
        .self_check = "compile both programs as plain C",
        .checksums = "each shared array, then each thread's results",
        .batch = 100,
        .has_plain_reference = true,
        .write_case = write_nest};
    return differential_main(&nests, argc, argv);
}
