/* Loops with strips. A counted one keeps its header, which comes round again after all the
 * iterations that were described, so any lower bound on their number will do:
 *
 *     for (HEADER) {
 *         if (the guard fails) describe the iterations
 *         do { take a strip;  for (k ...) { set the counters;  a version of BODY } } while (more);
 *         set the counters for the last of them
 *     }
 *
 * One that is whole leaves those two outer loops to the library, and its header runs once.
 *
 * Any other tests its condition within its strips:
 *
 *     for (FIRST CLAUSE; CONDITION;) {
 *         do { take a strip;  do a version of BODY while (STEP, CONDITION, and the strip lasts); }
 *         while (the strip ended first);
 *         break;
 *     } */
#include "optimise/emit/emitter.h"
#include "syntax/symbol.h"

/* A loop that is not counted is often short, so it begins with so many general iterations. */
enum { FIRST_ITERATIONS = 4 };

/* The iterations for which a strip pays, if their thread keeps changing. */
enum { FEWEST_SCATTERED = 128 };

static site site_for(const site *outer, const loop_plan *plan, unsigned which)
{
    site made = *outer;
    made.version = NEW(version, outer->version);
    made.viewing = which == __upc_by_views ? plan : made.viewing;
    made.box = plan->scope == SCOPE_BOX && which != __upc_general ? plan : NULL;
    made.streaming = which != __upc_general ? plan : NULL;
    made.is_in_general |= which == __upc_general && plan->scope != SCOPE_NONE;
    rewrite_accesses(&made, plan, which);
    return made;
}

typedef void version_writer(writer *to, const site *at, const loop_plan *plan, unsigned which);

/* Only the last has warnings, and it is the general one if there is that. */
static void put_versions(writer *to, const site *at, const loop_plan *plan,
                         version_writer *put_version)
{
    int id = id_of(at, plan->loop);
    for (unsigned which = __upc_by_views; which != 0; which >>= 1) {
        if (!(plan->versions & which))
            continue;
        site inside = site_for(at, plan, which);
        if (plan->versions & (which - 1))
            put(to, "if (__builtin_expect(__upc_version$i == $i, 1)) ", id, (int)which);
        put(to, "{ ");
        put_version(to, &inside, plan, which);
        put(to, plan->versions & (which - 1) ? "} else " : "} ");
    }
}

static void put_version_body(writer *to, const site *at, const loop_plan *plan, unsigned which)
{
    bool is_last = !(plan->versions & (which - 1));
    put(to, is_last ? "$>" : "");
    put_body(to, at, plan->loop);
    put(to, is_last ? "$<" : "");
}

/* Unless a header seems to come round again, clang warns that what the body sets may be unset. */
static void put_final_break(writer *to, int id)
{
    put(to, "{ int __upc_is_over$i = 1; if (__upc_is_over$i) break; } ", id, id);
}

/* Counted loops */

static void put_iterations(writer *to, const loop_plan *plan, int id, const char *first,
                           const char *end)
{
    put(to, "for (__upc_k$i = $s; __upc_k$i < $s; __upc_k$i++) { ", id, first, id, end, id);
    put_counters(to, plan, id);
}

/* If a sample of the indices leaps about in more memory than the caches hold, each few iterations
 * prefetch for some later ones. Opens a block in which those run. */
static void put_prefetching(writer *to, const site *at, const loop_plan *plan, int id)
{
    const char *first = arena_printf("__upc_from%d", id), *end = arena_printf("__upc_to%d", id);
    put(to, "int __upc_leaps$i = 0, $s, $s; if (__upc_count$i >= __upc_fewest_to_prefetch) ", id,
        first, end, id);
    put_iterations(to, plan, id, "0", "__upc_sample");
    put_lookahead(to, at, plan, LOOKAHEAD_SAMPLE);
    put(to,
        "} for ($s = 0; $s < __upc_count$i; $s = $s) { $s = __upc_prefetched_until($s, "
        "__upc_count$i, __upc_leaps$i); "
        "if ($s < __upc_count$i) ",
        first, first, id, first, end, end, first, id, id, end, id);
    put_iterations(to, plan, id, arena_printf("%s + __upc_prefetch_distance", first),
                   arena_printf("%s + __upc_prefetch_distance", end));
    put_lookahead(to, at, plan, LOOKAHEAD_ELEMENTS);
    put(to, "} ");
    if (plan->scope == SCOPE_OUTER) {
        put(to, "if ($s < __upc_count$i) ", end, id);
        put_iterations(to, plan, id, arena_printf("%s + __upc_prefetch_distance / 2", first),
                       arena_printf("%s + __upc_prefetch_distance / 2", end));
        put_lookahead(to, at, plan, LOOKAHEAD_ROWS);
        put(to, "} ");
    }
    put_iterations(to, plan, id, first, end);
}

