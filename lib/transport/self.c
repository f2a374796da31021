/* The peer is this rank. The buffer is only used when sources and destinations may overlap. */
#include "transport/connections.h"

static const char *self_obstacle(const slvi_connections *connections, const slvi_link *link)
{
    return link->route.peer == connections->layout->context->comm.rank ? NULL : "another rank";
}

static slv_status self_open(slvi_connections *connections, slv_status status)
{
    SLVI_TRY(status);
    for (slvi_link *link = connections->links; link < connections->links + connections->nlinks; link++)
        if (link->transport == SLVI_SELF) {
            SLVI_TRY(slvi_connections_alloc(connections, SLVI_SELF, SLV_MEMORY_DEVICE,
                                            link->route.bytes[SLV_SEND]));
            link->place[SLV_SEND] = link->place[SLV_RECV] =
                (slvi_place){SLVI_SLOT_ABSOLUTE, (int64_t)connections->buffers[SLVI_SELF], 0};
        }
    return SLV_OK;
}

const slvi_transport slvi_self_transport = {.obstacle = self_obstacle, .open = self_open};
