/* Works with any MPI. The kernels pack into, and unpack from, pinned host memory, so no copy is queued.
 *
 * That is the shortest way, but such kernels keep the caller's off the GPU for as long as the bus takes. With
 * the progress thread, whose purpose is overlap, a large exchange is ferried by the copy engines instead. */
#include "transport/connections.h"

static const char *staged_obstacle(const slvi_connections *connections SLVI_UNUSED,
                                   const slvi_link *link SLVI_UNUSED)
{
    return NULL;
}

static slv_status open_ferry(slvi_connections *connections)
{
    slvi_ferry *ferry = &connections->ferry;
    for (const slvi_link *link = connections->links; link < connections->links + connections->nlinks; link++)
        for (slv_way way = SLV_SEND; link->transport == SLVI_STAGED && way <= SLV_RECV; way++)
            ferry->bytes[way] += slvi_round_up(link->route.bytes[way], SLVI_MESSAGE_ALIGNMENT);
    const size_t bytes = ferry->bytes[SLV_SEND] + ferry->bytes[SLV_RECV];
    if ((int64_t)bytes < connections->layout->context->settings.bounce_bytes)
        return SLV_OK;
    SLVI_TRY(slv_alloc(connections->layout->device, SLV_MEMORY_DEVICE, bytes, (void **)&ferry->device));
    connections->buffer_bytes += bytes;
    for (slvi_link *link = connections->links; link < connections->links + connections->nlinks; link++)
        for (slv_way way = SLV_SEND; link->transport == SLVI_STAGED && way <= SLV_RECV; way++)
            link->place[way].offset += (int64_t)ferry->device - (int64_t)connections->buffers[SLVI_STAGED];
    return slv_memset(ferry->device, 0, bytes, connections->stream);
}

static slv_status staged_open(slvi_connections *connections, slv_status status)
{
    SLVI_TRY(status);
    SLVI_TRY(slvi_connections_open_mpi(connections, SLVI_STAGED, SLV_MEMORY_PINNED));
    const slvi_message_layout *layout = connections->layout;
    return layout->context->info.progress_thread && !layout->device->backend->immediate
               ? open_ferry(connections)
               : SLV_OK;
}

slv_status slvi_staged_ferry(const slvi_connections *connections, slv_way way, slv_stream *stream)
{
    const slvi_ferry *ferry = &connections->ferry;
    char *host = connections->buffers[SLVI_STAGED];
    const size_t sent = ferry->bytes[SLV_SEND];
    return way == SLV_SEND ? slv_memcpy(host, ferry->device, sent, stream)
                           : slv_memcpy(ferry->device + sent, host + sent, ferry->bytes[SLV_RECV], stream);
}

static void staged_close(slvi_connections *connections)
{
    slv_free(connections->layout->device, connections->ferry.device);
}

const slvi_transport slvi_staged_transport = {
    .obstacle = staged_obstacle, .open = staged_open, .close = staged_close};
