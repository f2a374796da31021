/* Works with any MPI. The kernels pack into, and unpack from, pinned host memory, so no copy is queued.
 *
 * That is the shortest way, but such kernels keep the caller's off the GPU for as long as the bus takes. With
 * the progress thread, whose purpose is overlap, a large exchange is ferried by the copy engines instead. */
#include "transport/wiring.h"

static const char *staged_obstacle(const slvi_wiring *wiring SLVI_UNUSED, const slvi_link *link SLVI_UNUSED)
{
    return NULL;
}

static slv_status open_ferry(slvi_wiring *wiring)
{
    slvi_ferry *ferry = &wiring->ferry;
    for (const slvi_link *link = wiring->links; link < wiring->links + wiring->nlinks; link++)
        for (slv_way way = SLV_SEND; link->transport == SLVI_STAGED && way <= SLV_RECV; way++)
            ferry->bytes[way] += slvi_round_up(link->route.bytes[way], SLVI_MESSAGE_ALIGNMENT);
    const size_t bytes = ferry->bytes[SLV_SEND] + ferry->bytes[SLV_RECV];
    if ((int64_t)bytes < wiring->cargo->context->settings.ferried_bytes)
        return SLV_OK;
    SLVI_TRY(slv_alloc(wiring->cargo->device, SLV_MEMORY_DEVICE, bytes, (void **)&ferry->device));
    wiring->buffer_bytes += bytes;
    for (slvi_link *link = wiring->links; link < wiring->links + wiring->nlinks; link++)
        for (slv_way way = SLV_SEND; link->transport == SLVI_STAGED && way <= SLV_RECV; way++)
            link->place[way].offset += (int64_t)ferry->device - (int64_t)wiring->buffers[SLVI_STAGED];
    return slv_memset(ferry->device, 0, bytes, wiring->stream);
}

static slv_status staged_open(slvi_wiring *wiring, slv_status status)
{
    SLVI_TRY(status);
    SLVI_TRY(slvi_wiring_open_mpi(wiring, SLVI_STAGED, SLV_MEMORY_PINNED));
    const slvi_cargo *cargo = wiring->cargo;
    return cargo->context->info.progress_thread && !cargo->device->backend->immediate ? open_ferry(wiring)
                                                                                      : SLV_OK;
}

slv_status slvi_staged_ferry(const slvi_wiring *wiring, slv_way way, slv_stream *stream)
{
    const slvi_ferry *ferry = &wiring->ferry;
    char *host = wiring->buffers[SLVI_STAGED];
    const size_t sent = ferry->bytes[SLV_SEND];
    return way == SLV_SEND ? slv_memcpy(host, ferry->device, sent, stream)
                           : slv_memcpy(ferry->device + sent, host + sent, ferry->bytes[SLV_RECV], stream);
}

static void staged_close(slvi_wiring *wiring)
{
    slv_free(wiring->cargo->device, wiring->ferry.device);
}

const slvi_transport slvi_staged_transport = {
    .obstacle = staged_obstacle, .open = staged_open, .close = staged_close};
