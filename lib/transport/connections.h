/* Wiring: a transport, and buffers, for each of a plan's messages. */
#ifndef SLVI_CONNECTIONS_H
#define SLVI_CONNECTIONS_H

#include "pack/compile.h"
#include "transport/requests.h"

#include <selvage/plan.h>

#define SLVI_REASON_BYTES 512

/* What a rank tells its peers, so that both ends of a link make the same choice. */
typedef struct slvi_offer {
    int tag; /* It receives this plan's messages with this tag, and their checksums with the next. */
    int node;
    slvi_choice choice;
    slvi_awareness awareness;
    bool peer_proven;
    bool takes_turns; /* Its GPU is time-sliced among several ranks. */
} slvi_offer;

typedef struct slvi_link {
    slv_route route;
    slvi_transport_id transport; /* SLVI_TRANSPORTS while it has none. */
    slvi_offer theirs;
    slvi_place place[2]; /* Where the pack writes, and where the unpack reads. */
    int signal;          /* Its index among the peer transport's signals. */
    char reason[SLVI_REASON_BYTES];
} slvi_link;

/* A copy of the staged buffer on the device. Each holds all that is sent, and then all that is received. */
typedef struct slvi_ferry {
    char *device;
    size_t bytes[2];
} slvi_ferry;

typedef struct slvi_connections {
    const slvi_message_layout *layout;
    slv_stream *stream; /* For set-up. */
    slvi_offer ours;
    bool has_tag;
    slvi_link *links; /* One for each of the layout's messages. */
    int nlinks;
    void *buffers[SLVI_TRANSPORTS];
    size_t buffer_bytes;
    slvi_ferry ferry;
    slvi_requests requests; /* Of every link that goes through MPI. */
    slvi_signals signals;   /* Of every link that goes by `peer`. */
    struct slvi_peer *peer;
} slvi_connections;

typedef struct slvi_transport {
    /* Why it cannot serve the link, or NULL. It must judge alike at both ends. */
    const char *(*obstacle)(const slvi_connections *connections, const slvi_link *link);
    /* Gives a place to each link that has been assigned to it, or rejects the link at both ends. Every
     * rank calls it, so it may take collective steps. */
    slv_status (*open)(slvi_connections *connections, slv_status status);
    /* Optional. */
    void (*close)(slvi_connections *connections);
} slvi_transport;

extern const slvi_transport slvi_self_transport, slvi_peer_transport, slvi_direct_transport,
    slvi_staged_transport;

/* A collective step, but for its last failures, which the caller must still agree on. It starts as zero. */
slv_status slvi_connections_init(const slvi_message_layout *layout, slvi_choice choice, slv_stream *stream,
                                 slvi_connections *connections);

/* `tag_in_use` is for a plan whose messages may still come. */
void slvi_connections_free(slvi_connections *connections, bool tag_in_use);

/* Queues the ferry's copy to the host (SLV_SEND), or back. */
slv_status slvi_staged_ferry(const slvi_connections *connections, slv_way way, slv_stream *stream);

/* For transports. */
void slvi_link_reject(slvi_link *link, slvi_transport_id transport, const char *reason);
slv_status slvi_connections_alloc(slvi_connections *connections, slvi_transport_id transport, slv_memory kind,
                                  size_t bytes);
/* Gives each of a transport's links two buffers and persistent requests. */
slv_status slvi_connections_open_mpi(slvi_connections *connections, slvi_transport_id transport,
                                     slv_memory kind);
/* Whether both ends left the choice to Selvage. */
static inline bool slvi_link_is_automatic(const slvi_connections *connections, const slvi_link *link)
{
    return connections->ours.choice.automatic && link->theirs.choice.automatic;
}
/* Why `auto` keeps the GPU out of this link's way, or NULL. */
const char *slvi_link_time_slicing(const slvi_connections *connections, const slvi_link *link);

#endif
