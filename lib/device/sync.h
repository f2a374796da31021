/* Waiting for a device, through the progress engine. */
#ifndef SLVI_SYNC_H
#define SLVI_SYNC_H

#include "device/backend.h"

/* These have no time limit, since a user's kernel may take any time, and a wait on the device has its own. */
slv_status slvi_stream_finish(slv_stream *stream);
slv_status slvi_event_finish(slv_event *event);

/* Where a plan has queued work that may be waiting for a peer: before an event, or on a stream. Freeing
 * memory makes a GPU's runtime block until all such work is done, so the library first waits for it by
 * itself, in a way that keeps MPI's messages moving. */
typedef struct slvi_peer_wait {
    slv_event *event;
    slv_stream *stream; /* May be NULL. */
    struct slvi_peer_wait *next, **link;
} slvi_peer_wait;

void slvi_peer_wait_add(slv_device *device, slvi_peer_wait *wait);
void slvi_peer_wait_remove(slvi_peer_wait *wait);

/* Call this before anything that may synchronise the whole device. */
void slvi_device_finish_peer_waits(slv_device *device);

#endif
