/* Arrays that grow at the end. */
#ifndef UPCRUN_PROFILE_GROW_H
#define UPCRUN_PROFILE_GROW_H

#include "../die.h"

/* The capacity is the least power of two that holds `count`. */
static inline void *with_room_for_one_more(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array
                               : must_have(reallocarray(array, count ? 2 * count : 1, size));
}

#define APPEND(array, count, element)                                                              \
    ((array) = with_room_for_one_more(array, count, sizeof *(array)),                              \
     (array)[(count)++] = (element))

#endif
