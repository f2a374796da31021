/** @file
 * Messages, called *parcels*, of any length, whose sizes only their senders know. What a rank receives is put
 * in an *inbox*. Every call that makes an inbox is collective, and blocks.
 *
 * What is sent may be memory of any kind, as in collective.h. What arrives is put in new memory of the kind
 * asked for: SLV_MEMORY_HOST, SLV_MEMORY_PINNED or SLV_MEMORY_DEVICE.
 */
#ifndef SELVAGE_PARCELS_H
#define SELVAGE_PARCELS_H

#include <selvage/context.h>

SLV_BEGIN_DECLS

typedef struct slv_inbox slv_inbox;

typedef struct slv_parcel {
    int rank; /**< Where it goes, or where it came from. */
    const void *data;
    size_t bytes; /**< May be 0. It is delivered all the same. */
} slv_parcel;

typedef struct slv_inbox_info {
    int nparcels;
    const slv_parcel *parcels; /**< In rising order of rank. */
    void *data;                /**< All of them, end to end. */
    size_t bytes;
} slv_inbox_info;

/** Sends at most one parcel to each rank, this one included. A rank need not know who will send to
 * it, and no array or message grows with the number of ranks. */
slv_status slv_deliver(slv_context *context, const slv_parcel *parcels, int nparcels, slv_memory memory,
                       slv_stream *stream, slv_inbox **inbox);

/** Finds the ranks that list this one among their `receivers`: the inbox has an empty parcel from each of
 * them. `MPI_PROC_NULL` is ignored. */
slv_status slv_find_senders(slv_context *context, const int *receivers, int count, slv_inbox **inbox);

/** The root's inbox gets a parcel from each rank, and the others stay empty. */
slv_status slv_gather(slv_context *context, const void *data, size_t bytes, int root, slv_memory memory,
                      slv_stream *stream, slv_inbox **inbox);

/** Every inbox gets a parcel from each rank. */
slv_status slv_allgather(slv_context *context, const void *data, size_t bytes, slv_memory memory,
                         slv_stream *stream, slv_inbox **inbox);

/** Every inbox gets a parcel from the root, whose `data` holds `bytes[r]` for each rank `r`, end to end.
 * Other ranks' `data` and `bytes` are not read. */
slv_status slv_scatter(slv_context *context, const void *data, const size_t *bytes, int root,
                       slv_memory memory, slv_stream *stream, slv_inbox **inbox);

/** What arrived, which the inbox owns. */
const slv_inbox_info *slv_inbox_describe(const slv_inbox *inbox);

/** Local. No queued work may still be using its data. */
void slv_inbox_destroy(slv_inbox *inbox);

SLV_END_DECLS

#endif
