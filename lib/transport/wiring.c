#include "transport/wiring.h"

#include "comm/mail.h"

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

static slv_status make_offer(slvi_wiring *wiring, slvi_choice choice)
{
    slv_context *context = wiring->cargo->context;
    const slv_device *device = wiring->cargo->device;
    slvi_offer *offer = &wiring->ours;
    offer->node = context->info.node;
    offer->choice = choice;
    offer->awareness = device->backend->immediate ? SLVI_AWARE : context->awareness;
    offer->peer_proven = device->peer_proven;
    offer->takes_turns = device->info.time_sliced && context->info.device_ranks > 1;
    SLVI_TRY(take_tag(context, &offer->tag));
    wiring->has_tag = true;
    return SLV_OK;
}

static slv_status trade_offers(slvi_wiring *wiring, slv_status status)
{
    const slvi_cargo *cargo = wiring->cargo;
    const int count = cargo->info.nmessages;
    int *peers = NULL;
    slvi_offer *offers = NULL;
    if (status == SLV_OK)
        status = SLVI_NEW(wiring->links, count);
    if (status == SLV_OK)
        status = SLVI_NEW(peers, count);
    if (status == SLV_OK)
        status = SLVI_NEW(offers, 2 * (int64_t)count);
    for (int i = 0; status == SLV_OK && i < count; i++) {
        peers[i] = cargo->messages[i].peer;
        memcpy(&offers[i], &wiring->ours, sizeof *offers);
    }
    status = slvi_mail_swap(&cargo->context->comm, status, peers, count, offers,
                            offers ? offers + count : NULL, sizeof *offers);
    for (int i = 0; status == SLV_OK && offers && i < count; i++) {
        const slv_message *message = &cargo->messages[i];
        slvi_link *link = &wiring->links[wiring->nlinks++];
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

const char *slvi_link_time_slicing(const slvi_wiring *wiring, const slvi_link *link)
{
    bool slow =
        slvi_link_is_automatic(wiring, link) && (wiring->ours.takes_turns || link->theirs.takes_turns);
    return slow ? "ranks take turns on a GPU, without MPS" : NULL;
}

static void assign(slvi_wiring *wiring, slvi_transport_id id)
{
    for (slvi_link *link = wiring->links; link < wiring->links + wiring->nlinks; link++) {
        if (link->transport != SLVI_TRANSPORTS)
            continue;
        const char *obstacle = !wiring->ours.choice.allows[id]   ? "not asked for"
                               : !link->theirs.choice.allows[id] ? "not asked for by the peer"
                                                                 : transports[id]->obstacle(wiring, link);
        link->transport = id;
        link->route.transport = slvi_transport_names[id];
        if (obstacle)
            slvi_link_reject(link, id, obstacle);
    }
}

slv_status slvi_wiring_init(const slvi_cargo *cargo, slvi_choice choice, slv_stream *stream,
                            slvi_wiring *wiring)
{
    wiring->cargo = cargo;
    wiring->stream = stream;
    slv_status status = trade_offers(wiring, make_offer(wiring, choice));
    for (slvi_transport_id id = 0; id < SLVI_TRANSPORTS; id++) {
        assign(wiring, id);
        status = transports[id]->open(wiring, status);
    }
    for (int i = 0; status == SLV_OK && i < wiring->nlinks; i++)
        if (wiring->links[i].transport == SLVI_TRANSPORTS)
            return SLVI_FAIL(
                SLV_ERR_UNSUPPORTED,
                "no transport reaches rank %d (%s); the choices are auto, self, peer, direct, staged",
                wiring->links[i].route.peer, wiring->links[i].reason);
    return status;
}

slv_status slvi_wiring_alloc(slvi_wiring *wiring, slvi_transport_id transport, slv_memory kind, size_t bytes)
{
    wiring->buffer_bytes += bytes;
    return slv_alloc(wiring->cargo->device, kind, bytes, &wiring->buffers[transport]);
}

slv_status slvi_wiring_open_mpi(slvi_wiring *wiring, slvi_transport_id transport, slv_memory kind)
{
    size_t bytes = 0;
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
        for (slvi_link *link = wiring->links; link < wiring->links + wiring->nlinks; link++) {
            if (link->transport != transport)
                continue;
            link->place[way] = (slvi_place){SLVI_SLOT_ABSOLUTE, (int64_t)bytes, 0};
            bytes += slvi_round_up(link->route.bytes[way], SLVI_MESSAGE_ALIGNMENT);
        }
    SLVI_TRY(slvi_wiring_alloc(wiring, transport, kind, bytes));
    /* The gaps between groups travel too, and must not be uninitialised. */
    SLVI_TRY(slv_memset(wiring->buffers[transport], 0, bytes, wiring->stream));
    for (slvi_link *link = wiring->links; link < wiring->links + wiring->nlinks; link++)
        for (slv_way way = SLV_SEND; link->transport == transport && way <= SLV_RECV; way++) {
            link->place[way].offset += (int64_t)wiring->buffers[transport];
            SLVI_TRY(slvi_requests_add(&wiring->requests, wiring->cargo->context, way,
                                       (void *)link->place[way].offset, link->route.bytes[way],
                                       link->route.peer,
                                       way == SLV_SEND ? link->theirs.tag : wiring->ours.tag));
        }
    return SLV_OK;
}

void slvi_wiring_free(slvi_wiring *wiring, bool tag_in_use)
{
    if (!wiring->cargo)
        return;
    bool released = slvi_requests_free(&wiring->requests);
    for (slvi_transport_id id = 0; id < SLVI_TRANSPORTS; id++) {
        if (transports[id]->close)
            transports[id]->close(wiring);
        if (released)
            slv_free(wiring->cargo->device, wiring->buffers[id]);
    }
    if (wiring->has_tag && !tag_in_use)
        wiring->cargo->context->tag_taken[wiring->ours.tag / 2] = false;
    free(wiring->links);
}
