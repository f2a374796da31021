/* A GPU-aware MPI sends and receives device buffers. */
#include "transport/mpi_channel.h"

static const char *direct_obstacle(const slvi_connections *connections, const slvi_link *link)
{
    const slvi_awareness needed = slvi_link_is_automatic(connections, link) ? SLVI_AWARE : SLVI_PERHAPS_AWARE;
    if (connections->ours.awareness < needed)
        return connections->layout->context->info.gpu_aware_reason;
    if (link->theirs.awareness < needed)
        return "the peer's MPI is not known to be GPU-aware";
    return slvi_link_time_slicing(connections, link);
}

static slv_status direct_open(slvi_connections *connections, slv_status status)
{
    SLVI_TRY(status);
    char *buffer;
    return slvi_mpi_open_links(connections, SLVI_DIRECT, SLV_MEMORY_DEVICE, &buffer);
}

const slvi_transport slvi_direct_transport = {direct_obstacle, direct_open};
