#include "device/graph.h"

#include "base/util.h"

typedef struct seat {
    slvi_passenger *passenger;
    int64_t calls;
} seat;

struct slv_graph {
    slv_event *launched;
    void *handle;
    seat *seats;
    int nseats;
};

slv_status slv_capture_begin(slv_stream *stream)
{
    SLVI_NEED(stream);
    slv_device *device = stream->device;
    if (device->backend->immediate)
        return SLVI_FAIL(SLV_ERR_UNSUPPORTED, "backend '%s' runs work at once, and so has no graphs",
                         device->info.backend);
    if (stream->handle == device->default_stream.handle)
        return SLVI_FAIL(SLV_ERR_UNSUPPORTED, "the default stream cannot be captured; create one");
    if (stream->exchanges > 0 || slvi_is_capturing(stream))
        return SLVI_FAIL(SLV_ERR_STATE, "the stream is capturing already, or has an exchange in flight");
    slv_graph *graph;
    SLVI_TRY(SLVI_NEW(graph, 1));
    slv_status status = slv_event_create(device, false, &graph->launched);
    if (status == SLV_OK)
        status = device->backend->capture_begin(stream);
    if (status == SLV_OK)
        stream->graph = graph;
    else
        slv_graph_destroy(graph);
    return status;
}

slv_status slvi_graph_take_on(slv_stream *stream, slvi_passenger *passenger)
{
    slv_graph *graph = stream->graph;
    if (!graph) {
        passenger->stowaway = true;
        return SLV_OK;
    }
    int i = 0;
    while (i < graph->nseats && graph->seats[i].passenger != passenger)
        i++;
    if (i == graph->nseats) {
        SLVI_TRY(slvi_grow(&graph->seats, graph->nseats, sizeof(seat)));
        graph->seats[graph->nseats++] = (seat){passenger, 0};
        passenger->graphs++;
    }
    graph->seats[i].calls++;
    return SLV_OK;
}

slv_status slv_capture_end(slv_stream *stream, slv_graph **graph)
{
    SLVI_NEED(stream);
    SLVI_NEED(graph);
    slv_graph *made = stream->graph;
    if (!made)
        return SLVI_FAIL(SLV_ERR_STATE, "the stream is not capturing: call slv_capture_begin first");
    if (stream->exchanges > 0)
        return SLVI_FAIL(SLV_ERR_STATE, "a graph must hold the wait of each exchange that it starts");
    stream->graph = NULL;
    slv_status status = stream->device->backend->capture_end(stream, &made->handle);
    if (status == SLV_OK)
        *graph = made;
    else
        slv_graph_destroy(made);
    return status;
}

static slv_status board(const seat *taken, int64_t launches)
{
    const slvi_passenger *passenger = taken->passenger;
    return passenger->board ? passenger->board(passenger->owner, launches * taken->calls) : SLV_OK;
}

slv_status slv_graph_launch(slv_graph *graph, slv_stream *stream)
{
    SLVI_NEED(graph);
    SLVI_NEED(stream);
    if (stream->device != graph->launched->device)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the graph and the stream were made from different devices");
    SLVI_TRY(slvi_refuse_capture(stream, "the launch of a graph"));
    for (int i = 0; i < graph->nseats; i++) /* So that one refusal leaves them all as they were. */
        SLVI_TRY(board(&graph->seats[i], 0));
    for (int i = 0; i < graph->nseats; i++) {
        SLVI_TRY(board(&graph->seats[i], 1));
        SLVI_TRY(slv_stream_wait(stream, graph->seats[i].passenger->done)); /* order: unpack-before-graph */
    }
    SLVI_TRY(stream->device->backend->graph_launch(graph->handle, stream));
    for (int i = 0; i < graph->nseats; i++) {
        SLVI_TRY(slv_event_record(graph->seats[i].passenger->done, stream)); /* order: graph-is-done */
    }
    return slv_event_record(graph->launched, stream);
}

void slv_graph_destroy(slv_graph *graph)
{
    if (!graph)
        return;
    if (graph->handle) {
        slv_event_sync(graph->launched);
        graph->launched->device->backend->graph_destroy(graph->handle);
    }
    for (int i = 0; i < graph->nseats; i++) {
        slvi_passenger *passenger = graph->seats[i].passenger;
        if (--passenger->graphs == 0 && passenger->orphaned)
            passenger->destroy(passenger->owner);
    }
    slv_event_destroy(graph->launched);
    free(graph->seats);
    free(graph);
}
