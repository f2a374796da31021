#include "transport/transport.h"

int slvi_count_links(const slvi_connections *connections, slvi_transport_id transport)
{
    int count = 0;
    FOR_EACH_LINK_OF (connections, transport, link)
        count++;
    return count;
}

void slvi_link_reject(slvi_link *link, slvi_transport_id transport, const char *reason)
{
    link->transport = SLVI_TRANSPORTS;
    link->signal = -1;
    if (transport != SLVI_SELF)
        slvi_append(link->reason, sizeof link->reason, "%s%s: %s", *link->reason ? "; " : "",
                    slvi_transport_names[transport], reason);
}

const char *slvi_link_time_slicing(const slvi_connections *connections, const slvi_link *link)
{
    const bool time_sliced = connections->ours.time_sliced || link->theirs.time_sliced;
    return time_sliced && slvi_link_is_automatic(connections, link) ? "ranks take turns on a GPU, without MPS"
                                                                    : NULL;
}

void slvi_set_in_flight(slvi_connections *connections, bool in_flight)
{
    in_flight = in_flight && connections->mpi;
    connections->layout->context->comm.progress->mpi_exchanges += in_flight - connections->mpi_in_flight;
    connections->mpi_in_flight = in_flight;
}

size_t slvi_link_bytes(const slvi_connections *connections, slvi_transport_id transport, slv_way way)
{
    size_t bytes = 0;
    FOR_EACH_LINK_OF (connections, transport, link)
        bytes += slvi_round_up(link->route.bytes[way], SLVI_MESSAGE_ALIGNMENT);
    return bytes;
}

slv_status slvi_place_links(slvi_connections *connections, slvi_transport_id transport, slv_memory kind,
                            char **buffer)
{
    const size_t bytes =
        slvi_link_bytes(connections, transport, SLV_SEND) + slvi_link_bytes(connections, transport, SLV_RECV);
    slv_device *device = connections->layout->device;
    bool used_by_thread = false;
    if (transport == SLVI_DIRECT) {
        used_by_thread =
            connections->layout->context->info.progress_thread; /* order: coherent-direct-buffers */
    }
    SLVI_TRY(used_by_thread ? slvi_alloc_coherent(device, bytes, (void **)buffer)
                            : slv_alloc(device, kind, bytes, (void **)buffer));
    connections->buffer_bytes += bytes;
    int64_t next = (int64_t)*buffer;
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
        FOR_EACH_LINK_OF (connections, transport, link) {
            link->place[way] = (slvi_place){SLVI_SLOT_ABSOLUTE, next, 0};
            next += (int64_t)slvi_round_up(link->route.bytes[way], SLVI_MESSAGE_ALIGNMENT);
        }
    /* The gaps between a message's groups travel too, and must not be uninitialised. */
    return slv_memset(*buffer, 0, bytes, connections->stream);
}

slv_status slvi_require_counters(slvi_connections *connections)
{
    if (connections->signals.counters)
        return SLV_OK;
    SLVI_TRY(slvi_upload(&(slvi_counters){0}, sizeof(slvi_counters), connections->stream,
                         &connections->own_counters));
    connections->signals.counters = connections->own_counters;
    return SLV_OK;
}

slv_status slvi_launch_signals(const slvi_connections *connections, uint32_t actions, slv_stream *stream)
{
    const slvi_launch launch = {.signals = connections->signals, .actions = actions};
    return actions ? stream->device->backend->run(&launch, stream) : SLV_OK;
}