static void put_counted_version(writer *to, const site *at, const loop_plan *plan, unsigned which)
{
    int id = id_of(at, plan->loop);
    bool prefetches = which == __upc_by_views && has_lookahead(plan);
    if (which == __upc_by_views)
        put_cursors(to, plan, id);
    if (which == __upc_by_streams) {
        put_homes(to, plan, id);
        put_row_lookahead(to, at, plan);
    }
    if (which == __upc_by_streams && plan->is_unaliased)
        put_unaliasing(to, plan, id);
    if (prefetches)
        put_prefetching(to, at, plan, id);
    else
        put_iterations(to, plan, id, "0", arena_printf("__upc_count%d", id));
    put_version_body(to, at, plan, which);
    put(to, prefetches ? "} } " : "} ");
    put(to, which != __upc_general && (plan->is_guarded || plan->is_unaliased)
                ? "__upc_forget_memory(); "
                : "");
}

static void put_counted_strip(writer *to, const loop_plan *plan, int id)
{
    put(to, plan->is_guarded || plan->bypass ? "if (__builtin_expect(__upc_more$i, 0)) { " : "{ ",
        id);
    put_next_strip(to, plan, id);
    put(to, "__upc_more$i = __upc_loop$i.left != 0; __upc_first$i = __upc_loop$i.first; } ", id, id,
        id, id);
    if (plan->allows & __upc_has_period)
        put(to, "int __upc_period$i = __upc_loop$i.period; ", id, id);
    if (plan->joined_block)
        put(to,
            "unsigned long __upc_phase$i = __upc_loop$i.phase, __upc_jump$i = __upc_loop$i.jump; ",
            id, id, id, id);
    put_strip_counters(to, plan, id);
}

static const char *stop_after_jump(const loop_plan *plan, int id)
{
    return plan->loop->effects.jump_out
               ? arena_printf("if (__upc_k%d < __upc_count%d) break; ", id, id)
               : "";
}

static void put_each_strip(writer *to, const site *at, const loop_plan *plan, int id)
{
    const char *stop = stop_after_jump(plan, id);
    put(to,
        plan->is_whole ? "while ((__upc_count$i = __upc_take_strip(&__upc_loop$i)) > 0) { "
                       : "do { ",
        id, id);
    put_counted_strip(to, plan, id);
    put_versions(to, at, plan, put_counted_version);
    put(to, plan->is_whole ? "} " : "$s} while (__upc_more$i); $s", stop, id, stop);
}

static void put_each_iteration(writer *to, const site *at, const loop_plan *plan, int id)
{
    put(to, "__upc_k$i = 0; while (__upc_take_iteration(&__upc_loop$i)) { ", id, id);
    put_next_strip(to, plan, id);
    put_counters_at(to, plan, id, arena_printf("__upc_loop%d.first", id));
    put_versions(to, at, plan, put_version_body);
    put(to, "} ");
}

static void put_ending(writer *to, const loop_plan *plan, int id)
{
    if (plan->is_whole) {
        put_counters_at(to, plan, id, arena_printf("__upc_left%d", id));
        put_final_break(to, id);
        return;
    }
    if (!plan->is_exact) {
        put_counters_at(to, plan, id, arena_printf("(__upc_left%d - 1)", id));
        return;
    }
    put(to, "int __upc_is_last$i = __upc_left$i < $x; ", id, id, plan->most_iterations);
    put_counters_at(to, plan, id, arena_printf("(__upc_left%d - !__upc_is_last%d)", id, id));
    put(to, "if (__builtin_expect(__upc_is_last$i, 1)) break; ", id);
}

