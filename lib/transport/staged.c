/* Works with any MPI. The kernels pack into, and unpack from, pinned host memory, so no copy is queued. */
#include "transport/wiring.h"

static const char *staged_obstacle(const slvi_wiring *wiring SLVI_UNUSED, const slvi_link *link SLVI_UNUSED)
{
    return NULL;
}

static slv_status staged_open(slvi_wiring *wiring, slv_status status)
{
    SLVI_TRY(status);
    return slvi_wiring_open_mpi(wiring, SLVI_STAGED, SLV_MEMORY_PINNED);
}

const slvi_transport slvi_staged_transport = {.obstacle = staged_obstacle, .open = staged_open};
