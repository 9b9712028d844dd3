/* The output of a loop, the affinity that goes with it, and so what its body may touch. */
#include "loops/plan.h"

/* Whether each row of the output lies on one thread. */
static bool has_whole_rows(void)
{
    view out = loop.output;
    if (out.shape == VECTOR || out.shape == RECORDS)
        return true;
    if (out.shape == FLATTENED && out.is_displaced)
        return false;
    return (out.shape == MATRIX || out.shape == FLATTENED) && out.block > 0 &&
           out.block % loop.width == 0;
}

static const char *address_affinity(void)
{
    view out = loop.output;
    const char *address = text("&%s", element_at(out, loop.own, "0"));
    if (out.stride && chance(50))
        return out.name;
    if (!out.stride && (out.shape == VECTOR || out.shape == RECORDS) && chance(25))
        address = text("%s + %s", out.name, grouped(loop.own.text));
    if (out.shape == DIRECTORY && chance(70))
        address = text("&%s_rows[%s]", out.name, loop.own.text);
    return chance(15) ? text("upc_threadof(%s)", address) : address;
}

/* The number of the block that holds the row `own`. */
static const char *block_affinity(void)
{
    view out = loop.output;
    const char *row = grouped(loop.own.text);
    if (out.block == STAR)
        return text("%s / %s", row, block_size(out.of, STAR));
    int rows = out.shape == VECTOR || out.shape == RECORDS ? out.block : out.block / loop.width;
    if (rows == 1)
        return chance(80) ? loop.own.text : text("%s %% THREADS", row);
    if ((rows & (rows - 1)) == 0 && chance(50))
        return text("%s >> %d", row, __builtin_ctz((unsigned)rows));
    return text("%s / %d", row, rows);
}

static const char *unrelated_affinity(void)
{
    const char *i = loop.counter, *position = grouped(loop.position.text);
    const char *safe = loop.counter_wraps ? i : position;
    int small = between(2, 7), offset = between(-9, 9);
    switch (below(12)) {
    case 0: return plus(times(small, safe), offset);
    case 1: return plus(safe, offset);
    case 2: return text("%d - %s", offset, times(small - 1, safe));
    case 3: return text("%s / %d", i, small);
    case 4: return text("%s >> %d", i, small / 2);
    case 5: return text("%s %% THREADS", i);
    case 6: return chance(50) ? text("%d", small) : new_variable("int $", "THREADS - 1");
    case 7: return chance(50) ? text("%s %% 13 * %s", position, position) : text("%s ^ 5", i);
    case 8: {
        view other = any_view(new_input());
        term row = chance(50) ? loop.own : injective_index(); /* the same on every thread */
        return text("&%s", element_at(other, row, "0"));
    }
    case 9: return text("(%s) / %d", plus(safe, offset), small);
    default: return i;
    }
}

static void choose_affinity(void)
{
    view out = loop.output;
    if (!loop.is_heavy && chance(loop.is_tidy ? 15 : 45)) {
        loop.affinity = unrelated_affinity();
        return;
    }
    bool is_regular = has_whole_rows() && !out.is_displaced && !out.stride;
    bool is_integer = is_regular && out.block != INDEFINITE && chance(45);
    loop.affinity = is_integer ? block_affinity() : address_affinity();
    if (loop.sharing == OWN_ROW && has_whole_rows() && out.block != INDEFINITE)
        loop.sharing = OWN_THREAD;
}

static void choose_part(array *out)
{
    static const char *const everyone[] = {"continue", "", "MYTHREAD"};
    bool is_local = chance(50);
    loop.partner = is_local ? "MYTHREAD" : "(MYTHREAD + 1) % THREADS";
    loop.output = part_view(out, loop.partner, is_local && chance(15));
    if (loop.is_forall) {
        loop.affinity = ANY_OF(everyone);
        loop.controls = *loop.affinity == 'M';
    }
}

void choose_output(void)
{
    array *out = new_array(loop.type, loop.shape, loop.block);
    loop.own = loop.is_heavy || chance(loop.is_tidy ? 80 : 45) ? loop.position : injective_index();
    if (loop.sharing == ONE_PART) {
        choose_part(out);
        return;
    }
    bool may_step = is_exclusive() || (steps_are_common() && !loop.is_heavy);
    loop.output = may_step && chance(12) ? stepped_view(out, !loop.is_forall && is_exclusive())
                                         : any_view(out);
    if (loop.is_forall) {
        loop.controls = true;
        choose_affinity();
    }
    bool follows_counter = loop.own.text == loop.counter && loop.least == 0;
    if (loop.division == BY_STRIDE && follows_counter && loop.block == 1 && has_whole_rows() &&
        !loop.output.is_displaced)
        loop.sharing = OWN_THREAD;
}
