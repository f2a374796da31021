/* Ranks on one node pack straight into each other's inbox, and then raise a flag there.
 *
 * An inbox has two buffers for each link, used on alternate steps. Both ends raise their flag at every
 * step, even an end with nothing to send. A rank that has seen its peer's flag for step n therefore knows
 * that the peer has unpacked step n - 1, and so that the buffer for step n + 1 is free: the one wait
 * serves for both arrival and reuse.
 *
 * An inbox holds, in order: a line for the progress, a line for each link, the table of the flags to
 * raise, and the buffers. */
#include "comm/sparse_exchange.h"
#include "transport/connections.h"

/* The words of a link's line. */
enum { FLAG, TRIAL_RECEIVED, TRIAL_TO_SEND, SPARE };
enum { LINE_BYTES = SLVI_FLAG_WORDS * sizeof(uint64_t) };

/* What the two ends of a link tell each other at each stage of set-up. */
typedef struct note {
    char trouble[160]; /* Empty while all is well. */
    slvi_handle handle;
    int64_t line, buffer, odd_offset; /* The link's place in the sender's inbox. */
} note;

typedef struct slvi_peer {
    slvi_shared *inbox;
    int count;
    slvi_link **links;
    int *ranks;
    note *ours, *theirs;
    char **mapped;
    uint64_t *header; /* A host copy of all that comes before the buffers. */
    size_t header_bytes;
    uint32_t *missing;
} slvi_peer;

static const char *peer_obstacle(const slvi_connections *connections, const slvi_link *link)
{
    if (connections->ours.node != link->theirs.node)
        return "on another node";
    if (slvi_link_is_automatic(connections, link) &&
        !(connections->ours.peer_proven && link->theirs.peer_proven))
        return "not yet run on this vendor's GPUs, so used only when asked for";
    return slvi_link_time_slicing(connections, link);
}

static uint64_t *line_of(const slvi_peer *peer, int i)
{
    return peer->header + (size_t)(1 + i) * SLVI_FLAG_WORDS;
}

static uint64_t trial_value(const slvi_connections *connections, int from, int to)
{
    return slvi_mix(slvi_mix((uint64_t)connections->layout->context->plans_made, (uint64_t)from),
                    (uint64_t)to);
}

static slv_status gather_links(slvi_connections *connections, int count)
{
    SLVI_TRY(SLVI_NEW(connections->peer, 1));
    slvi_peer *peer = connections->peer;
    peer->header_bytes = slvi_round_up((size_t)(1 + count) * LINE_BYTES + (size_t)count * sizeof(void *),
                                       SLVI_MESSAGE_ALIGNMENT);
    SLVI_TRY(SLVI_NEW(peer->links, count));
    SLVI_TRY(SLVI_NEW(peer->ranks, count));
    SLVI_TRY(SLVI_NEW(peer->ours, count));
    SLVI_TRY(SLVI_NEW(peer->theirs, count));
    SLVI_TRY(SLVI_NEW(peer->mapped, count));
    SLVI_TRY(SLVI_NEW(peer->header, (int64_t)(peer->header_bytes / sizeof *peer->header)));
    SLVI_TRY(slv_alloc(connections->layout->device, SLV_MEMORY_PINNED, (size_t)count * sizeof *peer->missing,
                       (void **)&peer->missing));
    for (slvi_link *link = connections->links; link < connections->links + connections->nlinks; link++)
        if (link->transport == SLVI_PEER) {
            link->signal = peer->count++;
            peer->links[link->signal] = link;
            peer->ranks[link->signal] = link->route.peer;
            peer->missing[link->signal] = 0;
        }
    return SLV_OK;
}

/* A failure during the trial is no error: it sends the link on to the next transport. */
static void note_trouble(note *ours, slv_status status)
{
    if (status != SLV_OK && !*ours->trouble)
        slvi_append(ours->trouble, sizeof ours->trouble, "%s", slv_error_message());
}

static bool is_sound(const slvi_peer *peer, int i)
{
    return !*peer->ours[i].trouble && !*peer->theirs[i].trouble;
}

static void make_inbox(slvi_connections *connections, slvi_handle *handle)
{
    slvi_peer *peer = connections->peer;
    slvi_shared *inbox = peer->inbox;
    inbox->device = connections->layout->device;
    inbox->bytes = peer->header_bytes;
    for (int i = 0; i < peer->count; i++) {
        note *ours = &peer->ours[i];
        ours->line = (int64_t)(1 + i) * LINE_BYTES;
        ours->buffer = (int64_t)inbox->bytes;
        ours->odd_offset =
            (int64_t)slvi_round_up(peer->links[i]->route.bytes[SLV_RECV], SLVI_MESSAGE_ALIGNMENT);
        inbox->bytes += 2 * (size_t)ours->odd_offset;
        line_of(peer, i)[TRIAL_TO_SEND] =
            trial_value(connections, connections->layout->context->comm.rank, peer->ranks[i]);
    }
    slv_status status = inbox->device->backend->share(inbox->device, inbox->bytes, &inbox->pointer, handle);
    if (status == SLV_OK) {
        connections->buffer_bytes += inbox->bytes;
        status = slvi_copy_now(inbox->pointer, peer->header, peer->header_bytes, connections->stream);
    }
    for (int i = 0; i < peer->count; i++) {
        peer->ours[i].handle = *handle;
        note_trouble(&peer->ours[i], status);
    }
}

