#include "transport/connections.h"

#include "comm/sparse_exchange.h"

static const slvi_transport *const transports[SLVI_TRANSPORTS] = {
    [SLVI_SELF] = &slvi_self_transport,
    [SLVI_PEER] = &slvi_peer_transport,
    [SLVI_DIRECT] = &slvi_direct_transport,
    [SLVI_STAGED] = &slvi_staged_transport,
};

/* Each rank picks the tag that it receives on, so freeing one is local. They are taken in turn, which
 * leaves the longest time before one is used again. */
static slv_status take_tag(slv_context *context, int *tag)
{
    const int most = (int)context->settings.max_plans;
    for (int tried = 0; tried < most; tried++) {
        int index = (context->next_tag + tried) % most;
        if (context->tag_taken[index])
            continue;
        context->tag_taken[index] = true;
        context->next_tag = index + 1;
        *tag = 2 * index;
        return SLV_OK;
    }
    return SLVI_FAIL(SLV_ERR_LIMIT, "a context holds at most %d plans at a time", most);
}

static slv_status make_offer(slvi_connections *connections, slvi_choice choice)
{
    slv_context *context = connections->layout->context;
    const slv_device *device = connections->layout->device;
    slvi_offer *offer = &connections->ours;
    offer->node = context->info.node;
    offer->choice = choice;
    offer->awareness = device->backend->immediate ? SLVI_AWARE : context->awareness;
    offer->peer_proven = device->peer_proven;
    offer->takes_turns = device->info.time_sliced && context->info.device_ranks > 1;
    SLVI_TRY(take_tag(context, &offer->tag));
    connections->has_tag = true;
    return SLV_OK;
}

static slv_status trade_offers(slvi_connections *connections, slv_status status)
{
    const slvi_message_layout *layout = connections->layout;
    const int count = layout->info.nmessages;
    int *peers = NULL;
    slvi_offer *offers = NULL;
    if (status == SLV_OK)
        status = SLVI_NEW(connections->links, count);
    if (status == SLV_OK)
        status = SLVI_NEW(peers, count);
    if (status == SLV_OK)
        status = SLVI_NEW(offers, 2 * (int64_t)count);
    for (int i = 0; status == SLV_OK && i < count; i++) {
        peers[i] = layout->messages[i].peer;
        memcpy(&offers[i], &connections->ours, sizeof *offers);
    }
    status = slvi_neighbour_exchange(&layout->context->comm, status, peers, count, offers,
                                     offers ? offers + count : NULL, sizeof *offers);
    for (int i = 0; status == SLV_OK && offers && i < count; i++) {
        const slv_message *message = &layout->messages[i];
        slvi_link *link = &connections->links[connections->nlinks++];
        link->route = (slv_route){message->peer, {message->bytes[0], message->bytes[1]}, NULL, link->reason};
        link->transport = SLVI_TRANSPORTS;
        link->theirs = offers[count + i];
    }
    free(offers);
    free(peers);
    return status;
}

void slvi_link_reject(slvi_link *link, slvi_transport_id transport, const char *reason)
{
    link->transport = SLVI_TRANSPORTS;
    if (transport != SLVI_SELF)
        slvi_append(link->reason, sizeof link->reason, "%s%s: %s", *link->reason ? "; " : "",
                    slvi_transport_names[transport], reason);
}

const char *slvi_link_time_slicing(const slvi_connections *connections, const slvi_link *link)
{
    bool slow = slvi_link_is_automatic(connections, link) &&
                (connections->ours.takes_turns || link->theirs.takes_turns);
    return slow ? "ranks take turns on a GPU, without MPS" : NULL;
}

static void assign(slvi_connections *connections, slvi_transport_id id)
{
    for (slvi_link *link = connections->links; link < connections->links + connections->nlinks; link++) {
        if (link->transport != SLVI_TRANSPORTS)
            continue;
        const char *obstacle = !connections->ours.choice.allows[id] ? "not asked for"
                               : !link->theirs.choice.allows[id]
                                   ? "not asked for by the peer"
                                   : transports[id]->obstacle(connections, link);
        link->transport = id;
        link->route.transport = slvi_transport_names[id];
        if (obstacle)
            slvi_link_reject(link, id, obstacle);
    }
}

slv_status slvi_connections_init(const slvi_message_layout *layout, slvi_choice choice, slv_stream *stream,
                                 slvi_connections *connections)
{
    connections->layout = layout;
    connections->stream = stream;
    slv_status status = trade_offers(connections, make_offer(connections, choice));
    for (slvi_transport_id id = 0; id < SLVI_TRANSPORTS; id++) {
        assign(connections, id);
        status = transports[id]->open(connections, status);
    }
    for (int i = 0; status == SLV_OK && i < connections->nlinks; i++)
        if (connections->links[i].transport == SLVI_TRANSPORTS)
            return SLVI_FAIL(
                SLV_ERR_UNSUPPORTED,
                "no transport reaches rank %d (%s); the choices are auto, self, peer, direct, staged",
                connections->links[i].route.peer, connections->links[i].reason);
    return status;
}

slv_status slvi_connections_alloc(slvi_connections *connections, slvi_transport_id transport, slv_memory kind,
                                  size_t bytes)
{
    connections->buffer_bytes += bytes;
    return slv_alloc(connections->layout->device, kind, bytes, &connections->buffers[transport]);
}

slv_status slvi_connections_open_mpi(slvi_connections *connections, slvi_transport_id transport,
                                     slv_memory kind)
{
    size_t bytes = 0;
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
        for (slvi_link *link = connections->links; link < connections->links + connections->nlinks; link++) {
            if (link->transport != transport)
                continue;
            link->place[way] = (slvi_place){SLVI_SLOT_ABSOLUTE, (int64_t)bytes, 0};
            bytes += slvi_round_up(link->route.bytes[way], SLVI_MESSAGE_ALIGNMENT);
        }
    SLVI_TRY(slvi_connections_alloc(connections, transport, kind, bytes));
    /* The gaps between groups travel too, and must not be uninitialised. */
    SLVI_TRY(slv_memset(connections->buffers[transport], 0, bytes, connections->stream));
    for (slvi_link *link = connections->links; link < connections->links + connections->nlinks; link++)
        for (slv_way way = SLV_SEND; link->transport == transport && way <= SLV_RECV; way++) {
            link->place[way].offset += (int64_t)connections->buffers[transport];
            SLVI_TRY(slvi_requests_add(&connections->requests, connections->layout->context, way,
                                       (void *)link->place[way].offset, link->route.bytes[way],
                                       link->route.peer,
                                       way == SLV_SEND ? link->theirs.tag : connections->ours.tag));
        }
    return SLV_OK;
}

void slvi_connections_free(slvi_connections *connections, bool tag_in_use)
{
    if (!connections->layout)
        return;
    bool released = slvi_requests_free(&connections->requests);
    for (slvi_transport_id id = 0; id < SLVI_TRANSPORTS; id++) {
        if (transports[id]->close)
            transports[id]->close(connections);
        if (released)
            slv_free(connections->layout->device, connections->buffers[id]);
    }
    if (connections->has_tag && !tag_in_use)
        connections->layout->context->tag_taken[connections->ours.tag / 2] = false;
    free(connections->links);
}
