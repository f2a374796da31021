/* Works with any MPI. The kernels pack into, and unpack from, pinned host memory, so no copy is queued. */
#include "transport/wiring.h"

static const char *staged_obstacle(const slvi_wiring *wiring SLVI_UNUSED, const slvi_link *link SLVI_UNUSED)
{
    return NULL;
}

/* Slices need a device that works while the caller's thread sends. Both ends of a link judge alike. */
static void slice_large_messages(slvi_wiring *wiring)
{
    const slv_context *context = wiring->cargo->context;
    if (wiring->cargo->device->backend->immediate || context->info.progress_thread)
        return;
    for (slvi_link *link = wiring->links; link < wiring->links + wiring->nlinks; link++)
        for (slv_way way = SLV_SEND; link->transport == SLVI_STAGED && way <= SLV_RECV; way++)
            if ((int64_t)link->route.bytes[way] >= context->sliced_bytes) {
                const size_t whole =
                    slvi_round_up(link->route.bytes[way], (size_t)SLVI_SLICES * SLVI_MESSAGE_ALIGNMENT);
                link->slice_bytes[way] = (int64_t)whole / SLVI_SLICES;
                wiring->sliced[way] = true;
            }
}

static slv_status staged_open(slvi_wiring *wiring, slv_status status)
{
    SLVI_TRY(status);
    slice_large_messages(wiring);
    return slvi_wiring_open_mpi(wiring, SLVI_STAGED, SLV_MEMORY_PINNED);
}

const slvi_transport slvi_staged_transport = {.obstacle = staged_obstacle, .open = staged_open};
