/* A set of persistent MPI requests. */
#ifndef SLVI_REQUESTS_H
#define SLVI_REQUESTS_H

#include "context/context.h"

#include <selvage/pattern.h>

typedef struct slvi_request {
    MPI_Request handle;
    int peer;
} slvi_request;

/* It starts as zero. */
typedef struct slvi_requests {
    slvi_request *items[2];
    int count[2];
    int unfinished[2]; /* The last so many have been started and not yet seen to complete. */
} slvi_requests;

slv_status slvi_requests_add(slvi_requests *requests, const slv_context *context, slv_way way, void *buffer,
                             size_t bytes, int peer, int tag);
slv_status slvi_requests_start(slvi_requests *requests, slv_way way);
slv_status slvi_requests_test(slvi_requests *requests, bool *done);

/* Whether a message to or from this peer is still on its way. */
bool slvi_requests_await(slvi_requests *requests, int peer);

/* False if MPI may still touch the buffers, which must then never be freed. */
bool slvi_requests_free(slvi_requests *requests);

static inline bool slvi_requests_any(const slvi_requests *requests)
{
    return requests->count[SLV_SEND] + requests->count[SLV_RECV] > 0;
}

#endif
