#include "base/library.h"

#include "base/status.h"

#include <dlfcn.h>
#include <string.h>

upl_status library_load(const char *file, const char *package, const library_import *imports)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_GLOBAL); /* its own plug-ins need its names */
    for (; imports->name; imports++) {
        void *address = library ? dlsym(library, imports->name) : NULL;
        if (!address)
            return status_fail(UPL_ERR_SYSTEM,
                               "upl_init: this job needs %s on every host; install it: %.200s",
                               package, dlerror());
        memcpy(imports->address, &address, sizeof address);
    }
    return UPL_OK;
}
