#include "info.h"

#include "base/settings.h"

#include <upland/version.h>

void info_print(void)
{
    printf("Upland %s\n", upl_version_string());
    settings_print_help(stdout);
}
