#include "observe/awaiting.h"

awaiting_timer *_Atomic awaiting_timed_by;

bool awaiting_look_at_text(void *text, sighting *seen)
{
    seen->what = phrase_of("%s", (const char *)text);
    return true;
}
