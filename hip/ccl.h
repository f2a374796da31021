/* What the `ccl` transport needs from the backend. */
#ifndef SLVI_HIP_CCL_H
#define SLVI_HIP_CCL_H

#include "runtime.h"

void slvi_hip_add_ccl_calls(slvi_backend *table);

#endif
