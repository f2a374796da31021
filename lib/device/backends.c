#include "base/util.h"
#include "device/backend.h"

#include <strings.h>

slv_status slvi_backend_named(const char *name, const slvi_backend **backend)
{
    SLVI_NEED(name);
    const slvi_backend *const built[] = {slvi_hip_backend(), &slvi_host_backend, &slvi_strict_backend};
    char choices[64] = "";
    for (int i = 0; i < SLVI_COUNT(built); i++) {
        if (!built[i])
            continue;
        if (strcasecmp(name, built[i]->name) == 0) {
            *backend = built[i];
            return SLV_OK;
        }
        slvi_append(choices, sizeof choices, "%s%s", *choices ? ", " : "", built[i]->name);
    }
    if (strcasecmp(name, "hip") == 0)
        return SLVI_FAIL(
            SLV_ERR_UNSUPPORTED,
            "this Selvage was built without HIP (see ./configure --with-hip); the choices are %s", choices);
    return SLVI_FAIL(SLV_ERR_ARGUMENT, "unknown backend '%s'; the choices are %s", name, choices);
}

slv_status slv_status_of_hip(int code, const char *call, const char *file, int line)
{
    if (code == 0)
        return SLV_OK;
    enum { OUT_OF_MEMORY = 2 }; /* The same in HIP and CUDA. */
    return SLVI_FAIL(code == OUT_OF_MEMORY ? SLV_ERR_MEMORY : SLV_ERR_DEVICE, "%s failed at %s:%d: %s (%d)",
                     call, file, line, slvi_hip_error_text(code), code);
}
