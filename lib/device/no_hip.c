/* Takes the place of hip/ in a build without it. */
#include "device/backend.h"

const slvi_backend *slvi_hip_backend(void)
{
    return NULL;
}

const char *slvi_hip_error_text(int code SLVI_UNUSED)
{
    return "an error that a Selvage built without HIP cannot name";
}
