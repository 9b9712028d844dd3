/* The counters of a header that a strip does not run. */
#include "optimise/emit/emitter.h"
#include "syntax/symbol.h"

#include <stdlib.h>

static const induction *next_counter(const evolution *of, const induction *previous)
{
    const induction *each = previous ? previous->next : of->inductions;
    while (each && !(each->is_in_header && each->variable->object))
        each = each->next;
    return each;
}

static const char *name_of(const induction *counter)
{
    return counter->variable->object->name->text;
}

static bool is_private_pointer(const induction *counter)
{
    return counter->variable->type == SCALAR_U64 &&
           counter->variable->object->type->kind == TYPE_POINTER;
}

static const char *kept_type(const induction *counter)
{
    return is_private_pointer(counter) ? "char *" : scalar_name(counter->variable->type);
}

/* `from` moved by `distance`, in the kept type. It may wrap. */
static void put_moved(writer *to, const induction *counter, const char *from, const char *distance)
{
    if (counter->variable->type == SCALAR_GLOBAL)
        put(to, "__upc_add($s, (long)($s), $x, $x)", from, distance, counter->size, counter->block);
    else if (is_private_pointer(counter))
        put(to, "(void *)((char *)$s + (long)($s))", from, distance);
    else
        put(to, "($s)((unsigned long)$s + $s)", kept_type(counter), from, distance);
}

static const char *local_name(const char *stem, int id, const induction *counter)
{
    return arena_printf("__upc_%s%d_%d", stem, id, counter->variable->number);
}

void put_first_counters(writer *to, const loop_plan *plan, int id)
{
    for (const induction *each = NULL; (each = next_counter(plan->loop->evolution, each));)
        put(to, "$s $s = $s$s; unsigned long $s = $p; ", kept_type(each),
            local_name("first", id, each), is_private_pointer(each) ? "(char *)" : "",
            name_of(each), local_name("step", id, each), each->step);
}

static void put_at(writer *to, int id, const induction *counter, const char *iteration)
{
    put_moved(to, counter, local_name("first", id, counter),
              arena_printf("%s * %s", local_name("step", id, counter), iteration));
    put(to, "; ");
}

void put_counters_at(writer *to, const loop_plan *plan, int id, const char *iteration)
{
    for (const induction *each = NULL; (each = next_counter(plan->loop->evolution, each));) {
        put(to, "$s = ", name_of(each));
        put_at(to, id, each, iteration);
    }
}

void put_strip_counters(writer *to, const loop_plan *plan, int id)
{
    for (const induction *each = NULL; (each = next_counter(plan->loop->evolution, each));) {
        put(to, "$s $s = ", kept_type(each), local_name("base", id, each));
        put_at(to, id, each, arena_printf("__upc_first%d", id));
    }
}

/* The back end vectorises by a counter only if it can see that the counter does not wrap. The plan
 * keeps a constant step's travel within an int. */
void put_counters(writer *to, const loop_plan *plan, int id)
{
    const char *travel = arena_printf("__upc_k%d", id);
    if (plan->allows & __upc_has_period)
        travel = arena_printf("%s * __upc_period%d", travel, id);
    if (plan->joined_block)
        travel = arena_printf("(%s + (int)((__upc_phase%d + __upc_k%d) / %ldUL * __upc_jump%d))",
                              travel, id, id, (long)plan->joined_block, id);
    for (const induction *each = NULL; (each = next_counter(plan->loop->evolution, each));) {
        const char *base = local_name("base", id, each);
        int64_t step;
        put(to, "$s = ", name_of(each));
        if (each->is_exact && scalar_is_signed(each->variable->type) &&
            poly_is_number(each->step, &step) && llabs(step) <= 1 << 30 &&
            each->variable->type != SCALAR_GLOBAL)
            put(to, "$s + $d * ($s)", base, step, travel);
        else
            put_moved(
                to, each, base,
                arena_printf("%s * (unsigned long)(%s)", local_name("step", id, each), travel));
        put(to, "; ");
    }
}

void put_advance(writer *to, const evolution *of, const char *iterations)
{
    for (const induction *each = NULL; (each = next_counter(of, each));) {
        put(to, "{ unsigned long __upc_distance = $p * $s; $s = ", each->step, iterations,
            name_of(each));
        put_moved(to, each, name_of(each), "__upc_distance");
        put(to, "; } ");
    }
}
