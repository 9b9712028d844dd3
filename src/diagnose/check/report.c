#include "diagnose/check/report.h"

#include "base/status.h"
#include "memory/types.h"
#include "memory/window.h"
#include "net/net.h"
#include "observe/lines.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct message {
    char text[960];
} message;

phrase report_place(site where)
{
    lines_are_discreet = true;
    const phrase place = call_trace_phrase(&(call_trace){{where}});
    return *place.text ? place : phrase_of("an unknown line");
}

__attribute__((format(printf, 4, 0))) static message
compose(origin who, const phrase *place, const char *label, const char *format, va_list arguments)
{
    message made = {""};
    int used =
        snprintf(made.text, sizeof made.text, "%s %d: %s%s%s: %s", face_term("rank"), who.rank,
                 who.routine ? who.routine : "", who.routine ? " at " : "", place->text, label);
    vsnprintf(made.text + used, sizeof made.text - (size_t)used, format, arguments);
    const char *call = who.routine || who.rank != upl_impl_job.rank ? who.routine : status_call;
    face_reword(call, made.text + used, sizeof made.text - (size_t)used);
    return made;
}

void report_mistake(origin who, const char *format, ...)
{
    const phrase place = report_place(who.where);
    va_list arguments;
    va_start(arguments, format);
    const message made = compose(who, &place, "", format, arguments);
    va_end(arguments);
    status_end(1, made.text);
}

/* Warnings. Only rank 0's host prints them, so it alone need know which have been printed. */

typedef struct warning {
    uint64_t lines[2]; /* hashes; the compiler may give one line several sites */
    message words;
} warning;

static uint64_t hash_of(const char *text)
{
    uint64_t hash = 0;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
    return hash;
}

static void print_once(const check_state *check, const warning *given)
{
    if (uses_is_new_pair(&check->shadow.uses, given->lines[0], given->lines[1]))
        status_print(given->words.text);
}

void report_warning(const check_state *check, origin who, site other, const char *format, ...)
{
    const phrase place = report_place(who.where);
    va_list arguments;
    va_start(arguments, format);
    const warning made = {{hash_of(place.text), hash_of(report_place(other).text)},
                          compose(who, &place, "warning: ", format, arguments)};
    va_end(arguments);
    if (map_is_remote(&check->job->map, 0))
        net_send_uncounted(check->job->net, 0, MESSAGE_WARNING, &made, sizeof made);
    else
        print_once(check, &made);
}

static upl_status handle_warning(void *context, const net_message *arrived)
{
    const check_state *check = context;
    const warning *heard = arrived->data;
    if (check->shadow.room == 0 || arrived->bytes != sizeof *heard ||
        !memchr(heard->words.text, '\0', sizeof heard->words))
        return net_refuse(arrived, "warning");
    print_once(check, heard);
    return UPL_OK;
}

void report_register(check_state *check)
{
    net_register_message(check->job->net, MESSAGE_WARNING,
                         (message_handler){handle_warning, check});
}

void report_conflict(const check_state *check, int rank, upl_ptr at, use_id use, use_id conflict)
{
    const use_index *uses = &check->shadow.uses;
    if (!uses_is_new_pair(uses, use_site(uses, use), use_site(uses, conflict)))
        return;
    bool is_atomic = use_domain(uses, use), was_atomic = use_domain(uses, conflict);
    report_warning(
        check, (origin){rank, use_site(uses, use), NULL}, use_site(uses, conflict),
        "%s is used %s here, and %s at %s, with no barrier between, so it has no atomicity; "
        "use one domain for both, or put a barrier between them",
        pointer_phrase(at).text, is_atomic ? "through an atomic domain" : "by plain access",
        !was_atomic ? "by plain access"
        : is_atomic ? "through another"
                    : "through an atomic domain",
        report_place(use_site(uses, conflict)).text);
}

/* Objects */

typedef struct static_name {
    uint64_t offset;
    const char *name;
    const struct static_name *next;
} static_name;