/* Whether the next iteration is certain to come as far as this write. */
static bool is_sure_to_come(const loop_ir *whole, const occurrence *write)
{
    const effects *does = &whole->effects;
    return write->always_in == whole && !does->jump_out && !does->synchronisation.cause &&
           (!does->noreturn_exits || does->weakest_exit == EXIT_BLIND);
}

/* A store that the program does not make could then undo another thread's. */
static bool may_be_shared(const nest *within, const symbol *object)
{
    return object->has_escaped || within->is_in_directive || object->storage == KEYWORD_STATIC ||
           object->storage == KEYWORD_EXTERN;
}

/* What the body sets, the back end could not tell to be set after a loop that is not empty. */
static void put_definitions(writer *to, const loop_plan *plan)
{
    const loop_ir *whole = plan->loop;
    for (const variable *each = whole->evolution->nest->variables; each && !plan->affinity;
         each = each->next) {
        const occurrence *first = first_occurrence_in(each, whole);
        if (!first || first->reads || !each->object || each->object->depth == 0 ||
            each->type == SCALAR_GLOBAL || each->type == SCALAR_NONE ||
            !is_visible_at(whole->evolution->nest, each->object, whole))
            continue;
        bool is_dead = is_sure_to_come(whole, first);
        if (is_dead || !may_be_shared(whole->evolution->nest, each->object))
            put(to, "__asm__(\"\" : \"$sg\"($s)); ", is_dead ? "=" : "+", each->object->name->text);
    }
}

/* A short body has a copy of its own for when the guard holds, with nothing else on the way. */
static void put_guarded_start(writer *to, const site *at, const loop_plan *plan, int id)
{
    put(to, "if (__builtin_expect(");
    if (plan->is_exact)
        put(to, "__upc_left$i - 1 < $x - 1 && ", id, plan->most_iterations);
    put_guard(to, plan, id);
    put(to,
        ", 1)) { __upc_more$i = 0; __upc_count$i = __upc_left$i; __upc_version$i = "
        "__upc_by_streams; ",
        id, id, id, id);
    put_guarded_pointers(to, plan, id);
    if (plan->is_short && !at->is_in_general) {
        site inside = site_for(at, plan, __upc_by_streams);
        put_strip_counters(to, plan, id);
        put_counted_version(to, &inside, plan, __upc_by_streams);
        put(to, "$s", stop_after_jump(plan, id));
        put_ending(to, plan, id);
        put(to, "continue; ");
    }
    put(to, "} else ");
}

static void put_bypass(writer *to, const loop_plan *plan, int id)
{
    if (plan->bypass == BYPASS_IF_SHORT)
        put(to, "if (__upc_left$i < $i) ", id, FEWEST_SCATTERED);
    else
        put(to, "if (!__upc_has_other_hosts()) ");
    put(to,
        "{ __upc_more$i = 0; __upc_count$i = __upc_left$i; __upc_version$i = __upc_general; "
        "__upc_loop$i.period = 1; __upc_loop$i.phase = __upc_loop$i.jump = 0; } else ",
        id, id, id, id, id, id, id);
}

static void put_described_iterations(writer *to, const site *at, const loop_plan *plan)
{
    int id = id_of(at, plan->loop);
    put(to, "unsigned long __upc_left$i = ", id);
    bool is_cut_later = plan->is_guarded && plan->is_exact;
    put_invariant(to, at, is_cut_later ? plan->loop->evolution->trips.at_least : plan->iterations);
    put(to, ", __upc_first$i = 0; int __upc_more$i = 1; ", id, id);
    put_definitions(to, plan);
    put_first_counters(to, plan, id);
    put_declarations(to, plan, id, at);
    if (plan->affinity && plan->loop->effects.may_reach_forall)
        put_forall_entry(to, id);
    else if (plan->affinity)
        put(to, "const int __upc_nested$i = __upc_is_nested(); ", id);
    if (plan->is_guarded)
        put_guarded_start(to, at, plan, id);
    put(to, "{ ");
    if (is_cut_later)
        put(to, "__upc_left$i = __upc_least(__upc_left$i, $x); ", id, id, plan->most_iterations);
    if (plan->bypass)
        put_bypass(to, plan, id);
    put(to, "{ ");
    put_description(to, plan, id);
    put(to, "} } ");
    (plan->is_stepped ? put_each_iteration : put_each_strip)(to, at, plan, id);
    put_ending(to, plan, id);
}