/* Maps the peer's inbox, and has the very kernel that will pack write to it. */
static slv_status send_trial(slvi_connections *connections, int i)
{
    slvi_peer *peer = connections->peer;
    slv_device *device = connections->layout->device;
    void *mapped;
    SLVI_TRY(device->backend->map(device, &peer->theirs[i].handle, &mapped));
    peer->mapped[i] = mapped;
    uint64_t *to = (uint64_t *)(peer->mapped[i] + peer->theirs[i].line) + TRIAL_RECEIVED;
    uint64_t *from = (uint64_t *)((char *)peer->inbox->pointer + peer->ours[i].line) + TRIAL_TO_SEND;
    slvi_compiler compiler = {.layout = connections->layout};
    slvi_launch launch = {0};
    SLVI_TRY(slvi_compile_finish(&compiler, slvi_compile_bytes(&compiler, to, from, sizeof *to),
                                 connections->stream, &launch.program));
    slv_status status = device->backend->run(&launch, connections->stream);
    if (status == SLV_OK)
        status = slv_stream_sync(connections->stream);
    slvi_program_free(device, &launch.program);
    return status;
}

static slv_status check_trial(slvi_connections *connections, int i)
{
    slvi_peer *peer = connections->peer;
    SLVI_TRY(slvi_copy_now(line_of(peer, i), (char *)peer->inbox->pointer + peer->ours[i].line, LINE_BYTES,
                           connections->stream));
    if (line_of(peer, i)[TRIAL_RECEIVED] !=
        trial_value(connections, peer->ranks[i], connections->layout->context->comm.rank))
        return SLVI_FAIL(SLV_ERR_CORRUPT, "a trial write from rank %d did not arrive", peer->ranks[i]);
    return SLV_OK;
}

static slv_status trade_notes(const slvi_connections *connections)
{
    const slvi_peer *peer = connections->peer;
    return slvi_neighbour_exchange(&connections->layout->context->comm, SLV_OK, peer->ranks, peer->count,
                                   peer->ours, peer->theirs, sizeof(note));
}

static slv_status try_links(slvi_connections *connections)
{
    slvi_peer *peer = connections->peer;
    slv_status (*const stages[])(slvi_connections *, int) = {send_trial, check_trial};
    for (int stage = 0; stage < SLVI_COUNT(stages); stage++) {
        SLVI_TRY(trade_notes(connections));
        for (int i = 0; i < peer->count; i++)
            if (is_sound(peer, i))
                note_trouble(&peer->ours[i], stages[stage](connections, i));
    }
    return trade_notes(connections);
}

static slvi_place place_in(const char *inbox, const note *owner)
{
    slvi_place place = {SLVI_SLOT_ABSOLUTE, (int64_t)inbox + owner->buffer, 0};
    place.odd_offset = owner->odd_offset; /* order: two-buffers */
    return place;
}

static slv_status connect_links(slvi_connections *connections)
{
    slvi_peer *peer = connections->peer;
    char *inbox = peer->inbox->pointer;
    uint64_t *raise = line_of(peer, peer->count);
    bool any = false;
    for (int i = 0; i < peer->count; i++) {
        const note *ours = &peer->ours[i], *theirs = &peer->theirs[i];
        slvi_link *link = peer->links[i];
        if (is_sound(peer, i)) {
            any = true;
            raise[i] = (uintptr_t)(peer->mapped[i] + theirs->line);
            link->place[SLV_SEND] = place_in(peer->mapped[i], theirs);
            link->place[SLV_RECV] = place_in(inbox, ours);
        } else { /* It keeps its signal, which has always arrived and is raised to no effect. */
            slvi_link_reject(link, SLVI_PEER, *ours->trouble ? ours->trouble : theirs->trouble);
            line_of(peer, i)[FLAG] = UINT64_MAX;
            raise[i] = (uintptr_t)inbox + (uint64_t)ours->line + SPARE * sizeof(uint64_t);
        }
    }
    if (!any)
        return SLV_OK;
    connections->signals = (slvi_signals){
        .counters = (slvi_counters *)inbox,
        .incoming = (uint64_t *)(inbox + LINE_BYTES),
        .outgoing = (uint64_t *const *)(inbox + (size_t)(1 + peer->count) * LINE_BYTES),
        .timed_out = peer->missing,
        .timeout = connections->layout->context->info.timeout,
        .npeers = peer->count,
    };
    return slvi_copy_now(inbox, peer->header, peer->header_bytes, connections->stream);
}

static slv_status peer_open(slvi_connections *connections, slv_status status)
{
    slv_context *context = connections->layout->context;
    int count = 0;
    for (int i = 0; i < connections->nlinks; i++)
        count += connections->links[i].transport == SLVI_PEER;
    int64_t most = count;
    SLVI_TRY(slvi_comm_allreduce(&context->comm, &most, 1, MPI_MAX));
    if (most == 0)
        return status;
    slvi_shared *inbox;
    SLVI_TRY(slvi_shared_add(context, status == SLV_OK ? gather_links(connections, count) : status, &inbox));
    connections->peer->inbox = inbox;

    slvi_handle handle = {0};
    if (count > 0)
        make_inbox(connections, &handle);
    status = try_links(connections);
    if (inbox->pointer)
        inbox->device->backend->withdraw(&handle);
    return status == SLV_OK ? connect_links(connections) : status;
}

static void peer_close(slvi_connections *connections)
{
    slvi_peer *peer = connections->peer;
    slv_device *device = connections->layout->device;
    if (!peer)
        return;
    for (int i = 0; i < peer->count; i++)
        if (peer->mapped[i])
            device->backend->unmap(device, peer->mapped[i], peer->theirs[i].handle.bytes);
    if (peer->inbox)
        peer->inbox->retired = true;
    slv_free(device, peer->missing);
    free(peer->header);
    free(peer->mapped);
    free(peer->theirs);
    free(peer->ours);
    free(peer->ranks);
    free(peer->links);
    free(peer);
}

const slvi_transport slvi_peer_transport = {
    .obstacle = peer_obstacle, .open = peer_open, .close = peer_close};
