/* The library's side of <upland/view.h>. */
#ifndef ACCESS_VIEW_H
#define ACCESS_VIEW_H

#include "base/phrase.h"

#include <upland/view.h>

/* The message for a call whose index is not below the view's `count`. */
phrase view_refusal(const char *refused, size_t index, size_t count);

#endif