void put_counted_loop(writer *to, const site *at, const loop_plan *plan, bool is_started)
{
    const node *whole = plan->loop->source;
    if (plan->loop->tests_first)
        put_header(to, whole, is_started, true);
    else
        put(to, " do ");
    put(to, "{ ");
    put_uses(to, loop_parts(whole).affinity);
    put(to, "$<");
    put_described_iterations(to, at, plan);
    put(to, "$>}");
    if (!plan->loop->tests_first) {
        put(to, " while (");
        put_child(to, whole, loop_condition(whole));
        put(to, ");");
    }
}

/* Other loops */

static void put_uncounted_version(writer *to, const site *at, const loop_plan *plan, unsigned which)
{
    const node *whole = plan->loop->source, *step = loop_parts(whole).step,
               *condition = loop_condition(whole);
    int id = id_of(at, plan->loop);
    const version *outer = to->version;
    bool is_loud = which == __upc_general;
    put(to, "do");
    put_version_body(to, at, plan, which);
    to->version = at->version;
    put(to, "while (");
    if (step)
        put(to, is_loud ? "(void)($>$v$<), " : "(void)($v), ", step);
    if (condition)
        put(to, is_loud && !plan->loop->tests_first ? "($>$v$<) && " : "($v) && ", condition);
    to->version = outer;
    put(to, "((++__upc_k$i < __upc_count$i && ", id, id);
    if (which == __upc_general)
        put(to, "1");
    else
        put_window_tests(to, plan, id);
    put(to, ") || (__upc_goes_on$i = 1, 0))); ", id);
    put(to, which == __upc_general ? "" : "__upc_forget_memory(); ");
}

static void put_uncounted_strip(writer *to, const loop_plan *plan, int id)
{
    if (plan->is_guarded) {
        put(to, "if (__builtin_expect(");
        put_guard(to, plan, id);
        put(to, ", 1)) { __upc_count$i = __upc_longest_strip; __upc_version$i = __upc_by_streams; ",
            id, id);
        put_guarded_pointers(to, plan, id);
        put(to, "} else ");
    }
    if (plan->scope == SCOPE_LEAF)
        put(to,
            "if (__upc_turn$i == 0) { __upc_count$i = $i; __upc_version$i = __upc_general; } else ",
            id, id, FIRST_ITERATIONS, id);
    put(to, "{ unsigned long __upc_left$i = $x; ", id, plan->iterations);
    put_description(to, plan, id);
    put_next_strip(to, plan, id);
    put(to, "if (!(");
    put_window_tests(to, plan, id);
    put(to,
        ") && __upc_version$i != __upc_general) __upc_version$i = __upc_general, __upc_count$i = "
        "1; } ",
        id, id, id);
}

void put_uncounted_loop(writer *to, const site *at, const loop_plan *plan, bool is_started)
{
    const node *whole = plan->loop->source;
    int id = id_of(at, plan->loop);
    put_header(to, whole, is_started, false);
    put(to, "{ ");
    put_uses(to, loop_parts(whole).affinity);
    put(to, "$<unsigned long __upc_turn$i = $i; int __upc_goes_on$i; ", id,
        plan->scope != SCOPE_LEAF, id);
    put_declarations(to, plan, id, at);
    if (!plan->guard_scope)
        put_ranges(to, plan, id);
    put(to, "do { ");
    for (const range *each = plan->ranges; each; each = each->next)
        put(to, "unsigned long __upc_fixed$i_$i = $p; ", id, each->number,
            poly_add(each->fixed, poly_number((uint64_t)each->lowest)));
    put_uncounted_strip(to, plan, id);
    put(to, "__upc_k$i = __upc_goes_on$i = 0; __upc_turn$i++; ", id, id, id);
    put_versions(to, at, plan, put_uncounted_version);
    if (plan->loop->may_fall_through) {
        put(to, "} while (__upc_goes_on$i); ", id);
        put_final_break(to, id);
    } else { /* it must still seem endless, or the back end warns of what follows */
        put(to, "} while (1); ");
    }
    put(to, "$>}");
}
