#include "config.h"

#include <selvage/status.h>

const char *slv_version(void)
{
    return PACKAGE_VERSION;
}

const char *slv_build_description(void)
{
    return SLVI_BUILD_DESCRIPTION;
}
