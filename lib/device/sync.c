#include "device/sync.h"

/* A GPU's runtime makes no MPI call while it blocks, so the host polls if it has anything to advance. The CPU
 * backends do their own waiting in the progress engine. */
static bool must_poll(const slv_device *device)
{
    return device->info.is_gpu && !slvi_progress_is_idle(&device->progress);
}

static slv_status query_stream(void *subject, bool *done)
{
    slv_stream *stream = subject;
    return stream->device->backend->stream_query(stream, done);
}

static slv_status query_event(void *subject, bool *done)
{
    slv_event *event = subject;
    return event->device->backend->event_query(event, done);
}

slv_status slvi_stream_finish(slv_stream *stream)
{
    slv_device *device = stream->device;
    return must_poll(device)
               ? slvi_progress_wait(&device->progress, &(slvi_wait){query_stream, .subject = stream})
               : device->backend->stream_sync(stream);
}

slv_status slvi_event_finish(slv_event *event)
{
    slv_device *device = event->device;
    if (!event->recorded)
        return SLV_OK;
    return must_poll(device)
               ? slvi_progress_wait(&device->progress, &(slvi_wait){query_event, .subject = event})
               : device->backend->event_sync(event);
}

void slvi_peer_wait_add(slv_device *device, slvi_peer_wait *wait)
{
    wait->next = device->peer_waits;
    wait->link = &device->peer_waits;
    if (wait->next)
        wait->next->link = &wait->next;
    device->peer_waits = wait;
}

void slvi_peer_wait_remove(slvi_peer_wait *wait)
{
    if (wait->link)
        *wait->link = wait->next;
    if (wait->next)
        wait->next->link = wait->link;
    *wait = (slvi_peer_wait){0};
}

void slvi_device_finish_peer_waits(slv_device *device)
{
    if (!device->info.is_gpu)
        return;
    for (slvi_peer_wait *wait = device->peer_waits; wait && device->progress.transfers; wait = wait->next) {
        slvi_event_finish(wait->event);
        if (wait->stream && !device->backend->is_capturing(wait->stream))
            slvi_stream_finish(wait->stream);
    }
}
