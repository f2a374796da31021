/* Gather and scatter are deliveries with one receiver, or one sender. */
#include "collective/staging.h"
#include "comm/sparse_exchange.h"

#include <selvage/parcels.h>

struct slv_inbox {
    slv_inbox_info info;
    slv_parcel *parcels;
    slv_device *device; /* That its data is from; NULL for ordinary memory. */
};

/* A delivery under way. The messages point into the callers' memory, or into the staging. */
typedef struct delivery {
    slv_context *context;
    slv_memory memory;
    slv_stream *stream;
    slvi_messages out, in;
    slv_inbox *inbox;
    slvi_view landing;
    bool begun; /* The stream has been checked. */
} delivery;

static slv_status begin(delivery *trip, slv_inbox *const *inbox)
{
    SLVI_NEED(inbox);
    if ((unsigned)trip->memory > SLV_MEMORY_HOST)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "an inbox is in SLV_MEMORY_HOST, SLV_MEMORY_PINNED or SLV_MEMORY_DEVICE");
    SLVI_TRY(slvi_staging_stream(trip->context, &trip->stream));
    trip->begun = true;
    return SLV_OK;
}

/* A message that must be staged has no data until there is room for all such. */
static slv_status add_parcels(delivery *trip, const slv_parcel *parcels, int nparcels)
{
    SLVI_TRY(slvi_comm_check_ranks(&trip->context->comm, parcels ? &parcels->rank : NULL, nparcels,
                                   sizeof *parcels));
    int64_t staged = 0;
    for (int i = 0; parcels && i < nparcels; i++) {
        const slv_parcel *parcel = &parcels[i];
        bool needed;
        SLVI_TRY(slvi_staging_needed(trip->context, parcel->data, parcel->bytes, "a parcel's data",
                                     trip->stream, &needed));
        SLVI_TRY(slvi_messages_add_view(&trip->out, parcel->rank, (int64_t)parcel->bytes,
                                        needed ? NULL : (void *)parcel->data));
        staged = slvi_min(staged + (needed ? (int64_t)parcel->bytes : 0), SLVI_MAX_BYTES);
    }
    if (staged == 0)
        return SLV_OK;
    char *next;
    SLVI_TRY(slvi_staging_reserve(trip->context, SLV_SEND, (size_t)staged, &next));
    for (int i = 0; i < nparcels; i++)
        if (!trip->out.items[i].data) {
            SLVI_TRY(slv_memcpy(next, parcels[i].data, parcels[i].bytes, trip->stream));
            trip->out.items[i].data = next;
            next += parcels[i].bytes;
        }
    return slv_stream_sync(trip->stream);
}

static slv_status allocate_data(delivery *trip, int64_t bytes)
{
    slv_inbox_info *info = &trip->inbox->info;
    info->bytes = (size_t)bytes;
    if (bytes == 0)
        return SLV_OK;
    if (trip->memory == SLV_MEMORY_HOST) {
        info->data = slvi_calloc(bytes, 1);
        return info->data ? SLV_OK : SLV_ERR_MEMORY;
    }
    trip->inbox->device = trip->context->device;
    return slv_alloc(trip->inbox->device, trip->memory, info->bytes, &info->data);
}

static slv_status make_inbox(delivery *trip)
{
    SLVI_TRY(SLVI_NEW(trip->inbox, 1));
    slv_inbox *inbox = trip->inbox;
    SLVI_TRY(SLVI_NEW(inbox->parcels, trip->in.count));
    inbox->info = (slv_inbox_info){.nparcels = trip->in.count, .parcels = inbox->parcels};
    int64_t bytes = 0;
    for (int i = 0; i < trip->in.count; i++)
        bytes = slvi_min(bytes + trip->in.items[i].bytes, SLVI_MAX_BYTES);
    SLVI_TRY(allocate_data(trip, bytes));
    SLVI_TRY(slvi_view_open(trip->context, SLV_RECV, inbox->info.data, (size_t)bytes, "the inbox",
                            trip->stream, &trip->landing));
    int64_t at = 0;
    for (int i = 0; i < trip->in.count; i++) {
        slvi_message *message = &trip->in.items[i];
        message->data = bytes ? trip->landing.host + at : NULL;
        inbox->parcels[i] =
            (slv_parcel){message->rank, bytes ? trip->landing.theirs + at : NULL, (size_t)message->bytes};
        at += message->bytes;
    }
    return SLV_OK;
}

static slv_status finish(delivery *trip, slv_status status, slv_inbox **inbox)
{
    if (status == SLV_OK)
        status = slvi_agree(&trip->context->comm, slvi_view_store(&trip->landing, trip->stream));
    if (status != SLV_OK && trip->begun)
        slv_stream_sync(trip->stream); /* A copy may still be queued. */
    free(trip->in.items);
    free(trip->out.items);
    if (status == SLV_OK)
        *inbox = trip->inbox;
    else
        slv_inbox_destroy(trip->inbox);
    return status;
}

static slv_status deliver(delivery *trip, slv_status status, const slv_parcel *parcels, int nparcels,
                          slv_inbox **inbox)
{
    const slvi_comm *comm = &trip->context->comm;
    if (status == SLV_OK)
        status = begin(trip, inbox);
    if (status == SLV_OK)
        status = add_parcels(trip, parcels, nparcels);
    status = slvi_exchange_sizes(comm, status, &trip->out, &trip->in);
    status = slvi_exchange_data(comm, status == SLV_OK ? make_inbox(trip) : status, &trip->out, &trip->in);
    return finish(trip, status, inbox);
}

