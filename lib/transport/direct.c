/* A GPU-aware MPI sends and receives device buffers. */
#include "transport/wiring.h"

static const char *direct_obstacle(const slvi_wiring *wiring, const slvi_link *link)
{
    slvi_awareness needed = slvi_link_is_automatic(wiring, link) ? SLVI_AWARE : SLVI_PERHAPS_AWARE;
    if (wiring->ours.awareness < needed)
        return wiring->cargo->context->info.gpu_aware_reason;
    if (link->theirs.awareness < needed)
        return "the peer's MPI is not known to be GPU-aware";
    return slvi_link_time_slicing(wiring, link);
}

static slv_status direct_open(slvi_wiring *wiring, slv_status status)
{
    SLVI_TRY(status);
    return slvi_wiring_open_mpi(wiring, SLVI_DIRECT, SLV_MEMORY_DEVICE);
}

const slvi_transport slvi_direct_transport = {.obstacle = direct_obstacle, .open = direct_open};
