#include "base/face.h"

#include "base/numbers.h"
#include "base/phrase.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct face_registry faces;
UPL_IMPL_THREAD_LOCAL upl_impl_collective_call upl_impl_collective;

const char *face_routine(void)
{
    return status_call && !strchr(status_call, ' ') ? status_call : NULL;
}

const upl_impl_face *face_of_program(void)
{
    return faces.built_in ? faces.built_in : faces.separate;
}

static bool is_among(const char *call, const char *pattern)
{
    return call && fnmatch(pattern, call, FNM_EXTMATCH) == 0;
}

/* NULL if it is no face's. */
static const upl_impl_face *face_of_call(const char *call)
{
    const upl_impl_face *separate = faces.separate, *built_in = faces.built_in;
    if (separate && is_among(call, separate->routines))
        return separate;
    return built_in && is_among(call, built_in->routines) ? built_in : NULL;
}

/* Terms */

/* The one that `text` begins with; or with `is_whole`, that it is. */
static const upl_impl_term *find_term(const upl_impl_term *table, const char *call,
                                      const char *text, bool is_whole)
{
    for (const upl_impl_term *each = table; each->cores; each++) {
        const size_t length = strlen(each->cores);
        if (strncmp(text, each->cores, length) == 0 &&
            (each->cores[length - 1] == '_' || strchr(is_whole ? "" : " ,;')|", text[length])) &&
            (!each->routines || is_among(call, each->routines)))
            return each;
    }
    return NULL;
}

const char *face_term(const char *cores)
{
    const upl_impl_face *face = face_of_program();
    const upl_impl_term *found = face ? find_term(face->terms, NULL, cores, true) : NULL;
    return found ? found->faces : cores;
}

const char *face_parameter(const char *call, const char *cores)
{
    const upl_impl_face *face = face_of_call(call);
    const upl_impl_term *found = face ? find_term(face->parameters, call, cores, true) : NULL;
    return found ? found->faces : cores;
}

/* Reports */

/* Puts `with` in the place of the first `length` bytes of a text that has `size` to lie in. */
static void replace(char *text, size_t size, size_t length, const char *with)
{
    const size_t added = smaller(strlen(with), size - 1);
    const size_t kept = smaller(strlen(text + length), size - 1 - added);
    memmove(text + added, text + length, kept);
    memcpy(text, with, added);
    text[added + kept] = '\0';
}

static void reword_start(const upl_impl_face *face, const char *call, char *text, size_t size)
{
    static const char offset[] = "offset 0x"; /* as in pointer_phrase */
    const upl_impl_term *term = find_term(face->terms, call, text, false);
    char *end;
    uint64_t address;
    if (term)
        replace(text, size, strlen(term->cores), term->faces);
    else if (strncmp(text, offset, strlen(offset)) == 0 &&
             face->find_address(strtoull(text + strlen(offset), &end, 16), &address))
        replace(text, size, (size_t)(end - text),
                phrase_of("%s 0x%" PRIx64, face->address_term, address).text);
}

/* What is in double quotes is the program's own, such as a thread's name. */
void face_reword(const char *call, char *text, size_t size)
{
    const upl_impl_face *face = face_of_call(call);
    if (!face) {
        face = face_of_program();
        call = NULL;
    }
    bool is_quoted = false;
    for (size_t at = 0; face && text[at]; at++) {
        is_quoted ^= text[at] == '"';
        if (!is_quoted && (at == 0 || strchr(" (|", text[at - 1])))
            reword_start(face, call, text + at, size - at);
    }
}
