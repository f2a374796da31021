#include "transport/requests.h"

/* How long a broken plan's messages get to finish or to be cancelled. */
#define GRACE_SECONDS 0.5

slv_status slvi_requests_add(slvi_requests *requests, const slv_context *context, slv_way way, void *buffer,
                             size_t bytes, int peer, int tag)
{
    /* MPI counts in `int`, so a long message goes in parts. */
    for (int64_t at = 0; at < (int64_t)bytes; at += context->comm.message_bytes) {
        SLVI_TRY(slvi_grow(&requests->items[way], requests->count[way], sizeof(slvi_request)));
        slvi_request *request = &requests->items[way][requests->count[way]];
        char *part = (char *)buffer + at;
        int count = (int)slvi_min((int64_t)bytes - at, context->comm.message_bytes);
        MPI_Comm comm = context->comm.data;
        SLVI_TRY(way == SLV_SEND
                     ? SLVI_MPI(MPI_Send_init(part, count, MPI_BYTE, peer, tag, comm, &request->handle))
                     : SLVI_MPI(MPI_Recv_init(part, count, MPI_BYTE, peer, tag, comm, &request->handle)));
        request->peer = peer;
        requests->count[way]++;
    }
    return SLV_OK;
}

/* One by one: parts share a tag and match in order, and MPI_Startall promises no order. */
slv_status slvi_requests_start(slvi_requests *requests, slv_way way)
{
    requests->unfinished[way] = requests->count[way];
    for (int i = 0; i < requests->count[way]; i++)
        SLVI_TRY(SLVI_MPI(MPI_Start(&requests->items[way][i].handle)));
    return SLV_OK;
}

static slv_status test_way(slvi_requests *requests, slv_way way)
{
    for (int finished = 1; finished && requests->unfinished[way] > 0;
         requests->unfinished[way] -= !!finished) {
        slvi_request *next = &requests->items[way][requests->count[way] - requests->unfinished[way]];
        SLVI_TRY(SLVI_MPI(MPI_Test(&next->handle, &finished, MPI_STATUS_IGNORE)));
    }
    return SLV_OK;
}

slv_status slvi_requests_test(slvi_requests *requests, bool *done)
{
    SLVI_TRY(test_way(requests, SLV_RECV));
    SLVI_TRY(test_way(requests, SLV_SEND));
    *done = true;
    *done &= requests->unfinished[SLV_RECV] == 0; /* order: received-before-unpack */
    *done &= requests->unfinished[SLV_SEND] == 0; /* order: sent-before-next-pack */
    return SLV_OK;
}

static bool is_finished(slvi_request *request)
{
    int finished = 1;
    MPI_Test(&request->handle, &finished, MPI_STATUS_IGNORE);
    return finished;
}

bool slvi_requests_await(slvi_requests *requests, int peer)
{
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
        for (int i = 0; i < requests->count[way]; i++)
            if (requests->items[way][i].peer == peer && !is_finished(&requests->items[way][i]))
                return true;
    return false;
}

static bool free_request(slvi_request *request, slv_way way, bool started, slvi_backoff *backoff)
{
    bool finished = !started || is_finished(request);
    if (!finished && way == SLV_RECV)
        MPI_Cancel(&request->handle);
    while (!finished && slvi_backoff_pause(backoff) < GRACE_SECONDS)
        finished = is_finished(request);
    finished = finished || is_finished(request);
    if (request->handle != MPI_REQUEST_NULL)
        MPI_Request_free(&request->handle);
    return finished;
}

bool slvi_requests_free(slvi_requests *requests)
{
    bool released = true, running = slv_mpi_is_running();
    slvi_backoff backoff = {0};
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++) {
        for (int i = 0; running && i < requests->count[way]; i++)
            released &= free_request(&requests->items[way][i], way, requests->unfinished[way] > 0, &backoff);
        free(requests->items[way]);
    }
    *requests = (slvi_requests){0};
    return released;
}
