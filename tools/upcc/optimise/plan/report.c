/* What --report-loops prints: a line for each loop, and one for each access that could do better.
 */
#include "optimise/plan/planner.h"
#include "source/diagnose.h"
#include "syntax/inlined.h"
#include "syntax/unit.h"

/* For one access, and for several. */
static const char *const phrases[TRANSPORTS][2] = {
    [TRANSPORT_NONE] = {"is the thread's own", "are the thread's own"},
    [TRANSPORT_BULK] = {"moves in bulk", "move in bulk"},
    [TRANSPORT_STRIDED] = {"moves in strided transfers", "move in strided transfers"},
    [TRANSPORT_IN_FLIGHT] = {"is kept in flight", "are kept in flight"},
    [TRANSPORT_PIPELINED] = {"is pipelined", "are pipelined"},
    [TRANSPORT_BATCHED] = {"is sent in batches", "are sent in batches"},
    [TRANSPORT_READ_AHEAD] = {"is cached with read-ahead", "are cached with read-ahead"},
    [TRANSPORT_SEARCH] = {"is kept in flight only for the first few steps",
                          "are kept in flight only for the first few steps"},
    [TRANSPORT_TRIP_PER_ROW] = {"costs a round trip for each row that is not cached",
                                "cost a round trip for each row that is not cached"},
    [TRANSPORT_CACHED] = {"costs a round trip for each element that is not cached",
                          "cost a round trip for each element that is not cached"},
    [TRANSPORT_ROUND_TRIP] = {"costs a round trip for each element",
                              "cost a round trip for each element"}};

static bool is_reported(const node *source)
{
    return unit.optimising.reports_loops && !source->first->file->is_system;
}

static const char *explained(reason why)
{
    return !why.cause   ? ""
           : why.advice ? arena_printf(": %s; %s", why.cause, why.advice)
                        : arena_printf(": %s", why.cause);
}

static const char *joined(const char *first, const char *separator, const char *second)
{
    return *first && *second ? arena_printf("%s%s%s", first, separator, second)
           : *first          ? first
                             : second;
}

static const char *visits_phrase(const loop_plan *plan)
{
    if (plan->affinity || plan->skip.count)
        return "visits only the thread's own iterations";
    return plan->skip.why_not.cause
               ? arena_printf("tests every iteration%s", explained(plan->skip.why_not))
               : "";
}

/* Loops that are left alone */

static bool has_access(const node *any, bool is_place)
{
    bool is_found = !is_place && any->kind < NODE_DECLARATION && node_is_shared_lvalue(any) &&
                    node_is_read(any);
    is_place = any->kind == NODE_ADDRESS || any->kind == NODE_SIZE ||
               (is_place && any->kind == NODE_PARENTHESES) ||
               (any->kind == NODE_MEMBER && any->at->kind == '.');
    for (const node *child = any->children; child && !is_found; child = child->next)
        is_found = (child->traits & HAS_UPC) && child->kind != NODE_LOOP && !node_is_while(child) &&
                   has_access(child, is_place);
    return is_found;
}

static void report_general(const node *source, const char *visits, reason why, bool is_cached)
{
    const char *accesses =
        !has_access(source, false)
            ? ""
            : arena_printf("its shared accesses are general, and between hosts "
                           "%s%s",
                           is_cached ? "its reads are only cached" : "each read costs a round trip",
                           explained(why));
    if (*visits || *accesses)
        note_at(source->first, "loop: %s", joined(visits, "; ", accesses));
}

void report_unplanned(const node *source, reason why)
{
    if (is_reported(source))
        report_general(
            source,
            loop_parts(source).affinity ? arena_printf("tests every iteration: %s", why.cause) : "",
            why, false);
}

/* Planned ones */

/* A counted loop's header is evaluated once for many iterations. Beside synchronisation, a callee's
 * loops are nests of their own. */
static bool counts_for(const nest_plan *self, const loop_ir *whole, const access *any)
{
    bool is_callees = !self->covers_inner_loops &&
                      (any->loop->is_in_call || (!any->cell && whole->effects.may_wait));
    return any->is_shared && own_loop_of(any->loop) == whole && !is_callees &&
           (self->loops[whole->number].form != LOOP_COUNTED ||
            loop_body_holds(whole, any->position));
}

