/* The device calls that only the library makes. */
#ifndef SLVI_DEVICE_H
#define SLVI_DEVICE_H

#include "device/backend.h"

static inline slv_device *slvi_device_retain(slv_device *device)
{
    device->references++;
    return device;
}

/* Queues a launch, unless it has nothing to do. */
static inline slv_status slvi_enqueue(const slvi_launch *launch, slv_stream *stream)
{
    return launch->program.ntiles || launch->actions ? stream->device->backend->run(launch, stream) : SLV_OK;
}

/* A copy that is complete on return. */
slv_status slvi_copy_now(void *to, const void *from, size_t bytes, slv_stream *stream);

/* New device memory with a copy of `data`, complete on return. */
slv_status slvi_upload(const void *data, size_t bytes, slv_stream *stream, void **copy);

#endif
