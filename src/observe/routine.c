#include "observe/routine.h"

#include "base/face.h"
#include "observe/site.h"

#include <ctype.h>

enum { LONGEST_NAME = 63 };

const char routine_origin[] = "";
struct routine_module routine_module;

void upl_impl_face_register(const upl_impl_face *face)
{
    site_module_span((uintptr_t)face->code_begin, &routine_module.start, &routine_module.size);
    faces.separate = face;
}

/* It may look between a module's objects. */
__attribute__((no_sanitize("address"))) static bool is_identifier(const char *text)
{
    size_t length = 0;
    while (length < LONGEST_NAME && (isalnum((unsigned char)text[length]) || text[length] == '_'))
        length++;
    return length > 0 && text[length] == '\0';
}

const char *routine_name(routine_id id)
{
    const uintptr_t origin = id & 1 ? routine_module.start : (uintptr_t)routine_origin;
    const uintptr_t name = origin + (uintptr_t)(intptr_t)(id >> 1);
    const site first = site_at(name);
    const bool is_mapped = first && first - site_at(origin) == name - origin &&
                           site_at(name + LONGEST_NAME) == first + LONGEST_NAME;
    return id && is_mapped && is_identifier((const char *)name) ? (const char *)name : NULL;
}