static reason why_general(const nest_plan *self, const access *any)
{
    const loop_plan *its = &self->loops[own_loop_of(any->loop)->number];
    reason why = objection_to(any);
    if (!why.cause && its->routes)
        why = its->routes[any->number].why_not;
    if (!why.cause && !self->covers_inner_loops && !is_leaf(its->loop))
        why = its->loop->effects.synchronisation;
    return why.cause            ? why
           : its->why_not.cause ? its->why_not
                                : (reason){.cause = "it is outside the innermost loop"};
}

static const char *copy_phrase(const node *code, const node *whole)
{
    for (const node *child = code->children; child; child = child->next) {
        if (whole->first < child->first || whole->end > child->end)
            continue;
        return child->kind == NODE_CHOICE && node_is_inlined_body(node_bare(child))
                   ? arena_printf(", as called on line %u", child->first->line)
                   : copy_phrase(child, whole);
    }
    return "";
}

static void report_access(const nest_plan *self, const access *any)
{
    const access_plan *chosen = &self->accesses[any->number];
    reason why = why_general(self, any);
    bool is_said_twice =
        chosen->transport >= TRANSPORT_READ_AHEAD && why.cause == chosen->why_not.cause;
    const char *near =
        plain_route(self, any) || any->is_atomic
            ? ""
            : arena_printf("on one host it is general%s", is_said_twice ? "" : explained(why));
    const char *far = chosen->transport < TRANSPORT_READ_AHEAD ||
                              (chosen->transport == TRANSPORT_READ_AHEAD && !chosen->why_not.cause)
                          ? ""
                          : arena_printf("between hosts it %s%s", phrases[chosen->transport][0],
                                         explained(chosen->why_not));
    const char *called =
        any->callers || !any->cell ? arena_printf("an access in '%s'", quote(any->at->left)) : NULL;
    if (any->callers && any->source->kind != NODE_CALL)
        called = arena_printf("'%s' in '%s'", quote(any->source), quote(any->at->left));
    if (*near || *far)
        note_at(any->at->first, "%s%s: %s", called ? called : arena_printf("'%s'", quote(any->at)),
                copy_phrase(self->nest->function, any->at), joined(near, ". And ", far));
}

static void report_loop(const nest_plan *self, const loop_ir *whole)
{
    int all = 0, plain = 0, counts[TRANSPORTS] = {0};
    for (const access *each = NULL; (each = next_access(whole, each));) {
        if (counts_for(self, whole, each)) {
            all++;
            plain += plain_route(self, each) || each->is_atomic;
            counts[self->accesses[each->number].transport]++;
        }
    }
    const char *far = "",
               *visits = whole->affinity ? visits_phrase(&self->loops[whole->number]) : "";
    for (transport each = 0; each < TRANSPORTS; each++) {
        if (counts[each] > 0)
            far = joined(far, ", ",
                         arena_printf("%d %s", counts[each], phrases[each][counts[each] > 1]));
    }
    const char *accesses =
        all == 0 ? ""
                 : arena_printf("%d of %d shared accesses are plain C; between hosts, %s", plain,
                                all, far);
    if (*visits || *accesses)
        note_at(whole->source->first, "loop%s: %s",
                copy_phrase(self->nest->function, whole->source), joined(visits, "; ", accesses));
    for (const access *each = NULL; (each = next_access(whole, each));) {
        if (counts_for(self, whole, each))
            report_access(self, each);
    }
    for (const loop_ir *inner = whole->inner; inner && self->covers_inner_loops;
         inner = inner->next) {
        if (!inner->is_in_call)
            report_loop(self, inner);
    }
}

void report_nest(const nest_plan *self, const node *source)
{
    if (is_reported(source) && self->nest->obstacle.cause)
        report_general(source, visits_phrase(self->loops), self->nest->obstacle, self->is_open);
    else if (is_reported(source))
        report_loop(self, self->nest->root);
}