/* Without memory for it, the object stays nameless. */
void report_name_static(check_state *check, uint64_t offset, const char *name)
{
    static_name *added = malloc(sizeof *added);
    if (added) {
        *added = (static_name){offset, name, check->static_names};
        check->static_names = added;
    }
}

static phrase static_phrase(const check_state *check, upl_ptr start)
{
    for (const static_name *each = check->static_names; each; each = each->next)
        if (each->offset == start.offset)
            return phrase_of("'%s'", each->name);
    return phrase_of("a static object");
}

static message object_words(const check_state *check, const shadow_object *object)
{
    message made;
    snprintf(made.text, sizeof made.text, "%s %" PRIu64 " bytes %s %s",
             zone_of(object->start) == ZONE_SYMMETRIC ? "that rank's" : "the", object->bytes,
             object->is_static ? "of" : "allocated at",
             (object->is_static ? static_phrase(check, object->start)
                                : report_place(use_site(&check->shadow.uses, object->allocated_by)))
                 .text);
    return made;
}

static phrase touch_phrase(touch_kind what, uint64_t bytes)
{
    static const char *const names[TOUCH_KINDS] = {
        "a read of", "a write of", "an atomic operation on", "a use of the lock of"};
    return phrase_of("%s %" PRIu64 " byte%s", names[what], bytes, bytes == 1 ? "" : "s");
}

static phrase access_phrase(touch_kind what, upl_ptr at, uint64_t bytes)
{
    const phrase touch = touch_phrase(what, bytes);
    return upl_ptr_is_null(at) ? touch : phrase_of("%s at %s", touch.text, pointer_phrase(at).text);
}

void report_wild(origin who, touch_kind what, upl_ptr at, uint64_t bytes)
{
    if (at.offset < UPL_IMPL_ORIGIN)
        report_mistake(who, "%s is through a null pointer; allocate it first, and check the result",
                       access_phrase(what, at, bytes).text);
    report_mistake(who,
                   "%s is outside every allocation; check the index, and that the pointer was set",
                   access_phrase(what, at, bytes).text);
}

void report_outside(const check_state *check, origin who, touch_kind what, upl_ptr at,
                    uint64_t bytes)
{
    const shadow_object object = shadow_nearest(&check->shadow, at);
    if (upl_ptr_is_null(object.start))
        report_wild(who, what, at, bytes);
    int64_t index = (int64_t)(at.offset - object.start.offset);
    if (object.is_freed && (uint64_t)index < object.bytes)
        report_mistake(who,
                       "%s is after free: it is at byte %" PRId64 " of %s and freed at %s; "
                       "free it only when every rank has finished with it",
                       access_phrase(what, at, bytes).text, index,
                       object_words(check, &object).text,
                       report_place(use_site(&check->shadow.uses, object.freed_by)).text);
    report_mistake(who,
                   "%s is out of bounds: it starts at byte %" PRId64 " of %s; check the index, the "
                   "block size and the size of the %s",
                   access_phrase(what, at, bytes).text, index, object_words(check, &object).text,
                   object.is_static ? "array" : "allocation");
}

void report_outside_variable(origin who, touch_kind what, const program_variable *of,
                             uintptr_t address, uint64_t bytes, int rank)
{
    report_mistake(who,
                   "%s at address 0x%" PRIxPTR " of rank %d is out of bounds: it starts at byte "
                   "%zu of that rank's %zu bytes of '%s'; check the index, the count and the size "
                   "of the variable",
                   touch_phrase(what, bytes).text, address, rank, (size_t)(address - of->start),
                   of->size, variable_name(of).text);
}

void report_bad_free(const check_state *check, origin who, upl_ptr at)
{
    const shadow_object object = shadow_nearest(&check->shadow, at);
    if (object.is_freed && upl_ptr_equal(at, object.start))
        report_mistake(who,
                       "double free of %s, which was freed at %s; free an allocation once, from "
                       "one rank or collectively",
                       pointer_phrase(at).text,
                       report_place(use_site(&check->shadow.uses, object.freed_by)).text);
    report_mistake(who,
                   "a free of %s, which is not the start of a live allocation; free the pointer "
                   "that the allocation gave",
                   pointer_phrase(at).text);
}