slv_status slv_deliver(slv_context *context, const slv_parcel *parcels, int nparcels, slv_memory memory,
                       slv_stream *stream, slv_inbox **inbox)
{
    SLVI_NEED(context);
    return deliver(&(delivery){context, memory, .stream = stream}, SLV_OK, parcels, nparcels, inbox);
}

slv_status slv_find_senders(slv_context *context, const int *receivers, int count, slv_inbox **inbox)
{
    SLVI_NEED(context);
    slv_parcel *parcels = NULL;
    int nparcels = 0;
    slv_status status =
        count < 0 || (count > 0 && !receivers)
            ? SLVI_FAIL(SLV_ERR_ARGUMENT, "the list of %d receivers is NULL, or its count is negative", count)
            : SLVI_NEW(parcels, count);
    for (int i = 0; status == SLV_OK && i < count; i++)
        if (receivers[i] != MPI_PROC_NULL)
            parcels[nparcels++].rank = receivers[i];
    status = deliver(&(delivery){context, .memory = SLV_MEMORY_HOST}, status, parcels, nparcels, inbox);
    free(parcels);
    return status;
}

static slv_status agree_on_root(const slvi_comm *comm, int root)
{
    return slvi_agree_on(comm, slvi_comm_check_rank(comm, root, "the root"),
                         &(slvi_uniform){"the root", root, true}, 1);
}

slv_status slv_gather(slv_context *context, const void *data, size_t bytes, int root, slv_memory memory,
                      slv_stream *stream, slv_inbox **inbox)
{
    SLVI_NEED(context);
    SLVI_TRY(agree_on_root(&context->comm, root));
    return slv_deliver(context, &(slv_parcel){root, data, bytes}, 1, memory, stream, inbox);
}

static slv_status cut_up(const char *data, const size_t *bytes, int count, slv_parcel **parcels)
{
    SLVI_NEED(bytes);
    SLVI_TRY(SLVI_NEW(*parcels, count));
    size_t at = 0;
    for (int rank = 0; rank < count; at += bytes[rank++])
        (*parcels)[rank] =
            (slv_parcel){rank, data ? (const void *)((uintptr_t)data + at) : NULL, bytes[rank]};
    return SLV_OK;
}

slv_status slv_scatter(slv_context *context, const void *data, const size_t *bytes, int root,
                       slv_memory memory, slv_stream *stream, slv_inbox **inbox)
{
    SLVI_NEED(context);
    SLVI_TRY(agree_on_root(&context->comm, root));
    const int count = context->comm.rank == root ? context->comm.size : 0;
    slv_parcel *parcels = NULL;
    slv_status status = count ? cut_up(data, bytes, count, &parcels) : SLV_OK;
    status = deliver(&(delivery){context, memory, .stream = stream}, status, parcels, count, inbox);
    free(parcels);
    return status;
}

/* `room` holds an int64_t for each rank. It serves first for the sizes, and then for MPI's two arrays. */
static slv_status learn_sizes(delivery *trip, int64_t own, int64_t *room)
{
    const slvi_comm *comm = &trip->context->comm;
    room[comm->rank] = own;
    SLVI_TRY(slvi_comm_allreduce(comm, room, comm->size, MPI_SUM));
    for (int rank = 0; rank < comm->size; rank++)
        SLVI_TRY(slvi_messages_add_view(&trip->in, rank, room[rank], NULL));
    return make_inbox(trip);
}

static slv_status share_out(const delivery *trip, int *room)
{
    const slvi_comm *comm = &trip->context->comm;
    const slvi_message *messages = trip->in.items, *own = trip->out.items;
    if (own->bytes > 0)
        memcpy(messages[comm->rank].data, own->data, (size_t)own->bytes);
    if (comm->size == 1 || trip->landing.bytes == 0)
        return SLV_OK;
    if ((int64_t)trip->landing.bytes > comm->message_bytes) {
        for (int rank = 0; rank < comm->size; rank++)
            SLVI_TRY(slvi_broadcast_bytes(comm, messages[rank].data, (size_t)messages[rank].bytes, rank));
        return SLV_OK;
    }
    int *counts = room, *places = room + comm->size;
    for (int rank = 0; rank < comm->size; rank++) {
        counts[rank] = (int)messages[rank].bytes;
        places[rank] = (int)((char *)messages[rank].data - trip->landing.host);
    }
    return SLVI_MPI(
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, trip->landing.host, counts, places, MPI_BYTE, comm->setup));
}

slv_status slv_allgather(slv_context *context, const void *data, size_t bytes, slv_memory memory,
                         slv_stream *stream, slv_inbox **inbox)
{
    SLVI_NEED(context);
    const slvi_comm *comm = &context->comm;
    delivery trip = {context, memory, .stream = stream};
    int64_t *room = NULL;
    slv_status status = begin(&trip, inbox);
    if (status == SLV_OK)
        status = add_parcels(&trip, &(slv_parcel){comm->rank, data, bytes}, 1);
    status = slvi_agree(comm, status == SLV_OK ? SLVI_NEW(room, comm->size) : status);
    if (status == SLV_OK)
        status = slvi_agree(comm, learn_sizes(&trip, (int64_t)bytes, room));
    if (status == SLV_OK)
        status = share_out(&trip, (int *)room);
    free(room);
    return finish(&trip, status, inbox);
}

const slv_inbox_info *slv_inbox_describe(const slv_inbox *inbox)
{
    return inbox ? &inbox->info : NULL;
}

void slv_inbox_destroy(slv_inbox *inbox)
{
    if (!inbox)
        return;
    if (inbox->device)
        slv_free(inbox->device, inbox->info.data);
    else
        free(inbox->info.data);
    free(inbox->parcels);
    free(inbox);
}
