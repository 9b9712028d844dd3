/* The loader does not know that Upland needs what it opens by dlopen. It runs destructors in the
 * order of loading, but holds a library's back until all that need it have had theirs. */
#include "job/exit_order.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <stddef.h>

static bool is_networks(const struct link_map *object)
{
    return fnmatch("*/lib@(ucp|uct|pmix)[.-]*", object->l_name, FNM_EXTMATCH) == 0;
}

/* dlsym searches the object and all that it needs. */
static bool is_or_needs_upland(const struct link_map *object)
{
    void *handle = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return false;
    const bool is_found = dlsym(handle, "upl_init");
    dlclose(handle);
    return is_found;
}

bool exit_order_spares_network(void)
{
    struct link_map *object = NULL;
    dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &object);
    while (object && !is_networks(object))
        object = object->l_next;
    while (object && !is_or_needs_upland(object))
        object = object->l_next;
    return !object;
}
