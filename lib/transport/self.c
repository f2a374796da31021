/* The peer is this rank. The buffer is only used when sources and destinations may overlap. */
#include "transport/wiring.h"

static const char *self_obstacle(const slvi_wiring *wiring, const slvi_link *link)
{
    return link->route.peer == wiring->cargo->context->comm.rank ? NULL : "another rank";
}

static slv_status self_open(slvi_wiring *wiring, slv_status status)
{
    SLVI_TRY(status);
    for (slvi_link *link = wiring->links; link < wiring->links + wiring->nlinks; link++)
        if (link->transport == SLVI_SELF) {
            SLVI_TRY(slvi_wiring_alloc(wiring, SLVI_SELF, SLV_MEMORY_DEVICE, link->route.bytes[SLV_SEND]));
            link->place[SLV_SEND] = link->place[SLV_RECV] =
                (slvi_place){SLVI_SLOT_ABSOLUTE, (int64_t)wiring->buffers[SLVI_SELF], 0};
        }
    return SLV_OK;
}

const slvi_transport slvi_self_transport = {.obstacle = self_obstacle, .open = self_open};
