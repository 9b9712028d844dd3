#include <upland/version.h>

int upl_version(void)
{
    return UPL_VERSION;
}

const char *upl_version_string(void)
{
    return UPLAND_VERSION_STRING;
}
