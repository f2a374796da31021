/* The channel that `direct` and `staged` share: persistent MPI requests, driven by the caller's thread or by
 * the progress thread. */
#ifndef SLVI_MPI_CHANNEL_H
#define SLVI_MPI_CHANNEL_H

#include "transport/requests.h"
#include "transport/transport.h"

/* A channel whose requests the caller's thread starts after the pack, and waits for before the unpack. */
typedef struct slvi_request_channel {
    slvi_channel channel;
    slvi_requests requests;
} slvi_request_channel;

/* Fills in all but `destroy`. The requests are then added to it. */
void slvi_request_channel_init(slv_context *context, slvi_request_channel *channel);

/* Whether MPI may copy this device's memory through streams of its own, which a stream that waits could hold
 * up. */
bool slvi_mpi_may_need_streams(const slvi_connections *connections);

/* Gives each link of a transport a place each way, and requests. `*buffer`, which the channel owns, holds all
 * that is sent and then all that is received. */
slv_status slvi_mpi_open_links(slvi_connections *connections, slvi_transport_id transport, slv_memory kind,
                               char **buffer);

/* Hands the requests to the progress thread. Every rank must have opened its links, and must call this. */
slv_status slvi_mpi_use_thread(slvi_connections *connections);

/* Whether a link goes through MPI in a way that can send less than its whole message. */
bool slvi_mpi_can_shorten(const slvi_connections *connections, const slvi_link *link);

/* For such a link: from the next exchange on, only the first `bytes` of its message are sent. */
void slvi_mpi_set_send_bytes(slvi_connections *connections, int peer, size_t bytes);

#endif
