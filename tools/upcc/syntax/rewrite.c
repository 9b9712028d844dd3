#include "syntax/rewrite.h"

#include "source/arena.h"

void rewrite_add(const node *original, rewrite model)
{
    node *changed = (node *)(uintptr_t)original;
    model.next = changed->rewrites;
    changed->rewrites = arena_copy(&model, sizeof model);
}

const rewrite *rewrite_of(const node *original, const version *within)
{
    for (; original->rewrites; within = within->outer) {
        for (const rewrite *each = original->rewrites; each; each = each->next) {
            if (each->within == within)
                return each;
        }
        if (!within)
            break;
    }
    return NULL;
}

bool rewrite_expose(node *any)
{
    bool is_found = any->rewrites != NULL;
    for (node *child = any->children; child; child = child->next)
        is_found |= rewrite_expose(child);
    any->traits |= is_found ? HAS_UPC : 0;
    return is_found;
}
