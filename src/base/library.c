#include "base/library.h"

#include "base/status.h"

#include <dlfcn.h>
#include <link.h>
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

/* The first object is the executable. */
static int find_interpreter(struct dl_phdr_info *object, size_t size, void *is_found)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        *(bool *)is_found |= object->dlpi_phdr[i].p_type == PT_INTERP;
    return 1;
}

upl_status library_check_threads(const char *name)
{
    bool is_dynamic = false;
    dl_iterate_phdr(find_interpreter, &is_dynamic);
    if (is_dynamic)
        return UPL_OK;
    return status_fail(UPL_ERR_SYSTEM,
                       "upl_init: this job needs %s, which cannot run in a program linked with "
                       "-static; link with -static-libupland instead",
                       name);
}
