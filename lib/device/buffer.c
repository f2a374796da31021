#include "device/buffer.h"

slv_status slvi_buffer_reserve(slvi_buffer *buffer, slv_device *device, slv_memory kind, size_t bytes)
{
    if (bytes <= buffer->bytes)
        return SLV_OK;
    slvi_buffer_free(buffer);
    const size_t roomy = bytes + bytes / 8; /* So that a size that wanders does not allocate at every step. */
    SLVI_TRY(slv_alloc(device, kind, roomy, (void **)&buffer->data));
    buffer->device = device;
    buffer->bytes = roomy;
    return SLV_OK;
}

void slvi_buffer_free(slvi_buffer *buffer)
{
    slv_free(buffer->device, buffer->data);
    *buffer = (slvi_buffer){0};
}
