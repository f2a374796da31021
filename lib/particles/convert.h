/* Moving values between the caller's particles and the attributes' `packed` buffers. */
#ifndef SLVI_CONVERT_H
#define SLVI_CONVERT_H

#include "particles/runs.h"

slv_status slvi_pack_particles(const slv_coupling *coupling, const slvi_runs *runs, slv_attributes chosen);

void slvi_unpack_particles(const slv_coupling *coupling, const slvi_runs *runs, slv_attributes added,
                           slv_attributes replaced);

#endif
